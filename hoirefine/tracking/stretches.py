"""Runs of consecutive frames."""

from collections.abc import Callable, Iterable

import numpy as np

from hoirefine.motion.arrays import Array

BLOCK = 256


def in_blocks(per_frame: Callable[..., Array], *tracks: Array) -> Array:
    """Apply a function to a few frames of the tracks at a time, so that what it builds stays small in a long clip."""
    starts = range(0, len(tracks[0]), BLOCK)
    return np.concatenate([per_frame(*(track[start : start + BLOCK] for track in tracks)) for start in starts])


def stretches(flags: Array) -> list[range]:
    """Each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def marked(runs: Iterable[range], frames: int) -> Array:
    """The inverse of `stretches`."""
    flags = np.zeros(frames, bool)
    for run in runs:
        flags[max(run.start, 0) : max(run.stop, 0)] = True
    return flags


def without_blips(flags: Array, shortest: int) -> Array:
    """Clear the runs of true values that have fewer than `shortest` frames."""
    kept = np.zeros(len(flags), bool)
    for run in stretches(flags):
        kept[run.start : run.stop] = len(run) >= shortest
    return kept


def bridged(flags: Array, longest: int) -> Array:
    """Fill the gaps of at most `longest` frames between runs of true values."""
    filled = flags.copy()
    for gap in stretches(~flags):
        filled[gap.start : gap.stop] = len(gap) <= longest and gap.start > 0 and gap.stop < len(flags)
    return filled
