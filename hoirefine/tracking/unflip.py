"""Turn a flipped hand back, where the capture shows beyond doubt when and how it was turned over."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Human
from hoirefine.motion.rotations import angle_between, from_rotvec, inverse, multiply, rotate, slerp, turn_between
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.notes import frames_text
from hoirefine.tracking.wrists import Arm, arm_of, flipped_frames, snapped_over

# Radians by which the flipped side must be the more twisted, and by which a seam may change the turn per frame.
SURE, SMOOTH = 0.3, 0.2
# The unusual way to turn a hand back must leave seams smoother by this factor, or differ by at most these radians.
CLEARLY, ALIKE = 1.4, 0.45


def _across(rotations: Array, seams: Array) -> Array:
    """Fill the frames of each seam from those on either side."""
    known, frames = np.flatnonzero(~seams), np.arange(len(seams))
    before, share = np.divmod(np.interp(frames, known, np.arange(len(known))), 1)
    start = before.astype(int)
    return np.asarray(slerp(rotations[known[start]], rotations[known.take(start + 1, mode="clip")], share[:, None]))


def _roughness(rotations: Array, seams: Array) -> Array:
    change = np.linalg.norm(np.diff(turn_between(rotations[:-1], rotations[1:]), axis=0), axis=-1)
    return np.asarray(change[binary_dilation(seams)[1:-1]])


def _hand(arm: Arm, over: Array, seams: Array) -> Array | None:
    """The half turn is usually about the hand's own length, but may be about the forearm."""
    half = from_rotvec(np.pi * over[:, None] * arm.axis)
    about_forearm = multiply(multiply(arm.forearm, half), inverse(arm.forearm))
    usual, other = (_across(hand, seams) for hand in (multiply(arm.hand, half), multiply(about_forearm, arm.hand)))
    rough, other_rough = (np.linalg.norm(_roughness(hand, seams)) for hand in (usual, other))
    if other_rough < rough < CLEARLY * other_rough and angle_between(usual, other).max() > ALIKE:
        return None
    hand = other if other_rough < rough else usual
    return hand if (_roughness(hand, seams) < SMOOTH).all() else None


def _forearm(arm: Arm, over: Array, seams: Array) -> Array:
    """Take back the forearm's share of the flip, as seen at the ends of each flipped stretch."""
    twist, known = np.unwrap(arm.elbow_twist), np.flatnonzero(~seams)
    steps = np.flatnonzero(np.diff(over[known]))
    if not len(steps):
        return _across(arm.forearm, seams)
    first, second = known[steps], known[steps + 1]
    shares = np.where(over[first], 1, -1) * (twist[first] - twist[second])
    roll = over * np.interp(np.arange(len(over)), first, shares)
    return _across(multiply(arm.forearm, from_rotvec(-roll[:, None] * arm.axis)), seams)


def _posed(person: Human, wrist: str, forearm: Array, hand: Array) -> Human:
    links = link, *_ = human().subtree(wrist)
    positions, rotations = person.positions.copy(), person.rotations.copy()
    turn, pivot = multiply(hand, inverse(rotations[:, link]))[:, None], positions[:, [link]]
    positions[:, links] = pivot + rotate(turn, positions[:, links] - pivot)
    rotations[:, links] = multiply(turn, rotations[:, links])
    rotations[:, human().parents[link]] = forearm
    return replace(person, positions=positions, rotations=rotations)


def unflipped(capture: Capture) -> Capture:
    """The capture with its hands turned back, and a note on each. A hand in doubt is left for the filter to reject."""
    person, limits, notes = capture.human, Limits(), []
    for wrist in human().hands:
        arm = arm_of(person, wrist)
        over, margin = snapped_over(arm, limits)
        seams = np.diff(over, prepend=over[0]) | np.diff(over, append=over[-1])
        if margin < SURE or seams.all():
            continue
        if (hand := _hand(arm, over, seams)) is None:
            continue
        mended = _posed(person, wrist, _forearm(arm, over, seams), hand)
        if not flipped_frames(mended, wrist, limits).any():
            person = mended
            notes.append(f"Turned the hand below {wrist} back over in {frames_text(over)}")
    return replace(capture, human=person, notes=(*capture.notes, *notes)) if notes else capture
