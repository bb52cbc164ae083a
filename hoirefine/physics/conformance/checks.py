"""What each trial has to show. The limits leave room for another engine's solver, but not for a wrong convention."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import FPS, GRAVITY, Array
from hoirefine.motion.rotations import angle_between, from_rotvec, multiply
from hoirefine.physics.conformance.playing import on_host, opened, play
from hoirefine.physics.conformance.trials import ELBOW_STEP, SLIDING_SPEED, SPIN, Trial, Z, trials
from hoirefine.physics.interface import Backend, Opener, State
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import OBJECT_FRICTION, TIMESTEP
from hoirefine.physics.simulator import Simulator

FRAMES, GRASP_FRAMES = 15, 10
_TIMES = np.arange(FRAMES + 1)[:, None] / FPS


@dataclass(frozen=True)
class Finding:
    name: str
    error: float
    limit: float
    unit: str

    @property
    def ok(self) -> bool:
        return self.error <= self.limit


def _largest(*differences: Array) -> float:
    return float(np.abs(np.concatenate([np.ravel(each) for each in differences])).max())


def _rotation(trial: Trial, seen: State) -> Iterator[Finding]:
    """The drives hold a twisted pose, so the body falls without changing shape."""
    wanted = Kinematics(trial.scene).poses(trial.qpos[None])
    drift = seen.positions - wanted.positions[:, 1:]
    yield Finding("two-axis rotation", _largest(angle_between(seen.rotations, wanted.rotations[:, 1:])), 0.02, "rad")
    yield Finding("link positions", _largest(drift - drift[:, :1], drift[0]), 0.01, "m")


def _step_response(trial: Trial, seen: State) -> Iterator[Finding]:
    """A drive that is this heavily damped closes its error at the rate kp / kd."""
    kinematics, elbow = Kinematics(trial.scene), trial.ctrl[0].argmin()
    wanted = -ELBOW_STEP * (1 - np.exp(-_TIMES[:, 0] * kinematics.kp[elbow] / kinematics.kd[elbow]))
    angles = kinematics.joint_angles(seen.qpos.astype(float))[:, elbow]
    yield Finding("PD step response", _largest(angles - wanted), 0.1 * ELBOW_STEP, "rad")


def _free_fall(trial: Trial, seen: State) -> Iterator[Finding]:
    velocity = trial.qvel[-6:-3] - GRAVITY * _TIMES * Z
    path = trial.qpos[-7:-4] + (trial.qvel[-6:-3] + velocity) / 2 * _TIMES
    turned = multiply(np.tile(trial.qpos[-4:], (len(_TIMES), 1)), from_rotvec(SPIN * _TIMES * Z))
    # A first-order integrator runs ahead by half of this.
    yield Finding("free fall", _largest(seen.qpos[:, -7:-4] - path), GRAVITY * TIMESTEP * FRAMES / FPS, "m")
    yield Finding(
        "velocities", _largest(seen.qvel[:, -6:-3] - velocity, seen.qvel[:, -3:] - SPIN * Z), 0.05, "m/s or rad/s"
    )
    yield Finding("spin", _largest(angle_between(seen.qpos[:, -4:], turned)), 0.02, "rad")


def _resting(resting: Sequence[tuple[Trial, State]]) -> Iterator[Finding]:
    moved = [seen.positions[:, -1] - trial.qpos[-7:-4] for trial, seen in resting]
    yield Finding("a box rests", _largest(*moved), 0.012, "m")
    shares = []
    for trial, seen in resting:
        forces, weights = seen.forces[-5:].mean(0), GRAVITY * trial.scene.model.body_mass[1:]
        shares += [forces[-1, 0, 2] / weights[-1] - 1, forces[:-1, 0, 2].sum() / weights[:-1].sum() - 1]
        shares += [forces[:, 1] / weights[-1]]
    yield Finding("contact forces", _largest(*shares), 0.1, "of the weight")


def _sliding(trial: Trial, seen: State) -> Iterator[Finding]:
    share = (seen.qpos[-1, -7] - trial.qpos[-7]) / (SLIDING_SPEED**2 / (2 * OBJECT_FRICTION * GRAVITY))
    yield Finding("a box slides", _largest(share - 1), 0.15, "of the distance")
    push = seen.forces[1:9, -1, 0].mean(0)
    yield Finding("friction force", _largest(push[:2] / push[2] + [OBJECT_FRICTION, 0]), 0.1, "of the load")


def _grasp(trial: Trial, seen: State, name: str = "grasp against MuJoCo") -> Iterator[Finding]:
    (wanted,) = play(Simulator([trial.scene], [0]), [trial], GRASP_FRAMES)
    frames, hands = slice(GRASP_FRAMES + 1), np.concatenate(Kinematics(trial.scene).hands) - 1
    yield Finding(name, _largest(seen.positions[frames] - wanted.positions), 0.02, "m")
    load, wanted_load = (state.forces[frames][-5:, hands, 1, 2].mean(0).sum() for state in (seen, wanted))
    yield Finding("load on the hands", _largest(load / wanted_load - 1), 0.25, "of the load")


def _partial_reset(backend: Backend, starts: Sequence[Trial], first: Sequence[State]) -> Iterator[Finding]:
    """Chosen environments repeat their first frame. The others go on as if nothing had happened."""
    chosen, ctrl = np.array([len(starts) - 1, 2]), np.concatenate([trial.ctrl for trial in starts])
    qpos, qvel = (np.array([vars(starts[env])[name] for env in chosen]) for name in ("qpos", "qvel"))
    at_once, later = on_host(backend.set_state(qpos, qvel, chosen)), on_host(backend.step(ctrl))
    errors = [at_once.diverged, later.diverged]
    for env, seen in enumerate(first):
        frame = 0 if env in chosen else -1
        errors += [at_once.positions[env] - seen.positions[frame], at_once.qvel[env] - seen.qvel[frame]]
        travel = seen.qpos[frame, :3] + seen.qvel[frame, :3] / FPS
        errors += [later.positions[env] - seen.positions[1] if env in chosen else later.qpos[env, :2] - travel[:2]]
    yield Finding("partial reset", _largest(*errors), 0.005, "m")


def recorded_grasp(opener: Opener, name: str, trial: Trial) -> Finding:
    with closing(opened(opener, [trial])) as backend:
        return next(_grasp(trial, play(backend, [trial], GRASP_FRAMES)[0], f"grasp in {name}"))


def conformance(opener: Opener) -> list[Finding]:
    starts = trials()
    with closing(opened(opener, list(starts.values()))) as backend:
        states = play(backend, list(starts.values()), FRAMES)
        played = {name: (trial, seen) for (name, trial), seen in zip(starts.items(), states, strict=True)}
        return [
            *_rotation(*played["twisted"]),
            *_step_response(*played["stepping"]),
            *_free_fall(*played["thrown"]),
            *_resting([played["on the floor"], played["on the table"]]),
            *_sliding(*played["sliding"]),
            *_partial_reset(backend, list(starts.values()), states),
            *_grasp(*played["grasping"]),
        ]
