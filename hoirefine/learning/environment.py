"""Episodes on any back end: start, step, reward and end."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hoirefine.learning.conditions import Conditions
from hoirefine.learning.config import TRUE_SCENE, EpisodeConfig, Randomisation, RewardWeights
from hoirefine.learning.goals import Goals
from hoirefine.learning.rewards import costs, reward
from hoirefine.learning.senses import Sensed
from hoirefine.learning.starts import Starts
from hoirefine.physics.interface import Opener, State
from hoirefine.tracking.iet import IET_RULES, Rule, iet_step
from hoirefine.tracking.limits import Limits

# Without IET, an episode still ends by the usual rules of motion imitation.
BODY_RULES = [IET_RULES.index(rule) for rule in (Rule.FALL, Rule.BODY_DISTANCE)]
EPISODES_PER_DRAW = 4  # of the longest; then all environments draw new conditions, and start anew


class Outcome(NamedTuple):
    """An episode that `ended` and has not `failed` ran out of frames."""

    reward: Tensor
    failed: Tensor
    ended: Tensor


class Environment:
    """`now` and `frames` are each environment's state and its row of the goals. An episode that ends starts anew."""

    def __init__(
        self,
        goals: Goals,
        config: EpisodeConfig,
        weights: RewardWeights,
        limits: Limits,
        envs: int,
        opener: Opener,
        threads: int,
        ranges: Randomisation = TRUE_SCENE,
    ) -> None:
        self.goals, self.config, self.weights, self.limits = goals, config, weights, limits
        self.starts = Starts(goals, config)
        sizes = self.starts.frames_of_scene.cpu().numpy()
        spare = np.round(np.cumsum(sizes) / sizes.sum() * max(envs - len(sizes), 0)).astype(int)
        scenes = np.repeat(np.arange(len(sizes)), 1 + np.diff(spare, prepend=0))
        self.simulator, self._scenes = opener(goals.scenes, scenes.tolist(), threads), goals.senses.tensor(scenes)
        self.frames = torch.zeros_like(self._scenes)
        self.lost = torch.zeros_like(goals.required[self.frames], dtype=torch.long)
        self._ranges, self._rng = ranges, np.random.default_rng(int(torch.randint(2**31, ())) if ranges else 0)
        self._draw()
        self._noise: Tensor = torch.randn_like(goals.ctrl[self.frames])

    def _draw(self) -> None:
        envs = len(self.frames)
        self._conditions, self._steps = Conditions(self._ranges, self.goals, self.simulator, envs, self._rng), 0
        self.now = self._restart(torch.arange(envs, device=self.goals.device))
        self._age = torch.randint_like(self.frames, self.config.frames)  # so that they do not all end together
        self._fresh = torch.ones_like(self.frames, dtype=torch.bool)

    def _restart(self, envs: Tensor) -> Sensed:
        """Gives the new states of these environments."""
        frames, states = self.starts.draw(self._scenes[envs])
        self.frames, self.lost[envs] = self.frames.index_put((envs,), frames), 0
        qpos, qvel = states.tensor_split([self.goals.guide.qpos.shape[1]], 1)
        state, rows = self.simulator.set_state(qpos, qvel, envs), envs.numpy() if envs.is_cpu else envs
        return self.goals.sense(State(*(field[rows] for field in vars(state).values())), frames)

    def hints(self) -> Tensor:
        """What only the critic is told: how near each group is to losing its contact, and the clip to its end."""
        left = (self.goals.last[self.frames] - self.frames)[:, None]
        return torch.cat([self.lost.amax(-1) / (1 + self.limits.lost_contact_frames), torch.exp(-left / 15)], 1)

    def wander(self, memory: float) -> Tensor:
        """Noise (envs, nu) of unit variance, whose correlation from one call to the next is `memory`."""
        self._noise = memory * self._noise + math.sqrt(1 - memory**2) * torch.randn_like(self._noise)
        return self._noise

    def step(self, targets: Tensor) -> Outcome:
        goals, before, state = self.goals, self.now, self.simulator.step(self._conditions.delayed(targets, self._fresh))
        self.frames, self._age, self._steps = self.frames + 1, self._age + 1, self._steps + 1
        self.now = now = goals.sense(state, self.frames)
        self.lost, broken = iet_step(self.lost, goals.tracking(now, self.frames), self.limits)
        failed = (broken if self.config.iet else broken[:, BODY_RULES]).any(1) | goals.senses.tensor(state.diverged)
        ended = failed | (self.frames == goals.last[self.frames]) | (self._age >= self.config.frames)
        earned = reward(costs(goals, self.frames, now, before), self.weights).where(~failed, 0)
        if self._ranges and self._steps >= EPISODES_PER_DRAW * self.config.frames:
            self._draw()
            return Outcome(earned, failed, self._fresh)
        self._age, self._fresh = self._age.where(~ended, 0), ended
        if len(envs := ended.nonzero()[:, 0]):
            self.now = Sensed(*(old.index_put((envs,), new) for old, new in zip(now, self._restart(envs), strict=True)))
        return Outcome(earned, failed, ended)
