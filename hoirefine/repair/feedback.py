"""Linear feedback that keeps the simulator near a finished plan: the planner's own model, solved about that plan."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.guide import Feedback
from hoirefine.motion.rollout import WORLD, Rollout
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.linear import F32, Lineariser
from hoirefine.physics.trace import trace
from hoirefine.repair import riccati
from hoirefine.repair.contact_costs import FIRST_OBJECT
from hoirefine.repair.goal import Goal, Presses
from hoirefine.repair.objective import Objective
from hoirefine.repair.quadratic import quadratic
from hoirefine.repair.tracks import smooth
from hoirefine.tracking.required import HANDS

RANK = 32
SPEED_PER_OFFSET = 8.0  # per second: how errors of velocity compare with errors of pose
WINDOW, BEYOND = 300, 45  # frames
WINDOWS_HELD = 2


@dataclass(frozen=True)
class Style:
    """Factors on the planner's weights. A `grip` above 0 shifts the controls towards so many times its usual force."""

    place: float = 1.0
    object_place: float = 1.0
    speed: float = 1.0
    damping: float = 10.0
    grip: float = 0.0

    @staticmethod
    def drawn(rng: np.random.Generator) -> "Style":
        ranges = np.log([(0.03, 1.5), (0.02, 1), (0.7, 4), (2, 200), (2, 5)]).T
        style = Style(*np.exp(rng.uniform(*ranges)).tolist())
        return style if rng.random() < 0.5 else replace(style, grip=0.0)


class _Steadying(Objective):
    def __init__(self, kinematics: Kinematics, goal: Goal, ctrl: Array, style: Style) -> None:
        super().__init__(kinematics, goal)
        self.base, self.style = ctrl, style
        self.placing *= np.where(self.is_object, style.object_place, style.place)
        self.turning[:, np.isin(self.turned, kinematics.scene.objects)] *= style.object_place
        self.moving *= style.speed
        self.contacts.usual_forces[FIRST_OBJECT:] *= style.grip or 1

    def balancing(self, frames: int) -> Array:
        return super().balancing(frames) * self.style.place


def _as_played(kinematics: Kinematics, rollout: Rollout, frames: slice) -> Goal:
    """The goal that this rollout meets exactly."""
    body, contacts, measures = kinematics.scene.body, rollout.contacts, rollout.measures
    grounded = np.zeros((len(rollout.frames), len(body.links) + len(kinematics.scene.objects)), bool)
    floor = contacts.solids[:, 0] == WORLD
    grounded[contacts.state[floor], contacts.solids[floor, 1]] = True
    stance = np.stack([grounded[frames, body.subtree(foot)].any(1) for foot in body.feet], axis=1)
    shape, holding = (len(stance), kinematics.model.nbody), measures.touching[frames, HANDS]
    pads = np.zeros((*shape, 3))
    presses = Presses(np.zeros(shape, int), pads, pads, pads, np.zeros((*shape, 6)))
    leaning = np.zeros((len(stance), len(body.links), holding.shape[-1]), bool)
    return Goal(rollout.trajectory.qpos[frames], stance, holding, measures.required[frames, HANDS], leaning, presses)


class _Window:
    """Some frames of a plan, replayed once for every style."""

    def __init__(self, kinematics: Kinematics, rollout: Rollout, start: int, stop: int) -> None:
        plan, frames = rollout.trajectory, slice(start, stop)
        self.kinematics, self.goal = kinematics, _as_played(kinematics, rollout, frames)
        self.ctrl = ctrl = np.vstack([plan.ctrl, plan.ctrl[-1:]])[frames]
        self.played = trace(kinematics, np.r_[plan.qpos[start], plan.qvel[start]], len(ctrl), lambda at, _: ctrl[at])

    def solved(self, style: Style) -> tuple[Array, Array]:
        """Shifts of the controls (frames, nu) and gains (frames, nu, 2 nv); zero where the model cannot be solved."""
        kinematics, model, ctrl = self.kinematics, self.kinematics.model, self.ctrl
        if played := self.played:
            objective = _Steadying(kinematics, self.goal, ctrl, style)
            errors = objective.errors(played, 0)
            # The plan is itself the goal, so only its contact forces are left to improve.
            met = {name: 0 * getattr(errors, name) for name in ("accelerations", "joint_speeds", "velocities")}
            modes = errors.contacts.modes()
            linear = Lineariser(kinematics)(played, modes._replace(released=np.zeros_like(modes.released)))
            costs = quadratic(objective, played.poses, 0, replace(errors, **met), linear)
            for factor in (1, 30, 1000):
                if solved := riccati.solve(linear, costs, factor * style.damping * objective.steering**2):
                    return smooth(solved[0], 2) * (style.grip > 0), solved[1]
        return 0 * ctrl, np.zeros((len(ctrl), model.nu, 2 * model.nv), F32)


def _factors(gains: Array) -> tuple[Array, Array]:
    scale = np.repeat(np.array([1, SPEED_PER_OFFSET], F32), gains.shape[-1] // 2)
    weighted = gains * scale
    actions = np.linalg.eigh(weighted @ weighted.mT)[1][..., -RANK:]
    largest = np.finfo(np.float16).max
    return actions.astype(np.float16), (actions.mT @ gains).clip(-largest, largest).astype(np.float16)


class Steadier:
    """Feedback for the first two or more states of a rollout. Windows keep the memory bounded."""

    def __init__(self, kinematics: Kinematics, rollout: Rollout, frames: int) -> None:
        self._frames, self._window = frames, lru_cache(WINDOWS_HELD)(partial(_Window, kinematics, rollout))

    def feedback(self, style: Style) -> tuple[Array, Feedback]:
        """With the shifts of the controls."""
        windows = []
        for start in range(0, self._frames, WINDOW):
            first = min(start, self._frames - 2)
            solved = self._window(first, min(start + WINDOW + BEYOND, self._frames)).solved(style)
            shifts, gains = (rows[start - first :][:WINDOW] for rows in solved)
            windows.append((shifts, *_factors(gains)))
        shifts, *factors = map(np.concatenate, zip(*windows, strict=True))
        return shifts, Feedback(*factors)
