"""A person who stands at the origin, facing +x, keeps their balance and puts their hands where they are told."""

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human, RigidObject
from hoirefine.motion.rotations import from_rotvec, inverse, multiply, rotate, slerp, unit
from hoirefine.motion.shapes import spheres
from hoirefine.synthetic.posing import as_stored, at_rest, reaching, turned

X, Y, Z = np.eye(3)
LEFT, RIGHT = 1, -1
STANCE_WIDTH, TOE_OUT, ANKLE_HEIGHT, MID_FOOT = 0.28, 0.12, 0.046, 0.055
STANDING_PELVIS, CROUCHING_PELVIS = 0.925, 0.68
# Radians at a full bend, and each joint's share of a turn to the side.
BEND = {"Pelvis": 0.7, "Torso": 0.38, "Spine": 0.2, "Chest": 0.08, "Neck": -0.25, "Head": -0.1}
TWIST = {"Pelvis": 0.5, "Torso": 0.2, "Spine": 0.15, "Chest": 0.15}
SHOULDER_DROP, SHOULDER_REACH = 0.25, 0.25
ARM_LENGTH, ARM_GIVE = 0.51, 0.018
# For the left hand; the right one is its mirror image.
HANGING_WRIST = np.array([0.08, 0.09, -0.52])
GRIP_PITCH, GRIP_OPENING, APPROACH_WIDTH = 0.65, 0.3, 0.06


@dataclass(frozen=True, eq=False)
class Grip:
    """A wrist's pose in the frame of `item`. `share` (frames, 1) goes from a hanging arm at 0 to holding at 1."""

    side: int
    item: RigidObject
    place: Array
    rotation: Array
    share: Array


def side_grip(side: int, item: RigidObject, spot: Sequence[float], share: Array, pitch: float = GRIP_PITCH) -> Grip:
    """The hand just touches a face that looks to its own side, with the wrist over `spot`, mirrored for the right.

    The fingers point down at a `pitch` of 0, and ahead at a quarter turn.
    """
    body, solid, rest = human(), spheres(human()), at_rest(np.zeros((1, 3)))
    hand = body.subtree(body.hands[side == RIGHT])
    rotation = multiply(from_rotvec(-pitch * Y), from_rotvec(side * (GRIP_OPENING - np.pi / 2) * X))
    centres = rotate(rotation, solid.posed(rest.positions[0], rest.rotations[0]) - rest.positions[0, hand[0]])
    thickness = (solid.radii - side * centres[:, 1])[np.isin(solid.links, hand)].max()
    return Grip(side, item, (spot + thickness * Y) * [1, side, 1], rotation, share)


@dataclass(frozen=True, eq=False)
class Posture:
    """Each is (frames, 1) or (frames, 3), or the same in all frames.

    `bend` goes from upright at 0 to reaching down at 1, and `bearing` is radians to the left. `balance` moves the
    centre of mass from between the feet, and `step` the right foot from where it stands. `pelvis` overrides balance.
    """

    bend: Array
    bearing: Array | float = 0.0
    balance: Array | float = 0.0
    step: Array | float = 0.0
    pelvis: Array | None = None


def _within_reach(arm: Array) -> Array:
    """Shorten a vector from the shoulder softly, since an elbow that straightens fully snaps."""
    length = np.linalg.norm(arm, axis=-1, keepdims=True)
    return np.asarray(-unit(arm) * ARM_GIVE * np.logaddexp(-length / ARM_GIVE, -ARM_LENGTH / ARM_GIVE))


def _oriented(person: Human, joint: int, rotation: Array) -> Human:
    now = person.rotations[:, joint]
    return turned(person, human().links[joint], multiply(np.broadcast_to(rotation, now.shape), inverse(now)))


def _arm(person: Human, side: int, grips: Sequence[Grip], facing: Array) -> Human:
    prefix, mirror = "L_" if side == LEFT else "R_", np.array([1, side, 1])
    shoulder, wrist = human().indices(prefix + "Shoulder", prefix + "Wrist")
    arm, start = rotate(facing, HANGING_WRIST * mirror), person.positions[:, shoulder]
    hand = multiply(facing, multiply(from_rotvec(-0.3 * Y), from_rotvec(-side * 1.4 * X))[None])
    for grip in grips:
        holding = grip.item.positions + rotate(grip.item.rotations, grip.place) - start
        detour = APPROACH_WIDTH * np.sin(np.pi * grip.share) * rotate(facing, side * Y)
        arm = arm + grip.share * (holding - arm) + detour
        hand = slerp(hand, multiply(grip.item.rotations, grip.rotation[None]), grip.share)
    poles = rotate(person.rotations[:, wrist], -X), rotate(facing, np.array([-1, 0.5, 0]) * mirror)
    return _oriented(reaching(person, prefix + "Wrist", start + _within_reach(arm), poles), wrist, hand)


def _pose(pelvis: Array, posture: Posture, grips: Sequence[Grip]) -> Human:
    person, bearing = at_rest(pelvis), posture.bearing + 0 * posture.bend
    for side, collar in ((LEFT, "L_Thorax"), (RIGHT, "R_Thorax")):
        reach = np.max([0 * bearing, *(grip.share for grip in grips if grip.side == side)], axis=0)
        person = turned(person, collar, from_rotvec(-side * (SHOULDER_DROP * X + SHOULDER_REACH * reach * Z)))
    for joint in reversed(BEND):
        twist = from_rotvec(TWIST.get(joint, 0) * bearing * Z)
        person = turned(person, joint, multiply(twist, from_rotvec(BEND[joint] * posture.bend * Y)))
    for side, foot, step in zip((LEFT, RIGHT), human().feet, (0, posture.step), strict=True):
        (ankle,), toe_out = human().indices(foot), from_rotvec(side * TOE_OUT * Z)
        stance = np.array([0, side * STANCE_WIDTH / 2, ANKLE_HEIGHT]) + step
        poles = rotate(person.rotations[:, ankle], X), rotate(toe_out, X)
        person = _oriented(reaching(person, foot, stance, poles), ankle, toe_out)
        person = _arm(person, side, [grip for grip in grips if grip.side == side], from_rotvec(bearing * Z))
    return person


def _centre_of_mass(person: Human, grips: Sequence[Grip]) -> Array:
    model = mujoco.MjModel.from_xml_string(human().mjcf)
    masses, items = model.body_mass[1:], [grip.item for grip in grips]
    loads = [grip.item.mass * grip.share / items.count(grip.item) for grip in grips]
    moment = masses @ (person.positions + rotate(person.rotations, model.body_ipos[1:]))
    moment += sum(load * item.positions for load, item in zip(loads, items, strict=True))
    return np.asarray(moment / (masses.sum() + sum(loads)))


def act(posture: Posture, grips: Sequence[Grip] = ()) -> Human:
    if posture.pelvis is not None:
        return as_stored(_pose(posture.pelvis, posture, grips))
    pelvis = (STANDING_PELVIS + posture.bend**1.5 * (CROUCHING_PELVIS - STANDING_PELVIS) + posture.balance) * Z
    for _ in range(6):
        person = _pose(pelvis, posture, grips)
        pelvis = pelvis + (MID_FOOT * X + posture.balance - _centre_of_mass(person, grips)) * (X + Y)
    return as_stored(person)
