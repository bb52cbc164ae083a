"""Faults that real captures have, put into a capture on purpose. Faults of an object go into the first one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, RigidObject
from hoirefine.motion.rotations import from_rotvec, multiply, rotate, unit
from hoirefine.motion.shapes import spheres
from hoirefine.motion.surface import surface
from hoirefine.synthetic.posing import as_stored, reaching, turned
from hoirefine.tracking.metrics import in_frame
from hoirefine.tracking.wrists import arm_of

WHOLE_CLIP = slice(None)
# The way out from a surface is averaged over the parts of a hand within about this of its nearest, and over frames.
NEAREST_PARTS, STEADY_FRAMES = 0.01, 2
# Metres and radians. The tremble is that of the worst seconds of a BEHAVE take.
TREMBLE, LEAP, LEAP_EVERY = (0.003, 0.02), (0.1, np.radians(33)), 15


def _shift_object(capture: Capture, shift: Array) -> Capture:
    first, *others = capture.objects
    return replace(capture, objects=(replace(first, positions=first.positions + shift), *others))


def _during(capture: Capture, frames: slice) -> Array:
    """1 in the given frames and 0 elsewhere, (frames, 1)."""
    share = np.zeros((capture.frames, 1))
    share[frames] = 1
    return share


def floating_feet(capture: Capture, height: float = 0.05) -> Capture:
    """Lift the whole person off the floor."""
    positions = capture.human.positions + np.array([0, 0, height], np.float32)
    return replace(capture, human=replace(capture.human, positions=positions))


def _away(points: Array, item: RigidObject) -> Array:
    """World vectors from the object's surface to points (frames, points, 3)."""
    local = in_frame(points, (item.positions, item.rotations))
    return np.asarray(rotate(item.rotations[:, None], local - surface(item.mesh).closest(local)[0]))


def hands_short(capture: Capture, gap: float = 0.03) -> Capture:
    """Move each hand straight away from the nearest object. The arms follow, so bones keep their lengths."""
    body, solid, person = human(), spheres(human()), capture.human
    centres = solid.posed(person.positions, person.rotations)
    for wrist in body.hands:
        hand = body.subtree(wrist)
        members = np.isin(solid.links, hand)
        away = np.hstack([_away(centres[:, members], item) for item in capture.objects])
        gaps = np.linalg.norm(away, axis=-1) - np.tile(solid.radii[members], len(capture.objects))
        weights = softmax(-gaps / NEAREST_PARTS, axis=1)
        direction = unit(gaussian_filter1d((weights[..., None] * unit(away)).sum(1), STEADY_FRAMES, axis=0))
        person = reaching(person, wrist, person.positions[:, hand[0]] + gap * direction)
    return replace(capture, human=as_stored(person))


def _nudged(item: RigidObject, shift: Array, turn: Array) -> RigidObject:
    return replace(item, positions=item.positions + shift, rotations=multiply(from_rotvec(turn), item.rotations))


def jittering(capture: Capture, metres: float, radians: float, seed: int = 0) -> Capture:
    """Add Gaussian noise to the pose of every object."""
    noise = np.random.default_rng(seed).standard_normal((len(capture.objects), 2, capture.frames, 3))
    pairs = zip(capture.objects, noise, strict=True)
    return replace(capture, objects=tuple(_nudged(item, metres * a, radians * b) for item, (a, b) in pairs))


def glitching(capture: Capture, rng: np.random.Generator) -> Capture:
    """As a tracker that fits images: the object trembles and wanders, and twice a second it leaps for a few frames.

    A leap is 10 cm and 33 degrees. One arm leaps as well, once.
    """
    change = rng.standard_normal((2, capture.frames, 3)) + 3 * gaussian_filter1d(
        rng.standard_normal((2, capture.frames, 3)), 2, axis=1
    )
    change *= np.reshape(TREMBLE, (2, 1, 1))
    for start in range(LEAP_EVERY // 2, capture.frames, LEAP_EVERY):
        change[:, start : start + rng.integers(1, 5)] += unit(rng.standard_normal((2, 1, 3))) * np.reshape(
            LEAP, (2, 1, 1)
        )
    start, (first, *others) = int(rng.integers(capture.frames - 2)), capture.objects
    person = turned(capture.human, "R_Shoulder", from_rotvec(_during(capture, slice(start, start + 2)) * [-0.3, 0, 0]))
    return replace(capture, human=as_stored(person), objects=(_nudged(first, *change), *others))


def noisy_object(capture: Capture, noise: float = 0.002, seed: int = 0) -> Capture:
    """Add Gaussian noise to each coordinate of the object's position, afresh in each frame."""
    return _shift_object(capture, np.random.default_rng(seed).normal(0, noise, (capture.frames, 3)))


def teleported_object(capture: Capture, frames: slice, shift: Sequence[float] = (0, 1, 0)) -> Capture:
    """Put the object somewhere else in some frames, from one frame to the next."""
    return _shift_object(capture, _during(capture, frames) * shift)


def distant_object(capture: Capture, frames: slice = WHOLE_CLIP, distance: float = 1.0) -> Capture:
    """Keep the object farther from the person in some frames. It drifts there and back, with no jump."""
    away = unit((capture.objects[0].positions - capture.human.positions[:, 0])[frames].mean(0) * [1, 1, 0])
    share = gaussian_filter1d(_during(capture, frames), 6, axis=0, mode="nearest")
    return _shift_object(capture, distance * away * share / share.max())


def flipped_hand(capture: Capture, wrist: str = "R_Wrist", frames: slice = WHOLE_CLIP) -> Capture:
    """Give a hand half a turn about its forearm."""
    arm = arm_of(capture.human, wrist)
    turn = from_rotvec(np.pi * rotate(arm.forearm, arm.axis) * _during(capture, frames))
    return replace(capture, human=as_stored(turned(capture.human, wrist, turn)))
