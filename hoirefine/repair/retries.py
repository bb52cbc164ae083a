"""Plan a clip, and go back before each failure: with more care, or with other grasps."""

from concurrent.futures import Executor

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.attempt import Attempt, Strain
from hoirefine.repair.config import Effort
from hoirefine.repair.ilqr import Optimiser
from hoirefine.repair.objective import Objective
from hoirefine.repair.planner import Pace, plan
from hoirefine.repair.reference import Preparation
from hoirefine.tune import P

# The first half of the budget is spent on anything that is not good, the rest only on what is about to fail.
GOOD = Strain(*P.good)
BEARABLE = Strain(object_error=0.25, body_error=0.25, depth=0.04, lasting_depth=0.012, lost_frames=10)
HOPELESS = Strain(object_error=0.5, body_error=0.5, depth=np.inf, lasting_depth=np.inf, lost_frames=20)
CALM = Strain(object_error=0.04, body_error=0.06, depth=0.006, lasting_depth=0.003, lost_frames=np.inf)
RUN_UP = 16
SHORTEST_BUDGET, LONGEST_BUDGET = 180, 100_000
SAME_FAILURE = 45


class Search:
    def __init__(self, preparation: Preparation, effort: Effort, pool: Executor | None = None) -> None:
        self.preparation, self.effort, self.pool = preparation, effort, pool
        self.planned = 0
        self.failures: list[int] = []
        self.log = []

    def _objective(self) -> Objective:
        return Objective(self.preparation.kinematics, self.preparation.goal())

    def _run(self, attempt: Attempt, state: Array, pace: Pace, until: int, limits: Strain) -> bool:
        """Whether the attempt reached the frame `until` within the limits."""
        optimiser = Optimiser(attempt.objective, self.pool)
        optimiser.log = self.log
        for kept in plan(optimiser, state, len(attempt.frames), pace):
            first = len(attempt.frames)
            attempt.extend(kept)
            self.planned += len(kept.ctrl)
            if attempt.shares(limits, first).max() > 1:
                return False
            if len(attempt.frames) >= until:
                return True
        return False

    def _retreat(self, failed: Attempt) -> tuple[Attempt, Array]:
        end, objective = len(failed.frames), failed.objective
        calm = np.flatnonzero(failed.shares(CALM, first := max(end - 90, 0)).max(1) < 1)
        onset = min(first + calm.max(initial=0), end - failed.frames[-1].strain.lost_frames)
        repeats = sum(abs(earlier - end) < SAME_FAILURE for earlier in self.failures)
        self.failures.append(end)
        back = int(onset) - RUN_UP
        holds = [hold for hold in self.preparation.holds if back < hold.frames.stop and hold.frames.start < end + 8]
        just_taken = [hold for hold in holds if hold.frames.start > back - RUN_UP]
        if blamed := (holds if repeats else just_taken):
            for hold in blamed:
                hold.penalties[hold.choice] += P.g_tried
                self.preparation.choose(hold)
            objective, back = self._objective(), min(back, *(hold.frames.start - RUN_UP for hold in blamed))
        else:
            back -= 7 * repeats
        if P.verbose:
            print("   retreat", end, np.array(failed.frames[-1].strain), "to", back, len(blamed))
        return failed.rewound(max(back, 0), objective)

    def run(self) -> Attempt:
        """The attempt that is complete, or else the one that got furthest."""
        effort, frames, objective = self.effort, min(self.preparation.frames, P.stop), self._objective()
        attempt, state = Attempt(objective).rewound(0, objective)
        budget, furthest = effort.retries * max(frames, SHORTEST_BUDGET), attempt
        for limits, share in ((GOOD, 0.5), (BEARABLE, 1), (HOPELESS, 0)):
            while not self._run(attempt, state, effort.careful_pace if self.failures else effort.pace, frames, limits):
                furthest = max(attempt, furthest, key=lambda each: len(each.frames))
                if not attempt.frames or self.planned - len(furthest.frames) >= share * budget:
                    break
                attempt, state = self._retreat(attempt)
            else:
                return attempt
            if not furthest.frames:
                break
            if share:
                last = furthest
                attempt, state = last.rewound(max(len(last.frames) - 6, 0), last.objective)
        return furthest
