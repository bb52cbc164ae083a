"""Pair the rows of person and objects by frame number, split at gaps, and resample to 30 Hz."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats.faults import MIN_FRAMES, WRONG_LAYOUT, refuse_length, refuse_rows
from hoirefine.formats.take import Motion
from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.rotations import slerp

# Seconds between two rows that interpolation may bridge: two lost frames at 30 Hz.
LONGEST_STEP = 0.101
# An object that is zeroed by a lost track is this far, in metres, from where it is in the frame next to it.
LOST_TRACK = 0.2
# Radians. No joint below the pelvis turns so far, and in degrees nearly every pose has one that does.
LARGEST_TURN = 4 * np.pi


@dataclass(frozen=True, eq=False)
class Sampling:
    """Each 30 Hz frame lies `share` of the way from one row to another."""

    before: Array
    after: Array
    share: Array

    def narrowed(self) -> tuple[Array, "Sampling"]:
        """The rows that are used, and the same sampling of those alone."""
        rows, places = np.unique([self.before, self.after], return_inverse=True)
        return rows, Sampling(places[0], places[1], self.share)

    def positions(self, rows: Array) -> Array:
        share = self.share.reshape(-1, *[1] * (rows.ndim - 1))
        return np.asarray(rows[self.before] * (1 - share) + rows[self.after] * share)

    def rotations(self, rows: Array) -> Array:
        if not self.share.any():
            return np.asarray(rows[self.before])
        return np.asarray(slerp(rows[self.before], rows[self.after], self.share.reshape(-1, *[1] * (rows.ndim - 1))))


def samplings(motion: Motion) -> tuple[list[list[Sampling]], list[str]]:
    """For each unbroken stretch, the person's sampling and then each track's. Also notes on what was done."""
    _check_rows(motion)
    own = np.arange(len(motion.poses)) if motion.frames is None else motion.frames
    numbers = [own, *(own if track.frames is None else track.frames for track in motion.tracks)]
    shared = reduce(np.intersect1d, numbers)
    rows = [np.intersect1d(shared, frames, return_indices=True)[2] for frames in numbers]
    runs = np.split(np.arange(len(shared)), 1 + np.flatnonzero(np.diff(shared) > max(1, LONGEST_STEP * motion.fps)))
    lengths = [int(np.ptp(shared[run]) * FPS / motion.fps + 1e-6) + 1 if len(run) else 0 for run in runs]
    refuse_length(max(lengths), "The longest stretch with both person and objects")
    stretches, bridged = [], False
    for run, length in zip(runs, lengths, strict=True):
        if length >= MIN_FRAMES:
            place = np.interp(shared[run[0]] + np.arange(length) * motion.fps / FPS, shared[run], run).round(6)
            before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
            stretches.append([Sampling(own[before], own[after], place - before) for own in rows])
            bridged |= bool((shared[after] - shared[before] > 1).any())
    notes = {
        "Left out the frames that lack the person or an object": any(len(own) > len(shared) for own in numbers),
        "Split at gaps in the recording": len(stretches) > 1,
        f"Left out stretches of under {MIN_FRAMES} frames between gaps": len(stretches) < len(runs),
        "Interpolated over gaps of up to 0.1 s": bridged,
    }
    return stretches, [note for note, applies in notes.items() if applies]


def _same_length(what: str, *arrays: Array | None) -> None:
    if len(lengths := {len(array) for array in arrays if array is not None}) > 1:
        raise ClipError(f"The arrays of {what} have {' and '.join(map(str, sorted(lengths)))} frames.", WRONG_LAYOUT)


def _check_rows(motion: Motion) -> None:
    _same_length("the person", motion.poses, motion.trans, motion.hands, motion.frames, motion.joints)
    refuse_rows(~motion.poses.any(1) & ~motion.trans.any(1), "The person", "only zeros", "zero frame")
    turns = np.abs(motion.poses[:, 3:]) > LARGEST_TURN
    refuse_rows(turns, "The person", "angles that cannot be radians", "invalid rotations")
    for track in motion.tracks:
        paired_with = motion.poses if track.frames is None else track.frames
        _same_length(f"the person and the {track.name}", paired_with, track.positions, track.rotations)
        zero = ~track.positions.any(1)
        steps = np.linalg.norm(np.diff(track.positions, axis=0), axis=1)
        if (steps[np.diff(zero)] > LOST_TRACK).any():  # else it really lies at the origin
            refuse_rows(zero, f"The {track.name}", "only zeros", "zero frame")
