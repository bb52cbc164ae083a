import mujoco
import numpy as np
import pytest

from hoirefine.physics.simulator import Simulator


@pytest.fixture
def three(standing):
    (light, qpos), (heavy, _) = standing(1.0), standing(5.0)
    simulator = Simulator([light, heavy], [1, 0, 1])
    simulator.set_state(np.tile(qpos, (3, 1)), np.zeros((3, light.model.nv)))
    return simulator, heavy, qpos


def test_each_environment_steps_as_plain_mujoco_does(three):
    simulator, scene, qpos = three
    ctrl = np.random.default_rng(0).normal(0, 0.1, (5, 3, scene.model.nu))
    states, data = simulator.rollout(ctrl), mujoco.MjData(scene.model)
    data.qpos[:] = qpos
    for data.ctrl in ctrl[:, 2]:
        mujoco.mj_step(scene.model, data, scene.substeps)
    mujoco.mj_kinematics(scene.model, data)
    assert (states.qpos[-1, 2] == data.qpos).all() and (states.positions[-1, 2] == data.xpos[1:]).all()


def test_the_ground_bears_the_weight_of_each_scenes_box(three):
    simulator, scene, _ = three
    forces = simulator.rollout(np.zeros((20, 3, scene.model.nu))).forces[-1]
    assert forces[:, -1, 0, 2] == pytest.approx(9.81 * np.array([5, 1, 5]), rel=0.02)
    assert not forces[..., 1, :].any()


def test_a_diverged_environment_is_flagged_and_can_be_set_alone(three):
    simulator, scene, qpos = three
    still, rest = np.zeros((1, scene.model.nv)), np.zeros((3, scene.model.nu))
    simulator.set_state(qpos[None], still + 1e5, np.array([2]))
    before = simulator.step(rest)
    after = simulator.set_state(qpos[None], still, np.array([2]))
    assert before.diverged.tolist() == [False, False, True] and not after.diverged.any()
    assert (after.qpos[:2] == before.qpos[:2]).all() and (after.qpos[2] == qpos).all()
