"""Faults that real captures have, put into a capture on purpose. Faults of an object go into the first one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.rotations import from_rotvec, rotate, unit
from hoirefine.motion.shapes import spheres
from hoirefine.motion.surface import surface
from hoirefine.synthetic.posing import as_stored, reaching, turned
from hoirefine.tracking.metrics import in_frame
from hoirefine.tracking.wrists import arm_of

WHOLE_CLIP = slice(None)
# The way out from a surface is averaged over the parts of a hand within about this of its nearest, and over frames.
NEAREST_PARTS, STEADY_FRAMES = 0.01, 2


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


def hands_short(capture: Capture, gap: float = 0.03) -> Capture:
    """Move each hand straight away from the object, in every frame. The arms follow, so bones keep their lengths."""
    body, solid, person, item = human(), spheres(human()), capture.human, capture.objects[0]
    centres = in_frame(solid.posed(person.positions, person.rotations), (item.positions, item.rotations))
    for wrist in body.hands:
        hand = body.subtree(wrist)
        members = np.isin(solid.links, hand)
        away = centres[:, members] - surface(item.mesh).closest(centres[:, members])[0]
        weights = softmax((solid.radii[members] - np.linalg.norm(away, axis=-1)) / NEAREST_PARTS, axis=1)
        direction = unit(gaussian_filter1d((weights[..., None] * unit(away)).sum(1), STEADY_FRAMES, axis=0))
        person = reaching(person, wrist, person.positions[:, hand[0]] + gap * rotate(item.rotations, direction))
    return replace(capture, human=as_stored(person))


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
