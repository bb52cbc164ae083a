"""A sound capture of a person who stands at the origin, facing +x, and handles a box with both hands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.interpolate import PchipInterpolator
from trimesh.creation import box

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Human, Mesh, RigidObject
from hoirefine.motion.rotations import from_rotvec, inverse, multiply, rotate, slerp, unit
from hoirefine.motion.shapes import spheres
from hoirefine.synthetic.posing import as_stored, at_rest, reaching, turned

X, Y, Z = np.eye(3)
BOX_SIZE = np.array([0.28, 0.32, 0.52])
BOX_MASS = 1.5
STANCE_WIDTH, TOE_OUT, ANKLE_HEIGHT, MID_FOOT = 0.28, 0.12, 0.046, 0.055
STANDING_PELVIS, CROUCHING_PELVIS = 0.925, 0.68
# Radians at a full bend, and each joint's share of a turn to the side.
BEND = {"Pelvis": 0.7, "Torso": 0.38, "Spine": 0.2, "Chest": 0.08, "Neck": -0.25, "Head": -0.1}
TWIST = {"Pelvis": 0.5, "Torso": 0.2, "Spine": 0.15, "Chest": 0.15}
SHOULDER_DROP, SHOULDER_REACH = 0.25, 0.25
ARM_LENGTH, ARM_GIVE = 0.51, 0.018
# For the left hand; the right one is its mirror image.
HANGING_WRIST = np.array([0.08, 0.09, -0.52])
GRIPPING_WRIST = np.array([-0.08, BOX_SIZE[1] / 2, 0.19])
GRIP_PITCH, GRIP_OPENING, APPROACH_WIDTH = 0.65, 0.3, 0.06

# Values at times in seconds. Motion between them is smooth, and does not overshoot.
Keys = Mapping[float, float | Sequence[float]]


@dataclass(frozen=True)
class Script:
    """`bend` goes from upright at 0 to reaching down at 1, and `grip` from hanging arms at 0 to holding at 1.

    `box` is the box's distance ahead, its height over the floor, and its bearing in radians to the left.
    """

    seconds: float
    bend: Keys
    grip: Keys
    box: Keys


def _play(keys: Keys, times: Array) -> Array:
    """Shape (frames, values). The first and last key are held."""
    padded = {-1.0: keys[min(keys)], **keys, max(times[-1], *keys) + 1: keys[max(keys)]}
    return np.asarray(PchipInterpolator(list(padded), list(padded.values()))(times)).reshape(len(times), -1)


def _grip(side: int) -> tuple[Array, Array]:
    """A wrist's position and rotation in the box's frame, with the hand just touching its side."""
    body, solid, rest = human(), spheres(human()), at_rest(np.zeros((1, 3)))
    hand = body.subtree(body.hands[side < 0])
    rotation = multiply(from_rotvec(-GRIP_PITCH * Y), from_rotvec(side * (GRIP_OPENING - np.pi / 2) * X))
    centres = rotate(rotation, solid.posed(rest.positions[0], rest.rotations[0]) - rest.positions[0, hand[0]])
    thickness = (solid.radii - side * centres[:, 1])[np.isin(solid.links, hand)].max()
    return (GRIPPING_WRIST + thickness * Y) * [1, side, 1], rotation


def _within_reach(arm: Array) -> Array:
    """Shorten a vector from the shoulder softly, since an elbow that straightens fully snaps."""
    length = np.linalg.norm(arm, axis=-1, keepdims=True)
    return np.asarray(-unit(arm) * ARM_GIVE * np.logaddexp(-length / ARM_GIVE, -ARM_LENGTH / ARM_GIVE))


def _pose(pelvis: Array, bend: Array, grip: Array, item: RigidObject, bearing: Array) -> Human:
    body, person = human(), at_rest(pelvis)
    for side, collar in ((1, "L_Thorax"), (-1, "R_Thorax")):
        person = turned(person, collar, from_rotvec(-side * (SHOULDER_DROP * X + SHOULDER_REACH * grip * Z)))
    for joint in reversed(BEND):
        twist = from_rotvec(TWIST.get(joint, 0) * bearing * Z)
        person = turned(person, joint, multiply(twist, from_rotvec(BEND[joint] * bend * Y)))
    facing = from_rotvec(bearing * Z)
    for side, prefix in ((1, "L_"), (-1, "R_")):
        ankle, shoulder, wrist = body.indices(prefix + "Ankle", prefix + "Shoulder", prefix + "Wrist")
        mirror, toe_out = np.array([1, side, 1]), from_rotvec(side * TOE_OUT * Z)
        stance = np.array([0, STANCE_WIDTH / 2, ANKLE_HEIGHT]) * mirror
        poles = rotate(person.rotations[:, ankle], X), rotate(toe_out, X)
        person = _oriented(reaching(person, prefix + "Ankle", stance, poles), ankle, toe_out)

        spot, rotation = _grip(side)
        hanging = rotate(facing, HANGING_WRIST * mirror)
        holding = item.positions + rotate(item.rotations, spot) - person.positions[:, shoulder]
        detour = APPROACH_WIDTH * np.sin(np.pi * grip) * rotate(facing, side * Y)
        poles = rotate(person.rotations[:, wrist], -X), rotate(facing, np.array([-1, 0.5, 0]) * mirror)
        target = person.positions[:, shoulder] + _within_reach(hanging + grip * (holding - hanging) + detour)
        person = reaching(person, prefix + "Wrist", target, poles)
        relaxed = multiply(facing, multiply(from_rotvec(-0.3 * Y), from_rotvec(-side * 1.4 * X))[None])
        person = _oriented(person, wrist, slerp(relaxed, multiply(item.rotations, rotation[None]), grip))
    return person


def _oriented(person: Human, joint: int, rotation: Array) -> Human:
    now = person.rotations[:, joint]
    return turned(person, human().links[joint], multiply(np.broadcast_to(rotation, now.shape), inverse(now)))


def _centre_of_mass(person: Human, item: RigidObject, carried: Array) -> Array:
    model = mujoco.MjModel.from_xml_string(human().mjcf)
    masses, load = model.body_mass[1:], item.mass * carried
    moment = masses @ (person.positions + rotate(person.rotations, model.body_ipos[1:]))
    return np.asarray((moment + load * item.positions) / (masses.sum() + load))


def handle_box(name: str, script: Script) -> Capture:
    """The feet stay flat on the floor, and the centre of mass stays over them."""
    times = np.arange(round(script.seconds * FPS)) / FPS
    bend, grip = _play(script.bend, times), _play(script.grip, times)
    ahead, height, bearing = np.hsplit(_play(script.box, times), 3)
    facing, solid = from_rotvec(bearing * Z), box(BOX_SIZE)
    mesh = Mesh(np.array(solid.vertices), np.array(solid.faces, np.int32))
    item = RigidObject("box", mesh, BOX_MASS, rotate(facing, ahead * X) + (height + BOX_SIZE[2] / 2) * Z, facing)
    pelvis = (STANDING_PELVIS + bend**1.5 * (CROUCHING_PELVIS - STANDING_PELVIS)) * Z
    for _ in range(6):
        person = _pose(pelvis, bend, grip, item, bearing)
        pelvis = pelvis + (MID_FOOT * X - _centre_of_mass(person, item, grip)) * (X + Y)
    return Capture(name, "demo", "demo", as_stored(person), (item,), origin="generated")
