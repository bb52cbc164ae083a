"""The stretches in which a hand stays at one place on an object."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.tracking.stretches import bridged, stretches
from hoirefine.tune import P

SHORTEST = 5


def _steady(places: Array, required: Array) -> list[range]:
    found, pending = [], stretches(bridged(required, P.h_bridge))
    while pending:
        run = pending.pop()
        if len(run) < SHORTEST:
            continue
        centres = places[run][:: max(len(run) // 60, 1)]
        near = np.linalg.norm(places[run] - centres[:, None], axis=-1) < P.h_steady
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
    return int(max(min(P.h_late - waited, idle - P.h_ready, (len(frames) - SHORTEST) // 3), 0))


def hold_frames(places: Array, required: Array, driven: Array) -> list[range]:
    """`places` (frames, 3) is the hand in the object's frame; `driven` says when the object needs moving."""
    runs = _steady(places, required)
    return [range(r.start + _spare(r, required, driven), r.stop - _spare(r[::-1], required, driven)) for r in runs]
