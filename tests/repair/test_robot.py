"""The planner on bodies that are not the captured one."""

import re
from dataclasses import replace

import numpy as np
import pytest

from hoirefine.motion.body import BODIES, human
from hoirefine.motion.parts import ConvexParts
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.robots import load_body
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.repair.balance import balanced_centres
from hoirefine.repair.config import RepairConfig
from hoirefine.repair.repair import repair
from hoirefine.repair.retarget import grip_centre, retargeted
from hoirefine.repair.tracks import Track
from hoirefine.synthetic.demo import LIFT
from hoirefine.synthetic.faults import floating_feet
from hoirefine.synthetic.handling import handle_box
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure

HOLDING = 63


@pytest.fixture(scope="module")
def lift():
    capture = floating_feet(handle_box("lift", LIFT))
    capture = replace(capture, objects=(replace(capture.objects[0], mass=0.6),))
    return capture, infer_zones(capture, ContactConfig())


@pytest.fixture
def taller(g1_file, tmp_path):
    """Longer shins, other names, and a hand of one link on a thin wrist."""
    xml, roles = g1_file.read_text().replace("-0.30001", "-0.4"), (BODIES / "g1.toml").read_text()
    xml = xml.replace('wrist_collision" class="collision" size="0.035', 'wrist_collision" class="collision" size="0.02')
    roles = roles.replace("wrist_pitch_link", "wrist_yaw_link").replace("0.78", "0.86")
    for path, text in (("tall.xml", xml), ("tall.toml", roles)):
        (tmp_path / path).write_text(re.sub(r"_link\b(?!\.STL)", "_part", text))
    return load_body(tmp_path / "tall.toml", tmp_path / "tall.xml")


@pytest.mark.parametrize("robot", ["g1", "taller"])
def test_a_robot_lifts_the_box_within_its_limits(lift, robot, request):
    body, (capture, zones) = request.getfixturevalue(robot), lift
    parts = [ConvexParts(capture.objects[0].mesh.vertices, np.zeros(8, np.int32))]
    rollout = repair(capture, zones, parts, body, RepairConfig("fast"), 0)[1]
    assert first_failure(rollout, Limits()) is None
    assert rollout.object_positions[HOLDING, 0, 2] > capture.objects[0].positions[0, 2] + 0.3
    assert rollout.measures.object_error.mean() < 0.03 and rollout.measures.self_depth.max() < 0.005
    assert rollout.measures.overtravel.max() == 0 and rollout.measures.torque.max() <= 139


def test_a_shorter_body_grips_at_the_same_place(lift, g1):
    capture, zones = lift
    own, captured = retargeted(g1, capture.human, zones), Track(capture.human.positions, capture.human.rotations)
    for hand, wrist in zip(g1.hands, human().hands, strict=True):
        ours = own.at((HOLDING, g1.links.index(hand))).place(grip_centre(g1, hand))
        theirs = captured.at((HOLDING, human().links.index(wrist))).place(grip_centre(human(), wrist))
        assert ours == pytest.approx(theirs, abs=1e-5)
    assert own.positions[0, 0, 2] < 0.88 * captured.positions[0, 0, 2]


def test_the_weight_shifts_over_a_foot_before_the_other_lifts(g1):
    kinematics = Kinematics(Scene(scene_xml(g1, (), ()), g1))
    stance = np.ones((120, 2), bool)
    stance[50:, 1] = False
    sideways = balanced_centres(kinematics, np.tile(kinematics.model.qpos0, (120, 1)), stance)[:, 1]
    assert abs(sideways[10]) < 0.02 and sideways[49] > 0.04 and sideways[80] == pytest.approx(0.118, abs=0.015)
