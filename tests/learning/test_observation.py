import mujoco
import numpy as np
import pytest
import torch

from hoirefine.learning.control import controller, shape_for
from hoirefine.learning.goals import Goals
from hoirefine.learning.guides import transferred
from hoirefine.learning.joints import Joints, layout_matrix
from hoirefine.learning.networks import Policy
from hoirefine.learning.observation import Observer
from hoirefine.learning.pilot import Pilot
from hoirefine.motion.body import human, human_with
from hoirefine.motion.rotations import from_rotvec, rotate
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene
from hoirefine.physics.simulator import Simulator


def observed(course, yaw, boxes):
    """A state that is off the guide in every way, alike in a world of any heading."""
    goals, frames = Goals([course], human()), torch.tensor([2])
    kinematics, rng = Kinematics(goals.scenes[0]), np.random.default_rng(0)
    step, qvel = rng.normal(0, 0.02, (2, 1, kinematics.model.nv))
    for first in (0, *range(kinematics.model.nv - 6 * boxes, kinematics.model.nv, 6)):
        step[0, first + 2] = 0.2  # off the floor, whose friction pyramid has a heading of its own
        for row in (step[0], qvel[0]):
            row[first : first + 3] = rotate(from_rotvec(np.array([0, 0, yaw])), row[first : first + 3])
    state = Simulator(goals.scenes, [0]).set_state(kinematics.advance(course.guide.qpos[:1], step), qvel)
    observer = Observer(goals, (1, 16))
    return observer(goals.sense(state, frames), frames)[0], observer


@pytest.mark.parametrize(("yaw", "boxes"), [(1.0, 1), (-3.1, 1), (2.0, 3)])
def test_the_worlds_heading_and_position_do_not_matter(course, yaw, boxes):
    here, observer = observed(course(boxes=boxes), 0, boxes)
    there = observed(course(boxes=boxes, yaw=yaw, shift=(7, -3, 0)), yaw, boxes)[0]
    assert (here - there).abs().max() < 1e-3 < here.abs().median() + here.abs().mean()
    state, goal = observer.layout()
    assert len(here) == sum(state.values()) + 2 * sum(goal.values())
    assert len(here) == len(observed(course(), 0, 1)[0])


@pytest.mark.parametrize("hands", ["reduced", "full"])
def test_joint_arithmetic_and_the_layout_are_mujocos(course, hands):
    body = human_with(hands)
    scene = Scene(course(body=body).guide.scene_xml, body)
    kinematics, joints = Kinematics(scene), Joints(scene, "cpu")
    steps = np.random.default_rng(0).normal(0, 0.7, (2, 5, scene.model.nv))
    start, end = (kinematics.advance(np.tile(scene.model.qpos0, (5, 1)), step) for step in steps)
    found = joints.difference(torch.tensor(start), torch.tensor(end))
    assert found.numpy() == pytest.approx(kinematics.difference(start, end))
    assert joints.angles(torch.tensor(end).float()).numpy() == pytest.approx(kinematics.joint_angles(end), abs=1e-4)
    named = [f"{link}_{axis}" for link in body.links[1:] for axis in "xyz"]
    actuators = [scene.model.actuator(index).name for index in range(scene.model.nu)]
    assert (layout_matrix(scene) == np.equal.outer(named, actuators)).all()
    assert len(actuators) == {"reduced": 73, "full": 147}[hands]  # the toes are welded


def test_a_guide_keeps_its_poses_in_a_scene_with_full_hands(course):
    guide, full = course().guide, human_with("full")
    small, large = Scene(guide.scene_xml, human()), Scene(course(body=full).guide.scene_xml, full)
    guide.qpos[:] = Kinematics(small).advance(guide.qpos, np.random.default_rng(0).normal(0, 0.3, guide.qvel.shape))
    wide = transferred(guide, small, large)
    assert Kinematics(large).poses(wide.qpos).positions == pytest.approx(Kinematics(small).poses(guide.qpos).positions)
    assert (transferred(wide, large, small).qpos == guide.qpos).all()


@pytest.mark.parametrize("network", ["mlp", "transformer"])
def test_a_pilot_in_a_plain_loop_does_what_the_policy_did_in_training(course, network):
    goals = Goals([course()], human())
    policy = Policy(shape_for(goals, network, (8,), (1, 2))).eval().requires_grad_(False)
    for parameter in policy.parameters():
        parameter += 0.02 * torch.randn_like(parameter)
    pilot, control, simulator = (
        Pilot(policy, goals.courses[0], human()),
        controller(goals, policy),
        Simulator(goals.scenes, [0]),
    )
    data = pilot.start()
    state = simulator.set_state(data.qpos[None], data.qvel[None])
    for frame in range(5):
        data.ctrl[:], frames = pilot.control(data, frame), torch.tensor([frame])
        assert data.ctrl == pytest.approx(control(goals.sense(state, frames), frames)[0].numpy(), abs=1e-5)
        mujoco.mj_step(pilot.model, data, pilot.substeps)
        state = simulator.step(data.ctrl[None])
    assert np.abs(data.ctrl).max() > 1e-3 and state.forces.any()
