"""Move a window through the clip: improve it, keep its first frames, and go on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.physics.trace import Trace, cut
from hoirefine.repair.ilqr import Optimiser
from hoirefine.tune import P


@dataclass(frozen=True)
class Pace:
    """Frames in the window and frames kept at a time, and how often trouble ahead may be planned afresh."""

    horizon: int
    advance: int
    second_looks: int


def plan(optimiser: Optimiser, state: Array, start: int, pace: Pace) -> Iterator[Trace]:
    """The kept frames, a few at a time, up to the end of the clip or until the simulation diverges."""
    end, looks, usual = optimiser.objective.frames, pace.second_looks, 0.0
    now = optimiser.begin(state, start, P.first)
    while now:
        frames = len(now.ctrl)
        if not (outcome := optimiser.improve(now, start, pace.advance)):
            return
        now = outcome.trace
        # A knock or a slip is no small error that a step could mend, so the window is cut before it and grown again.
        trouble = outcome.tracking[:-1] > P.tr_abs + P.tr_rel * outcome.tracking[0]
        if trouble.any() and looks >= 1 and outcome.length < P.tr_len:
            looks -= 1
            now = cut(now, slice(max(int(trouble.argmax()) - P.tr_back, min(frames, P.first))))
            optimiser.damping = P.damp
        elif start + frames == end or frames >= pace.horizon:
            kept = min(pace.advance, frames) if frames > 2 * pace.advance else frames
            yield cut(now, slice(kept))
            if (start := start + kept) == end:
                return
            now, looks = cut(now, slice(kept, kept + pace.horizon)), min(looks + P.tr_gain * kept, pace.second_looks)
