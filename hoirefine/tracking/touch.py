"""Which parts of the captured person touch one object."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human, RigidObject
from hoirefine.motion.rotations import rotate
from hoirefine.motion.surface import surface
from hoirefine.tracking.balance import centre_of_mass, lean
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.dynamics import ObjectMotion
from hoirefine.tracking.grips import SHORTEST_REST, grips
from hoirefine.tracking.metrics import in_frame
from hoirefine.tracking.noise import derivative
from hoirefine.tracking.required import HANDS, group_members
from hoirefine.tracking.stretches import bridged, without_blips

SEAT, BACK = ("Pelvis", "L_Hip", "R_Hip"), ("Torso", "Spine", "Chest")
LONGEST_PAUSE = 15
STRIKE_WINDOW = 9
# Of a limb that touches, the parts this near to its nearest part touch as well.
PATCH = 0.015


def _seated(joints: Array, item: RigidObject, distances: Array, slips: Array, config: ContactConfig) -> Array:
    """The frames in which the pelvis rests just over the object. `joints` are in the object's frame."""
    pelvis, *_ = seat = human().indices(*SEAT)
    towards = rotate(item.rotations, surface(item.mesh).grid.nearest(joints[:, pelvis]) - joints[:, pelvis])
    beneath = -towards[:, 2] > np.linalg.norm(towards[:, :2], axis=-1)
    resting = (distances[:, seat].min(1) < config.seat_gap) & (slips[:, pelvis] < config.slip_speed)
    return without_blips(beneath & resting, SHORTEST_REST)


def _propping(person: Human, distances: Array, config: ContactConfig) -> Array:
    """The frames in which the person leans past their feet, and a part on that side is at the object."""
    ahead = ((person.positions - centre_of_mass(person)[:, None])[..., :2] * lean(person)[:, None]).sum(-1) > 0
    return np.asarray((ahead & (distances < config.seat_gap)).any(1))


def _patch(distances: Array, members: Array, frames: Array) -> Array:
    """The nearest of some parts, in the given frames: bool (frames, parts)."""
    among = np.where(members, distances, np.inf)
    return np.asarray(frames[:, None] & (among < among.min(1, keepdims=True).clip(min=0) + PATCH))


def touching_parts(
    person: Human,
    item: RigidObject,
    distances: Array,
    rivals: Array,
    motion: ObjectMotion,
    labelled: Array,
    config: ContactConfig,
) -> Array:
    """Bool (frames, 52), from each part's distance to the object and from what the object's motion demands.

    `rivals` are the distances to the nearest other object: a hand does not hold past one that is much nearer.
    `labelled` are the parts that the source promotes. They come from the real skin, so where there are any, mere
    nearness adds none: only what holds, pushes or bears weight does.
    """
    body = human()
    hands = group_members(body)[HANDS]
    joints = in_frame(person.positions, (item.positions, item.rotations))
    slips = np.linalg.norm(derivative(joints, 2 * motion.window - 3, 1), axis=-1)
    gaps = np.stack([distances[:, hand].min(1) for hand in hands], axis=1)
    steady = np.stack([slips[:, hand].min(1) for hand in hands], axis=1) < config.slip_speed
    steady &= gaps < np.stack([rivals[:, hand].min(1) for hand in hands], axis=1).clip(min=0) + config.grip_drift
    carrying = np.where(~hands.any(0) & (slips < config.slip_speed), distances, np.inf).min(1)

    touching = labelled.copy() if labelled.any() else (distances < config.touch) & ~motion.falling[:, None]
    seated = _seated(joints, item, distances, slips, config) & motion.supported
    touching |= _patch(distances, np.isin(body.links, SEAT), seated)
    back = np.isin(body.links, BACK)
    touching |= _patch(distances, back, seated & (distances[:, back].min(1) < config.seat_gap / 2) & ~labelled.any())
    propped = _propping(person, distances, config) & motion.supported & ~seated & ~labelled.any()
    open_frames = ~motion.falling & (bridged(motion.driven, LONGEST_PAUSE) | ~labelled.any())
    for hand, frames in zip(hands, grips(gaps, steady, carrying, motion.driven | propped, config), strict=True):
        touching |= _patch(distances, hand, frames & open_frames & ~labelled[:, hand].any(1))
    touching |= _patch(distances, np.array(True), propped & ~touching.any(1))
    # A kick or a shove is over too soon for a part to travel with the object.
    nearest = distances.min(1)
    at_its_nearest = nearest < minimum_filter1d(nearest, STRIKE_WINDOW).clip(min=0) + PATCH
    struck = motion.driven & ~touching.any(1) & (nearest < config.reach) & at_its_nearest
    return np.asarray(touching | _patch(distances, np.array(True), struck))
