"""Replace a spin that a symmetric object cannot have. A tracker that fits shapes cannot see it, and makes one up."""

from dataclasses import replace
from itertools import accumulate

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import softmax

from hoirefine.motion.arrays import FPS, UP, Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, RigidObject
from hoirefine.motion.rotations import cross, from_rotvec, inverse, multiply, rotate, turn_between, unit
from hoirefine.motion.surface import surface
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.dynamics import centre_track, object_motion, posed
from hoirefine.tracking.noise import derivative
from hoirefine.tracking.proximity import gap_between, object_clearance, object_distances
from hoirefine.tracking.required import HANDS, group_members

# Radians a frame: a spin that nothing explains, and one that no object can have even for a frame.
UNEXPLAINED, FLIP = 0.03, 0.5
CONTEXT = 15  # frames
# A shape that is only nearly symmetric shows its spin, so it takes twice as much, in this share of the frames.
DOUBT, DOUBTFUL_SHARE = 2, 0.25
LYING = 0.3  # the most that the axis of something that rolls may rise
AT_REST, BLEND = 0.02, 0.03  # m/s, and the metres within which two parts share the carrying


def _spins(item: RigidObject, axes: Array) -> Array:
    """Each step's turn about the axes, as a world rotation vector."""
    if len(axes) > 1:
        return np.asarray(turn_between(item.rotations[:-1], item.rotations[1:]))
    step = multiply(inverse(item.rotations[:-1]), item.rotations[1:])
    angles = 2 * np.arctan2(step[:, 1:] @ axes.T * np.where(step[:, :1] < 0, -1, 1), np.abs(step[:, :1]))
    return np.asarray(angles * rotate(item.rotations[:-1], axes))


def _with_spins(item: RigidObject, axes: Array, spins: Array) -> RigidObject:
    if len(axes) > 1:
        steps = from_rotvec(spins)
        rotations = np.array([*accumulate(steps, lambda now, by: multiply(by, now), initial=item.rotations[0])])
    else:
        change = ((spins - _spins(item, axes)) * rotate(item.rotations[:-1], axes)).sum(1)
        rotations = multiply(item.rotations, from_rotvec(np.r_[0, change.cumsum()][:, None] * axes))
    return posed(item, centre_track(item), unit(rotations))


def _likely(capture: Capture, item: RigidObject, axes: Array, config: ContactConfig) -> tuple[Array, Array]:
    """Each step's turn as the object would make it, and as the nearest parts of the person make it."""
    body, person, skin, centre = human(), capture.human, surface(item.mesh), centre_track(item)
    pose = item.positions, item.rotations
    gaps = object_distances(body, (person.positions, person.rotations), skin, pose)[1:].clip(min=0)
    for hand in group_members(body)[HANDS]:
        wrist, nearest = hand.argmax(), gaps[:, hand].min(1)
        gaps[:, hand], gaps[:, wrist] = np.inf, nearest
    turns = turn_between(person.rotations[:-1], person.rotations[1:])
    carried = (softmax(-gaps / BLEND, axis=1)[..., None] * turns).sum(1)
    velocity = derivative(centre, 7, 1)[1:]
    rolling = cross(UP, velocity) / FPS / (centre[:, 2] - object_clearance(skin, pose, ()))[1:, None].clip(min=1e-3)
    for other in (other for other in capture.objects if other is not item):
        rolling *= gap_between(item, other)[1:, None] > config.support_gap
    motion = object_motion(_with_spins(item, axes, 0 * carried), capture.supports, config)
    lies = motion.supported[1:] & ((len(axes) > 1) | (np.abs(rotate(item.rotations[1:], axes[0])[:, 2]) < LYING))
    alone = gaps.min(1) > config.apart
    likely = np.where((lies | (gaps.min(1) > config.reach))[:, None], rolling, carried)
    likely *= (np.linalg.norm(velocity, axis=1, keepdims=True) > AT_REST + FPS * motion.noise / 2) | lies[:, None]
    flying = motion.falling[1:] & ~motion.supported[1:]
    likely = likely[np.maximum.accumulate(np.arange(len(likely)) * ~flying)]
    return likely, np.where(alone[:, None], likely, carried)


def _respun(capture: Capture, item: RigidObject, config: ContactConfig) -> RigidObject:
    skin = surface(item.mesh)
    if not len(axes := skin.spin_axes if len(skin.spin_axes) else skin.nearly_spin_axes):
        return item
    turned = rotate(item.rotations[:-1, None], axes)
    guesses = [(turned.mT @ turned @ guess[..., None])[..., 0] for guess in _likely(capture, item, axes, config)]
    unexplained = np.linalg.norm(_spins(item, axes) - guesses, axis=-1).min(0)
    lasting = median_filter(unexplained, CONTEXT, mode="mirror")
    doubt, share = (1, 0.0) if len(skin.spin_axes) else (DOUBT, DOUBTFUL_SHARE)
    wrong = (lasting > doubt * UNEXPLAINED).mean() > share or unexplained.max() > doubt * FLIP
    return _with_spins(item, axes, guesses[0]) if wrong else item


def respun(capture: Capture, config: ContactConfig) -> Capture:
    """Such an object now turns with the hands that carry it, rolls on the ground, and keeps its spin in flight.

    It fills the same space as before. The same capture if every spin in it is credible.
    """
    if capture.frames <= CONTEXT:
        return capture
    objects = tuple(_respun(capture, item, config) for item in capture.objects)
    changed = [new.name for new, old in zip(objects, capture.objects, strict=True) if new is not old]
    notes = [f"Replaced a spin that the {name} cannot have" for name in changed]
    return replace(capture, objects=objects, notes=(*capture.notes, *notes)) if notes else capture
