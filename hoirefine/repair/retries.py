"""Plan a clip, and go back before each failure: with more care, or with other grasps."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.attempt import Attempt, Strain
from hoirefine.repair.config import Effort, Pace
from hoirefine.repair.ilqr import Optimiser
from hoirefine.repair.objective import Objective
from hoirefine.repair.planner import plan
from hoirefine.repair.reference import Preparation

# The first half of the budget is spent on anything that is not good, the rest only on what is about to fail.
GOOD = Strain(object_error=0.12, body_error=0.12, depth=0.02, lasting_depth=0.006, lost_frames=10, overtravel=0.001)
BEARABLE = Strain(object_error=0.25, body_error=0.25, depth=0.04, lasting_depth=0.012, lost_frames=10, overtravel=0.001)
HOPELESS = Strain(
    object_error=0.5, body_error=0.5, depth=np.inf, lasting_depth=np.inf, lost_frames=20, overtravel=np.inf
)
CALM = Strain(
    object_error=0.04, body_error=0.06, depth=0.006, lasting_depth=0.003, lost_frames=np.inf, overtravel=0.001
)
RUN_UP, FURTHER_BACK = 16, 7
SHORTEST_BUDGET = 180
SAME_FAILURE = 45
FAILED_GRASP_PENALTY = 2


class Search:
    """For some `frames` of a preparation. `choices` has the grasp of each hold in each objective that is in use."""

    def __init__(self, preparation: Preparation, frames: range, effort: Effort, pool: Executor | None = None) -> None:
        self.preparation, self.frames, self.effort, self.pool = preparation, frames, effort, pool
        self.choices: WeakKeyDictionary[Objective, list[int]] = WeakKeyDictionary()
        self.work = 0  # in frames linearised
        self.failures: list[int] = []

    def _objective(self) -> Objective:
        objective = Objective(self.preparation.kinematics, self.preparation.goal())
        self.choices[objective] = [hold.choice for hold in self.preparation.holds]
        return objective

    def _pace(self, limits: Strain, frame: int) -> Pace:
        if limits is HOPELESS:
            return replace(self.effort.pace, second_looks=0)
        hard = any(-2 * SAME_FAILURE < frame - failure < RUN_UP for failure in self.failures)
        return self.effort.careful_pace if hard else self.effort.pace

    def _run(self, attempt: Attempt, state: Array, limits: Strain) -> bool:
        """Whether the attempt reached the end within the limits."""
        optimiser, within = Optimiser(attempt.objective, self.pool), False
        for kept in plan(optimiser, state, attempt.end, partial(self._pace, limits)):
            first = attempt.end
            attempt.extend(kept)
            if not (within := attempt.shares(limits, first).max() <= 1) or attempt.end >= self.frames.stop:
                break
        self.work += optimiser.work
        return bool(within) and attempt.end >= self.frames.stop

    def _retreat(self, failed: Attempt) -> tuple[Attempt, Array] | None:
        """Where to go on from. None if that would only repeat an earlier try."""
        end, objective = failed.end, failed.objective
        calm = np.flatnonzero(failed.shares(CALM, first := max(end - 90, failed.first)).max(1) < 1)
        onset = min(first + calm.max(initial=0), end - failed.frames[-1].strain.lost_frames)
        repeats = sum(abs(earlier - end) < SAME_FAILURE for earlier in self.failures)
        self.failures.append(end)
        back = int(onset) - RUN_UP
        holds = [hold for hold in self.preparation.holds if back < hold.frames.stop and hold.frames.start < end + 8]
        holds = [hold for hold in holds if hold.frames.start >= failed.first]  # any other's grasp is already made
        just_taken = [hold for hold in holds if hold.frames.start > back - RUN_UP]
        if blamed := (holds if repeats else just_taken):
            for hold in blamed:
                hold.penalties[hold.choice] += FAILED_GRASP_PENALTY
                self.preparation.search_again(hold)
            self.work += self.preparation.frames  # about what a new reference costs
            objective, back = self._objective(), min(back, *(hold.frames.start - RUN_UP for hold in blamed))
        elif repeats and back - FURTHER_BACK * (repeats - 1) <= failed.first:
            return None
        else:
            back -= FURTHER_BACK * repeats
        return failed.rewound(back, objective)

    def run(self, start: Array | None = None) -> Attempt:
        """From the state `start` or the reference's own: the attempt that is complete, or else the furthest."""
        effort, frames, objective = self.effort, len(self.frames), self._objective()
        attempt, state = Attempt(objective, self.frames.start, start).rewound(0, objective)
        each = effort.pace.horizon / effort.pace.advance
        budget, furthest = effort.retries * each * max(frames, SHORTEST_BUDGET), attempt
        for limits, share in ((GOOD, 0.5), (BEARABLE, 1), (HOPELESS, 0)):
            while not self._run(attempt, state, limits):
                furthest = max(attempt, furthest, key=lambda each: len(each.frames))
                if not attempt.frames or self.work - each * len(furthest.frames) >= share * budget:
                    break
                if not (retreat := self._retreat(attempt)):
                    break
                attempt, state = retreat
            else:
                return attempt
            if not furthest.frames:
                break
            attempt, state = furthest.rewound(furthest.end - RUN_UP, furthest.objective)
        return furthest
