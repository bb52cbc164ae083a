"""Domain randomisation: the physics and the delay that each environment has drawn."""

import numpy as np
import torch
from torch import Tensor

from hoirefine.errors import ConfigError
from hoirefine.learning.config import Randomisation
from hoirefine.learning.goals import Goals
from hoirefine.motion.arrays import FPS
from hoirefine.physics.variation import Variable, Variation


def refuse_variation(ranges: Randomisation, simulator: str) -> None:
    """For a back end whose physics is fixed. Delay needs nothing of it."""
    if ranges.physical:
        raise ConfigError(f"{simulator} cannot randomise {', '.join(ranges.physical)}. Use --sim mujoco or warp.")


class Conditions:
    """Making one varies the simulator's physics, so every state is set after that."""

    def __init__(
        self, ranges: Randomisation, goals: Goals, simulator: object, envs: int, rng: np.random.Generator
    ) -> None:
        senses, actuators = goals.senses, goals.ctrl.shape[1]
        if not isinstance(simulator, Variable):
            refuse_variation(ranges, type(simulator).__name__)
        elif ranges.physical:
            links = rng.uniform(*ranges.link_mass, (envs, senses.links))
            masses = np.c_[links, rng.uniform(*ranges.object_mass, (envs, senses.objects))]
            gains = rng.uniform(*ranges.gains, (2, envs, actuators))
            simulator.vary(Variation(masses, rng.uniform(*ranges.friction, envs), *gains))
        # A delay that ends within a frame shares that frame between two targets, and the servo gets their mean.
        ages = np.arange(1 + np.ceil(ranges.delay[1] * FPS))[:, None]
        self._shares = senses.tensor(np.maximum(1 - abs(ages - FPS * rng.uniform(*ranges.delay, envs)), 0)[..., None])
        self._sent = goals.ctrl.new_zeros(len(ages), envs, actuators)

    def delayed(self, targets: Tensor, fresh: Tensor) -> Tensor:
        """What the servos get in this frame. An episode that is `fresh` has no targets older than these."""
        if len(self._sent) == 1:
            return targets
        self._sent = torch.cat([targets[None], targets.where(fresh[:, None], self._sent[:-1])])
        return (self._shares * self._sent).sum(0)
