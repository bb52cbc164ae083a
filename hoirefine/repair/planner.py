"""Move a window through the clip: improve it, keep its first frames, and go on."""

from collections.abc import Callable, Iterator

from hoirefine.motion.arrays import Array
from hoirefine.physics.trace import Trace, cut
from hoirefine.repair.config import Pace
from hoirefine.repair.ilqr import DAMPING, Optimiser

FIRST_WINDOW = 4
TROUBLE, TROUBLE_RATIO = 1.0, 2  # a frame's cost, over so many times that of the window's first frame
BEFORE_TROUBLE = 3
LOOKS_PER_FRAME = 0.1


def plan(optimiser: Optimiser, state: Array, start: int, pace_at: Callable[[int], Pace]) -> Iterator[Trace]:
    """The kept frames, a few at a time, up to the end of the clip or until the simulation diverges."""
    end, looks = optimiser.objective.frames, float(pace_at(start).second_looks)
    now = optimiser.begin(state, start, FIRST_WINDOW)
    while now:
        frames, pace = len(now.ctrl), pace_at(start)
        if not (outcome := optimiser.improve(now, start, pace.advance)):
            return
        now = outcome.trace
        # A knock or a slip is no small error that a step could mend, so the window is cut before it and grown again.
        trouble = outcome.tracking[:-1] > TROUBLE + TROUBLE_RATIO * outcome.tracking[0]
        if trouble.any() and looks >= 1:
            looks -= 1
            now = cut(now, slice(max(int(trouble.argmax()) - BEFORE_TROUBLE, min(frames, FIRST_WINDOW))))
            optimiser.damping = DAMPING
        elif start + frames == end or frames >= pace.horizon:
            kept = min(pace.advance, frames) if frames > 2 * pace.advance else frames
            yield cut(now, slice(kept))
            if (start := start + kept) == end:
                return
            now, looks = (
                cut(now, slice(kept, kept + pace.horizon)),
                min(looks + LOOKS_PER_FRAME * kept, pace.second_looks),
            )
