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
from hoirefine.repair.tracks import Track
from hoirefine.motion.rotations import rotate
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
        self.lead = P.horizon - 4

    def _play(self, policy: Policy, length: float, start: int, frames: int, shift: int = 0) -> Trace | None:
        model, base = self.kinematics.model, self.objective.base[start:]
        nq, nv = model.nq, model.nv
        known, error = len(policy.ctrl), np.zeros(2 * nv)
        targets = policy.ctrl + length * policy.steps
        ctrl = np.empty((frames, base.shape[1]))

        def control(frame: int, state: Array) -> Array:
            if frame < min(known, max(known - P.tail, 1)) or (start + known == self.frames and known):
                mujoco.mj_differentiatePos(model, error[:nv], 1.0, policy.states[frame, :nq], state[:nq])
                error[nv:] = state[nq:] - policy.states[frame, nq:]
                ctrl[frame] = targets[frame] + np.clip(policy.gains[frame] @ error.astype(F32), -P.fb_max, P.fb_max)
            else:
                ctrl[frame] = base[frame] + (P.carry * (ctrl[frame - 1] - base[frame - 1]) if frame else 0)
                ctrl[frame, model.nu + 6 :] += self._steady(state, start + frame)
            ctrl[frame] = np.clip(ctrl[frame], base[frame] - self.reach, base[frame] + self.reach)
            if self.lead <= 0 and (frame < P.advance or start + known == self.frames and known <= P.advance + 3):
                ctrl[frame, model.nu :] = 0
            return ctrl[frame]

        self.reach = P.u_max
        fade = np.clip((np.arange(frames) + max(self.lead, 0) - shift - P.g0) / (P.g1 - P.g0), 0, 1)
        return trace(self.kinematics, policy.states[0], frames, control, 1 / (1 + P.g_soft * (np.expm1(P.g_exp * fade) / np.expm1(P.g_exp))))

    def _steady(self, state: Array, frame: int) -> Array:
        model, objective = self.kinematics.model, self.objective
        objects = len(self.kinematics.scene.objects)
        poses, speeds = state[model.nq - 7 * objects : model.nq].reshape(-1, 7), state[-6 * objects :].reshape(-1, 6)
        wanted = objective.goal.qpos[frame, -7 * objects :].reshape(-1, 7)
        change = Track(poses[:, :3], poses[:, 3:]).change_to(Track(wanted[:, :3], wanted[:, 3:]))
        lag = objective.qvel[frame, -6 * objects :].reshape(-1, 6) - speeds
        lag[:, 3:] = rotate(poses[:, 3:], lag[:, 3:])
        units = self.kinematics.assist_units[1:]
        return ((P.s_k * change + P.s_d * lag) / 9.81 * units / units[:, :1]).ravel()

    def begin(self, state: Array, start: int, frames: int) -> Trace | None:
        nothing = self.objective.base[:0]
        return self._play(Policy(state[None], nothing, nothing, nothing), 0, start, min(frames, self.frames - start))

    def improve(self, now: Trace, start: int, extra: int) -> tuple[Trace | None, float]:
        """One iteration. The result is `extra` frames longer, where the clip has them."""
        objective, frames = self.objective, len(now.ctrl)
        objective.lead = max(self.lead, 0)
        errors = objective.errors(now, start)
        linear = self.linearise(now, objective.contacts.trust(now, start), objective.contacts.released(now, start), objective.contacts.sliding(now, start))
        model = objective.quadratic(now, start, errors, linear)
        while (solved := riccati.solve(linear.next_state, linear.drift, model, self.damping * np.minimum(objective.steering, P.d_cap)**2)) is None:
            self.damping *= 10
            if self.damping > 1e8:
                return None, np.inf
        policy, before = Policy(now.states, now.ctrl, *solved[:2]), errors.costs.sum()
        longer = min(frames + extra, self.frames - start)
        after, tried = np.inf, None
        for attempt in P.lengths:
            played = self._play(policy, attempt, start, longer, extra if frames >= P.horizon or start else 0)
            if played and (cost := objective.errors(cut(played, slice(frames)), start).costs.sum()) < after:
                after, tried, length = cost, played, attempt
            if after < before + P.slack:
                break
        if not tried:
            return None, np.inf
        self.damping = float(np.clip(self.damping * (P.d_down if length == P.lengths[0] else P.d_up if length < P.d_at else 1), P.d_min, P.d_max))
        self.log.append((start, before, after, solved[2], length, self.damping))
        return tried, after

    def run(self) -> tuple[Array, Array]:
        objective = self.objective
        now = self.begin(np.r_[objective.goal.qpos[0], objective.qvel[0]], 0, 4)
        self.lead = P.horizon - 4
        while now and self.lead > 0:
            self.lead -= P.advance
            now = self.improve(now, 0, P.advance)[0]
        states, ctrl, start = [], [], 0
        while now and start < min(self.frames, P.stop):
            for _ in range(P.iters - 1):
                now = now and self.improve(now, start, 0)[0]
            now = now and self.improve(now, start, P.advance)[0]
            if not now:
                break
            done = P.advance if len(now.ctrl) > P.advance + 3 else len(now.ctrl)
            states.append(now.states[:done]), ctrl.append(now.ctrl[:done])
            if np.abs(now.poses.centres[0] - objective.poses.centres[start]).max() > P.quit:
                break
            now, start = cut(now, slice(done, None)), start + done
        return np.concatenate(states), np.concatenate(ctrl)[:-1, : self.kinematics.model.nu]
