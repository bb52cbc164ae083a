"""Whole attempts at clips, always in CPU MuJoCo, whichever back end trained the controller."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hoirefine.learning.conditions import Conditions
from hoirefine.learning.config import TRUE_SCENE, Randomisation
from hoirefine.learning.control import Controller
from hoirefine.learning.goals import Goals
from hoirefine.learning.senses import Sensed
from hoirefine.motion.arrays import Array
from hoirefine.motion.rollout import Trajectory
from hoirefine.physics.simulator import Simulator
from hoirefine.tracking.iet import iet_step
from hoirefine.tracking.limits import Limits

ATTEMPTS, PUSH = 32, 0.05  # the protocol: attempts at a clip, and m/s of noise on the root's horizontal velocity
SHAKE = 0.004  # radians


@dataclass(frozen=True, eq=False)
class Played:
    """`lasted` (courses, attempts) counts the frames before a rule was broken.

    `errors` (courses, attempts, 2) are E_h and E_o over those frames. States have the frames first.
    """

    goals: Goals
    lasted: Array
    errors: Array
    qpos: Array
    qvel: Array
    ctrl: Array

    @property
    def complete(self) -> Array:
        return np.asarray(self.lasted == np.array([[course.capture.frames] for course in self.goals.courses]))

    def trajectories(self, course: int, maker: str) -> Iterator[Trajectory]:
        """Each includes the frame that broke a rule."""
        guide = self.goals.courses[course].guide
        for env, lasted in enumerate(self.lasted[course], course * self.lasted.shape[1]):
            states = min(lasted + 1, len(guide.qpos))
            rows = self.qpos[:states, env], self.qvel[:states, env], self.ctrl[: states - 1, env]
            yield Trajectory(0, maker, guide.body, guide.scene_xml, *map(np.ascontiguousarray, rows))


def pushes(seed: int, attempts: int, purpose: str = "evaluation") -> Array:
    """Each purpose has draws of its own, so that no choice is made on the attempts that are reported."""
    return np.random.default_rng([seed, *purpose.encode()]).normal(0, PUSH, (attempts, 2))


def shaken(controller: Controller, seed: int) -> Controller:
    """With a little noise on the targets, which shows how much margin a controller has."""
    generator = torch.Generator().manual_seed(seed)

    def control(now: Sensed, frames: Tensor) -> Tensor:
        targets = controller(now, frames)
        return targets + SHAKE * torch.randn(targets.shape, generator=generator)

    return control


@torch.inference_mode()
def play(
    goals: Goals,
    controller: Controller,
    pushed: Array,
    limits: Limits,
    threads: int = 1,
    ranges: Randomisation = TRUE_SCENE,
) -> Played:
    """One attempt at each course for each row of `pushed`, from frame 0 with that added to the root's velocity.

    The pushes also seed what is drawn from `ranges`, so that the same attempts meet the same conditions.
    """
    attempts, guides = len(pushed), [course.guide for course in goals.courses]
    simulator = Simulator(goals.scenes, np.repeat(goals.scene_of_course, attempts).tolist(), threads, touches=True)
    qpos, qvel = (np.repeat(rows, attempts, 0) for rows in ([g.qpos[0] for g in guides], [g.qvel[0] for g in guides]))
    qvel[:, :2] += np.tile(pushed, (len(guides), 1))
    conditions = Conditions(ranges, goals, simulator, len(qpos), np.random.default_rng([*pushed.tobytes()]))
    state, frames = simulator.set_state(qpos, qvel), goals.starts.repeat_interleave(attempts)
    lost = torch.zeros_like(goals.required[frames], dtype=torch.long)
    active, lasted, rows = np.ones(len(qpos), bool), np.zeros(len(qpos), int), list[tuple[Array, Array, Array]]()
    errors = np.zeros((len(qpos), 2))
    while active.any():
        now = goals.sense(state, frames)
        # The judge counts a touch that bears no force, and so must a success.
        touching = goals.senses.in_groups(torch.as_tensor(simulator.touches()[:, : goals.senses.links, 1:]))
        lost, broken = iet_step(lost, tracked := goals.tracking(now, frames)._replace(touching=touching), limits)
        active &= ~(broken.any(1).numpy() | state.diverged)
        lasted += active
        errors[active] += torch.stack([tracked.body_error, tracked.object_error.mean(1)], 1).numpy()[active]
        active &= (frames < goals.last[frames]).numpy()
        targets = torch.zeros(len(active), goals.ctrl.shape[1], dtype=torch.float64)
        if len(going := torch.as_tensor(np.flatnonzero(active))):
            targets[going] = controller(now.at(going), frames[going]).double()
        ctrl = conditions.delayed(targets, torch.full((len(active),), not rows)).numpy()
        rows.append((state.qpos, state.qvel, ctrl))
        state, frames = simulator.step(ctrl, active), goals.ahead(frames, 1)
    means = (errors / np.maximum(lasted, 1)[:, None]).reshape(-1, attempts, 2)
    return Played(goals, lasted.reshape(-1, attempts), means, *map(np.array, zip(*rows, strict=True)))
