"""Play a noisy policy for a few steps in every environment."""

import time
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from hoirefine.learning.control import Controller
from hoirefine.learning.environment import Environment
from hoirefine.learning.ppo import Experience, Learner, advantages
from hoirefine.learning.senses import Sensed

FITTING = 0.2  # the most of the time left that the normaliser may take
Observe = Callable[[Sensed, Tensor], Tensor]


class Coaching(NamedTuple):
    """Teachers label every step, and drive this share of the environments."""

    teachers: Controller
    driving: float


@torch.inference_mode()
def collect(
    environment: Environment,
    observe: Observe,
    learner: Learner,
    deadline: float = float("inf"),
    coaching: Coaching | None = None,
) -> tuple[Experience, dict[str, float]]:
    """A horizon of steps, or fewer if `time.monotonic()` passes the deadline. Inputs are normalised."""
    policy, config, steps = learner.policy, learner.config, []
    for _ in range(config.horizon):
        now, frames, hints = environment.now, environment.frames, environment.hints()
        inputs, base = policy.normalise(observe(now, frames)), environment.goals.base(now, frames)
        labels = means = chosen = policy.net(inputs)
        if coaching:
            labels = (coaching.teachers(now, frames) - base) / policy.units
            # The golden ratio spreads the driven environments evenly over the scenes.
            driven = torch.arange(len(frames), device=frames.device) * 0.618034 % 1 < coaching.driving
            chosen = labels.where(driven[:, None], means)
        actions = chosen + learner.noise * environment.wander(config.noise_memory)
        outcome = environment.step(base + actions * policy.units)
        state = torch.cat([now.qpos, now.qvel], 1)
        steps.append((inputs, hints, means, actions, labels, frames, state, *outcome))
        if time.monotonic() > deadline:
            break
    *played, frames, states, rewards, failed, ended = map(torch.stack, zip(*steps, strict=True))
    last = learner.value(policy.normalise(observe(environment.now, environment.frames)), environment.hints())
    scaled, values = (1 - config.discount) * rewards, torch.cat([learner.value(*played[:2]), last[None]])
    gains = advantages(scaled, values, failed, ended, config.discount, config.gae_lambda)
    returns = gains + values[:-1]
    environment.starts.review(*(rows.flatten(0, 1) for rows in (frames, states, returns, failed)))
    figures = {"reward": float(rewards.mean()), "failures": float(failed.float().mean())}
    return Experience(*(rows.flatten(0, 1) for rows in (*played, gains, returns))), figures


def fit_normaliser(
    environment: Environment,
    observe: Observe,
    learner: Learner,
    deadline: float = float("inf"),
    coaching: Coaching | None = None,
) -> None:
    """From a horizon of play that follows one more, by which errors have grown to their usual size."""
    seen, deadline = [], time.monotonic() + FITTING * (deadline - time.monotonic())

    def watching(now: Sensed, frames: Tensor) -> Tensor:
        seen.append(observe(now, frames))
        return seen[-1]

    for _ in range(2):
        seen.clear()
        collect(environment, watching, learner, deadline, coaching)
    learner.policy.normalise.fit(torch.cat(seen))
