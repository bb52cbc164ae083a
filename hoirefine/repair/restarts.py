"""Where to start again after a failure, and with how much effort."""

import numpy as np

from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.tracking.keeping import good_frames
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.parting import worth_planning
from hoirefine.tracking.rules import failure_within
from hoirefine.tracking.stretches import marked

# Each start in a row that gives nothing doubles the frames to the next, and cuts its retries to a share.
SKIP, LONGEST_SKIP, RETRY_SHARE = 15, 120, 1 / 3


class Restarts:
    """`todo` are the frames to plan next, if any. `probing` is the share of the retries that a restart gets.

    It goes by the filter's default limits, so that a plan does not depend on the thresholds in force.
    """

    def __init__(self, zones: Zones, frames: range) -> None:
        self.todo: range | None = frames
        self.probing: float | None = None
        self._zones, self._limits = zones, Limits()
        self._open = marked([frames], len(zones.driven))
        self._fruitless = 0

    def after(self, rollout: Rollout | None) -> bool:
        """Choose what follows this rollout of `todo`, which is None if it diverged at once. Whether it was of use."""
        assert self.todo
        start, limits = self.todo.start, self._limits
        good, failed_at = [], start
        if rollout:
            failure = failure_within(rollout, rollout.frames, limits)
            failed_at = failure.frame if failure else rollout.frames.stop
            good = [self.todo] if failed_at == self.todo.stop else good_frames(rollout, self._open, limits)
        self._open &= ~marked(good, len(self._open))
        if good and good[0].start - start < limits.stretch_frames:
            # The frames that led into the failure get one more try, now without the error that had built up.
            self._fruitless, earliest = 0, good[0].stop
        else:
            earliest = self._beyond(start, failed_at)
            self._fruitless += 1
        self._open[:earliest] = False
        self.todo = next(iter(worth_planning(self._open, self._zones, limits)), None)
        self.probing = RETRY_SHARE ** (1 + min(self._fruitless, 3))
        return bool(good)

    def _beyond(self, start: int, failed_at: int) -> int:
        """A skip ends early where the objects are next left alone, since any start there is easy."""
        skipped = start + min(SKIP * 2**self._fruitless, LONGEST_SKIP)
        first = max(failed_at, start + SKIP)
        driven = np.asarray(self._zones.driven[first - 1 : skipped].any(1))
        return int(first + next(iter(np.flatnonzero(driven[:-1] & ~driven[1:])), max(skipped - first, 0)))
