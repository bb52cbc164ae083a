"""Where to start again after a failure, and with how much effort."""

import numpy as np

from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.repair.pieces import RETRY_SHARE
from hoirefine.tracking.dynamics import centre_track
from hoirefine.tracking.keeping import good_frames
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.parting import worth_planning
from hoirefine.tracking.required import HANDS, least_in_group, required_contacts
from hoirefine.tracking.rules import failure_within
from hoirefine.tracking.stretches import marked, stretches

# Each start in a row that gives no stretch doubles the frames to the next.
SKIP, LONGEST_SKIP = 15, 120
# A hand that has to touch has a hold if it stays this near for so many frames.
NEAR, SHORTEST_HOLD = 0.05, 10
# An object that was put down has settled when it moves less than this in so many frames.
SETTLED, SETTLED_FRAMES = 0.01, 6


class Restarts:
    """`todo` are the frames to plan next, if any. `probing` is the share of the retries that a restart gets.

    It goes by the filter's default limits, so that a plan does not depend on the thresholds in force.
    """

    def __init__(self, capture: Capture, zones: Zones, frames: range) -> None:
        self.todo: range | None = frames
        self.probing: float | None = None
        self._zones, self._limits, self._fruitless = zones, Limits(), 0
        self._open, self._promising = marked([frames], len(zones.driven)), _promising(capture, zones)

    def after(self, rollout: Rollout | None) -> bool:
        """Choose what follows this rollout of `todo`, which is None if it diverged at once. Whether to store it."""
        assert self.todo
        start, limits = self.todo.start, self._limits
        good, failed_at = [], start
        if rollout:
            failure = failure_within(rollout, rollout.frames, limits)
            failed_at = failure.frame if failure else rollout.frames.stop
            good = [self.todo] if failed_at == self.todo.stop else good_frames(rollout, self._open, limits)
        self._open &= ~marked(good, len(self._open))
        if found := worth_planning(marked(good, len(self._open)), self._zones, limits):
            self._fruitless = 0
        if found and found[0].start - start < limits.stretch_frames:
            # The frames that led into the failure get one more try, now without the error that had built up.
            earliest = found[0].stop
        else:
            first = max(failed_at, start + SKIP)
            skipped = max(first, start + min(SKIP * 2**self._fruitless, LONGEST_SKIP))
            earliest = next((frame for frame in self._promising if first <= frame < skipped), skipped)
            self._fruitless += 1
        self._open[:earliest] = False
        self.todo = next(iter(worth_planning(self._open, self._zones, limits)), None)
        self.probing = RETRY_SHARE ** (1 + min(self._fruitless, 1 if earliest in self._promising else 3))
        return rollout is not None and len(rollout.frames) >= limits.stretch_frames


def _promising(capture: Capture, zones: Zones) -> list[int]:
    """The frames at which the objects have been put down, or a hand takes a hold. No skip passes over one."""
    near = (required_contacts(zones) & (least_in_group(zones.distances, human()) < NEAR))[:, HANDS]
    holds = (run.start for hand in np.asarray(near.any(2)).T for run in stretches(hand) if len(run) >= SHORTEST_HOLD)
    tracks = np.hstack([np.zeros((capture.frames, 1)), *map(centre_track, capture.objects)])
    moved = np.abs(tracks[np.minimum(np.arange(capture.frames) + SETTLED_FRAMES, capture.frames - 1)] - tracks).max(1)
    idle = stretches(np.asarray(~zones.driven.any(1)))
    return sorted({*holds, *(run[(moved[run] < SETTLED).argmax()] for run in idle)})
