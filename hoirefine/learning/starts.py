"""Where episodes begin: which frame, and from the reference, the guide or physical state initialisation (PSI)."""

import numpy as np
import torch
from torch import Tensor

from hoirefine.learning.config import EpisodeConfig
from hoirefine.learning.goals import Goals
from hoirefine.physics.kinematics import Kinematics

SLOTS = 4
FROM_BUFFER, FROM_REFERENCE = 0.7, 0.03
ADMITTED = 0.8  # of the median return
RUN_UP = range(8, 48)  # frames before a failure
FORGETTING = 0.95  # of the failures, at each batch


class StateBuffer:
    """The latest few states from high-return rollouts at each frame, first in and first out."""

    def __init__(self, frames: int, width: int, device: str) -> None:
        self.states = torch.zeros(frames, SLOTS, width, device=device)
        self.added = torch.zeros(frames, dtype=torch.long, device=device)

    def offer(self, frames: Tensor, states: Tensor, returns: Tensor) -> None:
        """Each frame takes the last of its states whose discounted return is high."""
        rows = torch.arange(len(frames), device=frames.device).where(returns >= ADMITTED * returns.median(), -1)
        chosen = torch.full_like(self.added, -1).scatter_reduce(0, frames, rows, "amax")
        (given,) = (chosen >= 0).nonzero(as_tuple=True)
        self.states[given, self.added[given] % SLOTS] = states[chosen[given]]
        self.added[given] += 1

    def draw(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """A state for each frame, and whether it has any."""
        held = self.added[frames].clamp(max=SLOTS)
        return self.states[frames, (torch.rand(len(frames), device=frames.device) * held).long()], held > 0


class Starts:
    """The courses of each scene lie together. A state is qpos, then qvel."""

    def __init__(self, goals: Goals, config: EpisodeConfig) -> None:
        self.goals, self.config, guides = goals, config, [course.guide for course in goals.courses]
        kinematics, tensor = Kinematics(goals.scenes[0]), goals.senses.tensor
        origins = [course.origin or course.guide for course in goals.courses]
        self._guide = tensor(np.vstack([np.c_[origin.qpos, origin.qvel] for origin in origins]))
        self._reference = tensor(np.vstack([np.c_[g.reference, kinematics.velocities(g.reference)] for g in guides]))
        self.buffer = StateBuffer(len(goals), self._guide.shape[1], goals.device)
        self._scene = tensor(goals.scene_of_course)[goals.course]
        self.frames_of_scene = self._scene.bincount()
        self._weights = tensor([course.weight for course in goals.courses])[goals.course]
        self._open = (torch.arange(len(goals), device=goals.device) < goals.last).float()
        self._failures = torch.zeros_like(self._open)
        self._weigh()

    def _shares(self, weights: Tensor) -> Tensor:
        weights = weights * self._weights
        totals = weights.new_zeros(len(self.goals.scenes)).index_add(0, self._scene, weights)
        return weights / totals[self._scene].clamp(min=1e-9)

    def _weigh(self) -> None:
        config, first = self.config, torch.zeros_like(self._open).index_fill(0, self.goals.starts, 1)
        aimed = config.before_failures * self._shares(self._failures + 1e-4 * self._open)
        later = aimed + (1 - config.before_failures) * self._shares(self._open)
        weights = config.from_start * self._shares(first) + (1 - config.from_start) * later
        self._cumulative = weights.double().cumsum(0)

    def review(self, frames: Tensor, states: Tensor, returns: Tensor, failed: Tensor) -> None:
        """Take note of a batch of steps."""
        if self.config.psi:
            self.buffer.offer(frames, states, returns)
        ends, goals = frames[failed, None], self.goals
        before = (ends - goals.senses.tensor(list(RUN_UP))).maximum(goals.starts[goals.course[ends]])
        self._failures = FORGETTING * self._failures + before.flatten().bincount(minlength=len(goals))
        self._weigh()

    def draw(self, scenes: Tensor) -> tuple[Tensor, Tensor]:
        """A frame and a state for each of these scenes."""
        chance, ends = torch.rand(2, len(scenes), device=scenes.device), self.frames_of_scene.cumsum(0)[scenes]
        frames = torch.searchsorted(self._cumulative, scenes + chance[0].double())
        frames = frames.clamp(ends - self.frames_of_scene[scenes], ends - 1)
        frames = frames.minimum(self.goals.last[frames] - 1)
        buffered, held = self.buffer.draw(frames)
        held &= (chance[1] < FROM_BUFFER) & (frames != self.goals.starts[self.goals.course[frames]])
        states = self._guide[frames].where(chance[1, :, None] < 1 - FROM_REFERENCE, self._reference[frames])
        states = buffered.where(held[:, None], states)
        states[:, self.goals.guide.qpos.shape[1] :][:, :2] += self.config.push * torch.randn_like(states[:, :2])
        return frames, states
