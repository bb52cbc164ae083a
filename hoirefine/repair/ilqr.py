"""One iteration of iLQR over a short window, in the real simulator."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.physics.linear import F32, Lineariser
from hoirefine.physics.trace import Trace, cut, trace
from hoirefine.repair import riccati
from hoirefine.repair.objective import Objective
from hoirefine.repair.quadratic import quadratic
from hoirefine.tune import P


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
        self.objective, self.kinematics, self.pool = objective, objective.kinematics, pool
        self.linearise = Lineariser(self.kinematics)
        self.data = {length: mujoco.MjData(self.kinematics.model) for length in P.lengths}
        self.damping = P.damp
        self.log = []

    def _play(self, policy: Policy, length: float, start: int, frames: int) -> Trace | None:
        model, base = self.kinematics.model, self.objective.base[start : start + frames]
        nq, nv, known = model.nq, model.nv, len(policy.ctrl)
        # The last controls of a window hardly matter to it, so they are no guide for a longer one.
        guided = known if known == len(base) else min(known, max(known - P.tail, 1))
        offsets, error = np.zeros((len(base), model.nu)), np.zeros(2 * nv)
        offsets[:guided] = (policy.ctrl + length * policy.steps)[:guided] - base[:guided]

        def control(frame: int, state: Array) -> Array:
            if frame < guided:
                mujoco.mj_differentiatePos(model, error[:nv], 1.0, policy.states[frame, :nq], state[:nq])
                np.subtract(state[nq:], policy.states[frame, nq:], out=error[nv:])
                feedback = (policy.gains[frame] @ error.astype(F32)).clip(-P.fb_max, P.fb_max)
                offsets[frame] = (offsets[frame] + feedback).clip(-P.u_max, P.u_max)
            elif frame:
                offsets[frame] = P.carry * offsets[frame - 1]
            return np.asarray(base[frame] + offsets[frame])

        return trace(self.kinematics, self.data[length], policy.states[0], len(base), control)

    def begin(self, state: Array, start: int, frames: int) -> Trace | None:
        nothing = self.objective.base[:0]
        return self._play(Policy(state[None], nothing, nothing, nothing), 0, start, frames)

    def _policy(self, now: Trace, start: int) -> tuple[Policy, float]:
        errors = self.objective.errors(now, start)
        linear = self.linearise(now, errors.contacts.modes())
        model = quadratic(self.objective, now.poses, start, errors, linear)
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

        return filter(None, map(outcome, P.lengths))

    def improve(self, now: Trace, start: int, extra: int) -> Outcome | None:
        """The result is `extra` frames longer, where the clip has them. None if every step diverges."""
        policy, before = self._policy(now, start)
        best = None
        for tried in self._outcomes(policy, start, extra):
            best = tried if best is None or tried.cost < best.cost else best
            if best.cost < before + P.slack:
                break
        if best:
            change = P.d_down if best.length == P.lengths[0] else P.d_up if best.length < P.d_at else 1
            self.damping = float(np.clip(self.damping * change, P.d_min, P.d_max))
            self.log.append((start, before, best.cost, best.tracking.max(), best.length, self.damping))
        return best
