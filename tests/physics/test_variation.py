"""Randomised physics, robots and two-part tools, in CPU MuJoCo and in Warp."""

from dataclasses import replace
from functools import partial

import mujoco
import numpy as np
import pytest

from hoirefine.errors import ConfigError
from hoirefine.motion.body import human
from hoirefine.motion.capture import Joint
from hoirefine.motion.parts import ConvexParts
from hoirefine.physics.conformance.playing import opened, play
from hoirefine.physics.conformance.trials import Trial
from hoirefine.physics.isaac.plan import make_plan
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.physics.simulator import Simulator
from hoirefine.physics.variation import Variation
from hoirefine.physics.warp.backend import WarpSimulator
from hoirefine.repair.retarget import rest_poses
from hoirefine.synthetic import props

ENVS, FRAMES = 7, 4  # as in the other tests of Warp, whose kernels are compiled for each size
BOX = props.prop("box", props.box(0.2, 0.2, 0.2), 2.0, np.zeros((1, 3)))
on_cpu = partial(WarpSimulator, device="cpu")


def sliding(body, objects=(BOX,)):
    """The body stands and flails, and the last of a row of boxes is sent across the floor."""
    parts = [ConvexParts(BOX.mesh.vertices, np.zeros(8, np.int32))] * len(objects)
    scene = Scene(scene_xml(body, objects, parts), body)
    qpos, qvel = scene.model.qpos0.copy(), np.zeros(scene.model.nv)
    qpos[2], qvel[-5] = rest_poses(body).positions[0, 2], 1
    qpos[-7 * len(objects) :] = np.ravel([(1 + 0.3 * place, 0, 0.1, 1, 0, 0, 0) for place in range(len(objects))])
    return Trial(scene, qpos, qvel, np.random.default_rng(0).normal(0, 0.1, (FRAMES, scene.model.nu)))


def played(opener, trials, *variations):
    backend = opened(opener, trials)
    for variation in variations:
        backend.vary(variation)
    return play(backend, trials, FRAMES)


def test_a_variation_is_the_scene_built_with_those_numbers():
    body = replace(human(), drives=tuple(replace(each, kp=0.5 * each.kp, kd=3 * each.kd) for each in human().drives))
    true, built = sliding(human()), sliding(body, [replace(BOX, mass=6.0)])
    model, data = built.scene.model, mujoco.MjData(built.scene.model)
    model.geom_friction[:] *= 0.5
    data.qpos[:], data.qvel[:] = built.qpos, built.qvel
    for data.ctrl[:] in built.ctrl:
        mujoco.mj_step(model, data, built.scene.substeps)
    masses, kp, kd = np.ones((2, model.nbody - 1)), *np.ones((2, 2, model.nu))
    masses[1, -1], kp[1], kd[1] = 3, 0.5, 3
    variation = Variation(masses, np.array([1, 0.5]), kp, kd)
    same, other = played(Simulator, [true] * 2, variation, variation)
    assert other.qpos[-1] == pytest.approx(data.qpos, abs=1e-5) != same.qpos[-1]
    assert same.qpos == pytest.approx(played(Simulator, [true])[0].qpos, abs=1e-9)


def tool(body, height):
    pivots = np.array([[[-0.15, 0, height], [0.15, 0, height]]])
    return sliding(body, [BOX, replace(BOX, name="head", mass=1 + 5 * height, joint=Joint("box", pivots))])


def test_warp_moves_a_varied_robot_and_each_tool_as_mujoco_does(g1):
    trials, rng = [tool(g1, 0.03 * env - 0.1) for env in range(ENVS)], np.random.default_rng(0)
    model = trials[0].scene.model
    shapes = (ENVS, model.nbody - 1), ENVS, (ENVS, model.nu), (ENVS, model.nu)
    earlier, drawn = (Variation(*(rng.uniform(0.5, 2, shape) for shape in shapes)) for _ in range(2))
    for seen, wanted in zip(played(on_cpu, trials, earlier, drawn), played(Simulator, trials, drawn), strict=True):
        assert seen.positions == pytest.approx(wanted.positions, abs=5e-4)
        assert seen.forces[1:] == pytest.approx(wanted.forces[1:], abs=2, rel=0.03)
        assert np.abs(wanted.positions[-1, -2, :2] - wanted.positions[0, -2, :2]).max() > 0.001  # the head drags it
    with pytest.raises(ConfigError, match="same joints"):
        opened(on_cpu, [trials[0], sliding(g1, [BOX, BOX])])


def test_isaac_gym_refuses_robots_and_tools(g1, tmp_path):
    for trial, message in ((sliding(g1), "only the human, not g1"), (tool(human(), 0), "no joints between objects")):
        with pytest.raises(ConfigError, match=message):
            make_plan([trial.scene], tmp_path)
