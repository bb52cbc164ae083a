"""The stretches in which a hand stays at one place on an object."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.tracking.stretches import bridged, stretches

SHORTEST = 5
LONGEST_LAPSE = 16  # frames without a required contact that do not end a hold
STEADY = 0.05  # metres
LATEST, READY = 5, 6  # frames after the contact is required, and before the object moves


def _steady(places: Array, required: Array, taken: Array) -> list[range]:
    found, pending = [], stretches(bridged(required, LONGEST_LAPSE) & ~taken)
    while pending:
        run = pending.pop()
        if len(run) < SHORTEST:
            continue
        centres = places[run][:: max(len(run) // 60, 1)]
        near = np.linalg.norm(places[run] - centres[:, None], axis=-1) < STEADY
        best = max((inner for flags in near for inner in stretches(flags)), key=len)
        if len(best) >= SHORTEST and required[run][best].any():
            found.append(run[best.start : best.stop])
            pending += [run[: max(best.start - SHORTEST, 0)], run[best.stop + SHORTEST :]]
    return sorted(found, key=lambda run: run.start)


def _spare(frames: range, required: Array, driven: Array) -> int:
    """How many of the first frames a hand can use to arrive. With the frames reversed, to leave."""
    if not 0 <= frames[0] - frames.step < len(required):
        return 0
    waited = np.r_[required[frames[0] - frames.step :: -frames.step], False].argmin()
    idle = np.r_[driven[frames], True].argmax()
    return int(max(min(LATEST - waited, idle - READY, (len(frames) - SHORTEST) // 3), 0))


def hold_frames(places: Array, required: Array, driven: Array, taken: Array) -> list[range]:
    """`places` (frames, 3) is the hand in the object's frame, and `driven` says when the object needs moving.

    In the frames that are `taken`, the hand holds something else.
    """
    runs = _steady(places, required, taken)
    return [range(r.start + _spare(r, required, driven), r.stop - _spare(r[::-1], required, driven)) for r in runs]
