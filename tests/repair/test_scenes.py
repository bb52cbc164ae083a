"""A generated capture of each kind is repaired. `benchmarks/scenes.py` has the slower kinds, and more seeds."""

import mujoco
import numpy as np
import pytest

from hoirefine.motion.body import human
from hoirefine.motion.capture import Support
from hoirefine.motion.rotations import angle_between, from_rotvec, inverse, multiply
from hoirefine.physics.convex import decompose
from hoirefine.physics.scene import scene_xml
from hoirefine.repair.config import RepairConfig
from hoirefine.repair.repair import repair
from hoirefine.synthetic import props
from hoirefine.synthetic.scenes import KINDS, scene
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.mending import mended
from hoirefine.tracking.verdict import verdict

# These add little to the others, and take long.
SLOW = {"three_objects", "onto_table", "pole", "rolled_mat", "leaning_back"}


def repaired(kind):
    capture = mended(scene(kind, 2), ContactConfig())
    zones, parts = infer_zones(capture, ContactConfig()), [decompose(item.mesh) for item in capture.objects]
    return capture, zones, repair(capture, zones, parts, human(), RepairConfig("fast"), 0)[1]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in SLOW])
def test_each_kind_of_scene_is_kept_and_replays(kind):
    capture, zones, rollout = repaired(kind)
    found = verdict(capture, zones, rollout, Limits())
    assert found.kept, found.message
    assert rollout.measures.drift.max() == 0 and rollout.measures.body_error.mean() < 0.09
    if kind == "fingers":
        wrist, finger = human().indices("L_Wrist", "L_Index1")
        turns = (rollout.link_rotations, capture.human.rotations)
        played, captured = (multiply(inverse(each[:, wrist]), each[:, finger]) for each in turns)
        assert angle_between(played, captured).max() < 0.15 and angle_between(played, played[:1]).max() > 0.4


@pytest.mark.parametrize("size", [(0.28, 0.32, 0.2), (0.05, 0.07, 0.22), (0.2, 0.3, 0.004)])
def test_an_object_rests_still_on_a_support(size):
    table = Support("table", np.array([0.05, 0.02, 0.475]), np.array([0.4, 0.4, 0.025]), np.eye(4)[0])
    item = props.prop("box", props.box(*size), 0.5, np.zeros((1, 3)))
    model = mujoco.MjModel.from_xml_string(scene_xml(human().limb("L_Wrist"), [item], [decompose(item.mesh)], [table]))
    data, start = mujoco.MjData(model), np.r_[0, 0, 0.5 + size[2] / 2, from_rotvec(np.array([0.002, 0.003, 0.3]))]
    data.qpos[0], data.qpos[-7:] = 5, start
    mujoco.mj_step(model, data, 300)
    assert np.abs(data.qpos[-7:-4] - start[:3]).max() < 0.003 and start[2] - data.qpos[-5] < size[2] / 4
    assert angle_between(data.qpos[-4:], start[3:]) < 0.02
