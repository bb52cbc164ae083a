"""Faults that files of any source can have."""

from pathlib import Path

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.motion.arrays import FPS, Array

MAX_BYTES = 2 * 2**30
MIN_FRAMES = 4
MAX_FRAMES = 2 * 3600 * FPS
# Beyond any position, angle or time stamp, and far from overflowing.
MAX_VALUE = 1e12
WRONG_LAYOUT = "wrong layout"


def truncated(path: Path) -> ClipError:
    size = path.stat().st_size
    return ClipError(f"{path} breaks off after {size} bytes. Copy or download it again.", "truncated file")


def unreadable(error: OSError) -> ClipError:
    return ClipError(f"Cannot read {error.filename}: {error.strerror}.", "unreadable file")


def too_large(path: Path) -> ClipError:
    return ClipError(f"{path} holds more than {MAX_BYTES >> 30} GB when unpacked. Split the recording.", "too long")


def refuse_length(frames: int, where: str) -> None:
    if not MIN_FRAMES <= frames <= MAX_FRAMES:
        cause = "too short" if frames < MIN_FRAMES else "too long"
        raise ClipError(f"{where} has {frames} frames; a clip has {MIN_FRAMES} to {MAX_FRAMES} at {FPS} Hz.", cause)


def refuse_non_finite(values: Array, where: str) -> None:
    refuse_rows(~((values > -MAX_VALUE) & (values < MAX_VALUE)), where, "NaN or infinite values", "NaN rows")


def refuse_rows(bad: Array | np.bool, where: str, what: str, cause: str) -> None:
    """`bad` flags the values, or the rows, that are wrong."""
    if len(frames := np.flatnonzero(np.any(bad, tuple(range(1, bad.ndim))))):
        first, last = int(frames[0]), int(frames[-1])
        message = f"{where} has {what} in {len(frames)} of its rows, from frame {first} to {last}."
        raise ClipError(f"{message} Fill them in or cut them out.", cause, (first, last))
