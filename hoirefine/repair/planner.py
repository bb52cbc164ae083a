"""Receding-horizon iLQR in the real simulator."""

from dataclasses import dataclass

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.linear import F32, Lineariser
from hoirefine.physics.trace import Trace, cut, trace
from hoirefine.repair import riccati
from hoirefine.repair.objective import Errors, Objective
from hoirefine.tune import P


@dataclass(frozen=True, eq=False)
class Policy:
    """Controls with feedback about the states that they led to. Later frames get the base control."""

    states: Array
    ctrl: Array
    steps: Array
    gains: Array


class Planner:
    def __init__(self, kinematics: Kinematics, objective: Objective) -> None:
        self.kinematics, self.objective = kinematics, objective
        self.linearise = Lineariser(kinematics)
        self.frames = len(objective.base)
        self.damping = P.damp
        self.log = []

    def _play(self, policy: Policy, length: float, start: int, frames: int) -> Trace | None:
        model, base = self.kinematics.model, self.objective.base[start:]
        nq, nv = model.nq, model.nv
        known, error = len(policy.ctrl), np.zeros(2 * nv)
        targets = policy.ctrl + length * policy.steps
        ctrl = np.empty((frames, model.nu))

        def control(frame: int, state: Array) -> Array:
            if frame < min(known, max(known - P.tail, 1)) or (start + known == self.frames and known):
                mujoco.mj_differentiatePos(model, error[:nv], 1.0, policy.states[frame, :nq], state[:nq])
                error[nv:] = state[nq:] - policy.states[frame, nq:]
                ctrl[frame] = targets[frame] + policy.gains[frame] @ error.astype(F32)
            else:
                ctrl[frame] = base[frame] + (ctrl[frame - 1] - base[frame - 1] if frame else 0)
            ctrl[frame] = np.clip(ctrl[frame], base[frame] - self.reach, base[frame] + self.reach)
            return ctrl[frame]

        self.reach = P.u_max
        return trace(self.kinematics, policy.states[0], frames, control)

    def begin(self, state: Array, start: int, frames: int) -> Trace | None:
        nothing = np.zeros((0, self.kinematics.model.nu))
        return self._play(Policy(state[None], nothing, nothing, nothing), 0, start, min(frames, self.frames - start))

    def improve(self, now: Trace, start: int, extra: int) -> tuple[Trace | None, float]:
        """One iteration. The result is `extra` frames longer, where the clip has them."""
        objective, frames = self.objective, len(now.ctrl)
        errors = objective.errors(now, start)
        linear = self.linearise(now, objective.contacts.trust(now, start))
        model = objective.quadratic(now, start, errors, linear)
        while (solved := riccati.solve(linear.next_state, model, self.damping * objective.steering**2)) is None:
            self.damping *= 10
            if self.damping > 1e8:
                return None, np.inf
        policy, before = Policy(now.states, now.ctrl, *solved[:2]), errors.costs.sum()
        longer = min(frames + extra, self.frames - start)
        for length in P.lengths:
            tried = self._play(policy, length, start, longer)
            if tried and ((after := objective.errors(cut(tried, slice(frames)), start).costs.sum()) < before or length == 0):
                break
        else:
            return None, np.inf
        self.damping = float(np.clip(self.damping * (P.d_down if length == P.lengths[0] else P.d_up if length < P.d_at else 1), P.d_min, P.d_max))
        self.log.append((start, before, after, solved[2], length, self.damping))
        return tried, after

    def run(self) -> tuple[Array, Array]:
        objective = self.objective
        now = self.begin(np.r_[objective.goal.qpos[0], objective.qvel[0]], 0, 6)
        while now and len(now.ctrl) < min(P.horizon, self.frames):
            now = self.improve(now, 0, min(3, P.horizon - len(now.ctrl)))[0]
        states, ctrl, start = [], [], 0
        while now and start < self.frames:
            for _ in range(P.iters - 1):
                now = now and self.improve(now, start, 0)[0]
            now = now and self.improve(now, start, P.advance)[0]
            if not now:
                break
            done = P.advance if len(now.ctrl) > P.advance + 3 else len(now.ctrl)
            states.append(now.states[:done]), ctrl.append(now.ctrl[:done])
            if np.abs(now.poses.centres[0] - objective.poses.centres[start]).max() > 0.6:
                break
            now, start = cut(now, slice(done, None)), start + done
        return np.concatenate(states), np.concatenate(ctrl)[:-1]
