"""Contacts that no hand makes."""

import numpy as np
import pytest
import trimesh
from scipy.interpolate import PchipInterpolator

from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Mesh, RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import from_rotvec
from hoirefine.repair.config import RepairConfig
from hoirefine.repair.grounding import floating_height
from hoirefine.repair.repair import repair
from hoirefine.repair.tracks import Track
from hoirefine.synthetic.posing import as_stored, at_rest, reaching, turned
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import ANY_PART
from hoirefine.tracking.rules import first_failure

FRAMES = 90
X, Y, Z = np.eye(3)


def played(keys):
    keys = {0: keys[min(keys)], **keys, FRAMES: keys[max(keys)]}
    return PchipInterpolator(list(keys), list(keys.values()))(np.arange(FRAMES))


def scene(pelvis, lean, right_ankle, size, box, mass):
    person = turned(at_rest(pelvis), "Torso", from_rotvec(lean[:, None] * Y))
    for side, shoulder in ((1, "L_Shoulder"), (-1, "R_Shoulder")):
        person = turned(person, shoulder, from_rotvec(-1.1 * side * X))
    for ankle, place in (("L_Ankle", np.tile([-0.06, 0.09, 0.046], (FRAMES, 1))), ("R_Ankle", right_ankle)):
        person = reaching(person, ankle, place, poles=(X, X))
    solid = trimesh.creation.box(size)
    mesh = Mesh(np.array(solid.vertices), np.array(solid.faces, np.int32))
    item = RigidObject("box", mesh, mass, box, np.tile([1.0, 0, 0, 0], (FRAMES, 1)))
    return Capture("scene", "test", "someone", as_stored(person), (item,))


def shove():
    """The right foot pushes a box 15 cm, and stays 3 cm short of it."""
    pelvis = played({1: (0, 0, 0.9), 22: (0, 0.11, 0.88)})
    ankle = played({22: (-0.06, -0.09, 0.046), 40: (0.08, -0.07, 0.12), 70: (0.23, -0.07, 0.12), 88: (0.1, -0.07, 0.1)})
    box = played({40: (0.45, -0.07, 0.12), 70: (0.6, -0.07, 0.12)})
    return scene(pelvis, np.zeros(FRAMES), ankle, [0.3, 0.3, 0.24], box, 2.0)


def sit():
    """The person sits down 3 cm above a box, and leans back until the feet alone cannot bear them."""
    pelvis = played({1: (0, 0, 0.9), 45: (-0.3, 0, 0.62), 75: (-0.33, 0, 0.62)})
    lean = played({1: 0, 35: 0.9, 45: 0.9, 80: 0})
    box = np.tile([-0.42, 0, 0.22], (FRAMES, 1))
    return scene(pelvis, lean, np.tile([-0.06, -0.09, 0.046], (FRAMES, 1)), [0.4, 0.5, 0.44], box, 6.0)


@pytest.mark.parametrize("make", [shove, sit])
def test_a_part_that_falls_short_of_the_object_comes_to_press_on_it(make):
    capture = make()
    parts = [ConvexParts(capture.objects[0].mesh.vertices, np.zeros(8, np.int32))]
    rollout = repair(capture, infer_zones(capture, ContactConfig()), parts, human(), RepairConfig("fast"), 0)[1]
    assert first_failure(rollout, Limits()) is None
    assert rollout.measures.touching[:, ANY_PART].sum() > 15
    assert rollout.measures.object_error.mean() < 0.03 and rollout.measures.body_error.mean() < 0.04


def test_a_person_who_stands_on_a_box_is_not_lowered_into_it():
    feet = [Track(np.tile([0, y, 0.346], (9, 1)), np.tile([1.0, 0, 0, 0], (9, 1))) for y in (-0.1, 0.1)]
    soles = [np.array([[0, 0, -0.046]])] * 2
    assert floating_height(feet, soles) == 0
    feet[0].positions[:2, 2] = 0.096
    assert floating_height(feet, soles) == pytest.approx(0.05)
