"""One iteration of iLQR over a short window, in the real simulator."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.physics.linear import F32, Linear, Lineariser, Modes
from hoirefine.physics.trace import Trace, cut, trace
from hoirefine.repair import riccati
from hoirefine.repair.objective import Objective
from hoirefine.repair.quadratic import quadratic

# Shares of the step to try, and what each does to the damping if it is the one taken.
LENGTHS = {1.0: 0.6, 0.4: 1.0, 0.1: 2.0, 0.0: 2.0}
DAMPING, DAMPING_RANGE = 3.0, (0.5, 20.0)
# In radians. Gains that suit a closed contact are far too high once it opens.
MOST_FEEDBACK, MOST_OFFSET = 0.06, 1.2
UNGUIDED_FRAMES, CARRY_OVER = 2, 0.9


@dataclass(frozen=True, eq=False)
class Policy:
    """Controls, a step that should improve them, and feedback about the states that they led to."""

    states: Array
    ctrl: Array
    steps: Array
    gains: Array


class Outcome(NamedTuple):
    """`tracking` is the cost of each frame of the old window, without the contact forces."""

    trace: Trace
    cost: float
    tracking: Array
    length: float


class Optimiser:
    """With a `pool`, work that is independent runs side by side. The result is the same."""

    def __init__(self, objective: Objective, pool: Executor | None = None) -> None:
        self.objective, self.kinematics = objective, objective.kinematics
        self.map: Callable[..., Iterator[Any]] = pool.map if pool else map
        self.shares = 2 if pool else 1
        self.linearise = Lineariser(self.kinematics)
        self.damping = DAMPING
        self.work = 0  # frames that have been linearised

    def _play(self, policy: Policy, length: float, start: int, frames: int) -> Trace | None:
        model, base = self.kinematics.model, self.objective.base[start : start + frames]
        nq, nv, known = model.nq, model.nv, len(policy.ctrl)
        # The last controls of a window hardly matter to it, so they are no guide for a longer one.
        guided = known if known == len(base) else min(known, max(known - UNGUIDED_FRAMES, 1))
        offsets, error = np.zeros((len(base), model.nu)), np.zeros(2 * nv)
        offsets[:guided] = (policy.ctrl + length * policy.steps)[:guided] - base[:guided]

        def control(frame: int, state: Array) -> Array:
            if frame < guided:
                mujoco.mj_differentiatePos(model, error[:nv], 1.0, policy.states[frame, :nq], state[:nq])
                np.subtract(state[nq:], policy.states[frame, nq:], out=error[nv:])
                feedback = (policy.gains[frame] @ error.astype(F32)).clip(-MOST_FEEDBACK, MOST_FEEDBACK)
                offsets[frame] = (offsets[frame] + feedback).clip(-MOST_OFFSET, MOST_OFFSET)
            elif frame:
                offsets[frame] = CARRY_OVER * offsets[frame - 1]
            return np.asarray(base[frame] + offsets[frame])

        return trace(self.kinematics, policy.states[0], len(base), control)

    def begin(self, state: Array, start: int, frames: int) -> Trace | None:
        nothing = self.objective.base[:0]
        return self._play(Policy(state[None], nothing, nothing, nothing), 0, start, frames)

    def _linear(self, now: Trace, modes: Modes) -> Linear:
        def part(frames: slice) -> Linear:
            return self.linearise(cut(now, frames), Modes(*(field[frames] for field in modes)))

        size = -(-len(now.ctrl) // self.shares)
        first, *rest = self.map(part, [slice(at, at + size) for at in range(0, len(now.ctrl), size)])
        return Linear(*map(np.concatenate, zip(first, *rest, strict=True))) if rest else first

    def _policy(self, now: Trace, start: int) -> tuple[Policy, float]:
        errors = self.objective.errors(now, start)
        linear = self._linear(now, errors.contacts.modes())
        model = quadratic(self.objective, errors.poses, start, errors, linear)
        for factor in (1, 30, 1000):
            if solved := riccati.solve(linear, model, factor * self.damping * self.objective.steering**2):
                break
        steps, gains = solved or (0 * now.ctrl, np.zeros((*now.ctrl.shape, linear.drift.shape[1]), F32))
        return Policy(now.states, now.ctrl, steps, gains), errors.costs.sum()

    def _outcomes(self, policy: Policy, start: int, extra: int) -> Iterator[Outcome]:
        def outcome(length: float) -> Outcome | None:
            if not (played := self._play(policy, length, start, len(policy.ctrl) + extra)):
                return None
            errors = self.objective.errors(cut(played, slice(len(policy.ctrl))), start)
            return Outcome(played, errors.costs.sum(), errors.tracking, length)

        return filter(None, map(outcome, LENGTHS))

    def improve(self, now: Trace, start: int, extra: int) -> Outcome | None:
        """The result is `extra` frames longer, where the clip has them. None if every step diverges."""
        self.work += len(now.ctrl)
        policy, before = self._policy(now, start)
        best = None
        for tried in self._outcomes(policy, start, extra):
            best = tried if best is None or tried.cost < best.cost else best
            if best.cost < before:
                break
        if best:
            change = LENGTHS[best.length]
            self.damping = float(np.clip(self.damping * change, *DAMPING_RANGE))
        return best
