"""The simulator blows up in the scenes of one clip, which they know by its object's mass."""

import json
from pathlib import Path

import mujoco
import numpy as np
import pytest

import hoirefine
from hoirefine.physics.simulator import Simulator

SOUND, WILD, MASS = "intermimic/sub1_box_000", "intermimic/sub1_bomb_000", 1.234
TINY = {"teachers": {"widths": [16], "samples": 64, "ppo": {"envs": 4, "horizon": 4}}}


@pytest.fixture(autouse=True)
def clips(tensors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HOIREFINE_WORKSPACE", raising=False)
    tensors.add_mesh("bomb")
    for name in (SOUND, WILD):
        tensors.add(name.partition("/")[2], tensors.rows(6))
    (table := tensors.raw.parent / "masses.csv").write_text(f"object,mass_kg\nbox,2\nbomb,{MASS}\n")
    hoirefine.ingest("intermimic", tensors.raw, masses=table)
    yield
    assert not Path("MUJOCO_LOG.TXT").exists()


def blow_up_steps(monkeypatch):
    def step(model, data, *count, real=mujoco.mj_step):
        if np.isclose(model.body_mass[-1], MASS):
            data.qvel[-1] = np.nan
        real(model, data, *count)

    monkeypatch.setattr(mujoco, "mj_step", step)


def test_in_the_planner_it_costs_that_clip_alone(monkeypatch):
    blow_up_steps(monkeypatch)
    report = hoirefine.refine(effort="fast")
    assert (report.kept, report.faults[WILD].cause) == ([SOUND], "diverged")
    assert list(hoirefine.export("mujoco", "out", from_="refined").exported) == [SOUND]


def test_in_guides_and_training_it_spoils_neither_the_weights_nor_the_plan(monkeypatch):
    def step(self, ctrl, active=None, real=Simulator.step):
        for group in self._groups:
            if np.isclose(group.scene.model.body_mass[-1], MASS):
                group.physics.bind("qfrc_applied")[:] = 1e30
        return real(self, ctrl, active)

    hoirefine.refine(effort="fast")
    plan = hoirefine.show(WILD).rollouts
    blow_up_steps(monkeypatch)
    monkeypatch.setattr(Simulator, "step", step)
    (teacher,) = hoirefine.refine(effort="fast", teachers=1, config=TINY, sim="mujoco").teachers
    (section,) = hoirefine.evaluate("teachers", export="tried").sections
    assert teacher.samples >= 64 and [section.clips[clip].score.success for clip in (SOUND, WILD)] == [1, 0]
    assert hoirefine.show(WILD).rollouts == plan
    assert np.abs(np.load("tried/sub1_bomb_000/rollout.npz")["qvel"]).max() < 100
    assert not json.loads(Path("tried/sub1_bomb_000/clip.json").read_text())["kept"]
