from dataclasses import replace

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hoirefine.learning.attempts import play, pushes
from hoirefine.learning.config import PRESETS, PpoConfig, TeacherConfig
from hoirefine.learning.control import controller
from hoirefine.learning.goals import Goals
from hoirefine.learning.run import Machine, Storage
from hoirefine.learning.teacher import Teaching
from hoirefine.motion.body import human, human_with
from hoirefine.physics import backends
from hoirefine.physics.scene import Scene
from hoirefine.physics.simulator import Simulator
from hoirefine.store.checkpoints import Checkpoints
from hoirefine.tracking.limits import Limits

CPU = Machine(Simulator, "cpu", 1, 4)


def drooping(course):
    """The guide's targets let the arms hang, where the clip holds them out."""
    model = Scene(course.guide.scene_xml, human()).model
    course.guide.ctrl[:, [model.actuator(f"{side}_Thorax_x").id for side in "LR"]] = -0.35, 0.35
    return course


def stored_in(folder):
    checkpoints = Checkpoints(folder)
    return Storage(folder, checkpoints.write, checkpoints.newest())


def trained(courses, folder, samples, machine=CPU, envs=32):
    config = TeacherConfig(widths=(32,), samples=samples, ppo=PpoConfig(envs, 8, noise=0.06, kl=0.3, discount=0.8))
    pages = [lambda each=each: [each] for each in courses]
    teaching = Teaching(pages[:1], human(), config, Limits(), machine, 0, pages)
    return teaching.train(stored_in(folder)), Goals(courses[:1], human())


def body_error(goals, control):
    return play(goals, control, pushes(0, 2), Limits()).errors[..., 0].mean()


@pytest.mark.parametrize("sim", ["mujoco", "warp"])
def test_a_teacher_improves_and_runs_in_cpu_mujoco(course, tmp_path, sim):
    machine = Machine((choice := backends.choose(sim)).open, choice.device, 1, 4)
    run, goals = trained([drooping(course(12))], tmp_path, 4500, machine, envs=7)
    before, after = body_error(goals, goals.base), body_error(goals, controller(goals, run.averaged.cpu()))
    assert after < 0.85 * before


def test_training_repeats_and_resumes_over_pages_with_other_objects(course, tmp_path):
    courses = [course(6), course(6, boxes=2)]
    first, again = (trained(courses, tmp_path / name, 200, envs=4)[0] for name in "ab")
    assert all(map(torch.equal, first.learner.parameters(), again.learner.parameters()))
    assert first.learner.policy.net[-1].weight.any()
    resumed = trained(courses, tmp_path / "a", 200, envs=4)[0]
    assert resumed.progress.checks == first.progress.checks
    assert all(map(torch.equal, first.learner.state_dict().values(), resumed.learner.state_dict().values()))
    longer = trained(courses, tmp_path / "a", 250, envs=4)[0]
    assert (first.progress.updates, longer.progress.updates) == (7, 8)
    assert longer.learner.optimiser.state_dict()["state"][0]["step"] == 4 * 12

    Checkpoints(tmp_path / "a").newest().write_bytes(b"half a file")
    mended = trained(courses, tmp_path / "a", 250, envs=4)[0]
    assert all(map(torch.equal, longer.learner.parameters(), mended.learner.parameters()))
    curves = EventAccumulator(str(tmp_path / "a")).Reload()
    assert [point.step for point in curves.Scalars("training/reward")] == list(range(32, 257, 32))


def test_the_papers_settings_keep_their_learning_rate(course, tmp_path):
    paper = PRESETS["paper"]["teachers"]
    config = replace(paper, widths=(8,), samples=40, ppo=replace(paper.ppo, envs=2, horizon=4))
    pages = [lambda: [course(4, body=human_with("full"))]]
    run = Teaching(pages, human_with("full"), config, Limits(), CPU, 0, pages).train(stored_in(tmp_path))
    assert {group["lr"] for group in run.learner.optimiser.param_groups} == {2e-5} and run.progress.updates == 5
