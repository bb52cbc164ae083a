"""Proximal policy optimisation, with a share of imitation for the student. Actions are in a policy's own units."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hoirefine.learning.config import PpoConfig
from hoirefine.learning.joints import UNIT
from hoirefine.learning.networks import Policy, mlp

HINTS = 4
FEWEST_MINIBATCHES, LARGEST_MINIBATCH = 4, 8192
CRITIC_RATE, RATES, RATE_STEP = 3e-4, (1e-6, 1e-3), 1.3
COARSE_NOISE = 0.2  # units; finer noise would drown in the rounding of bfloat16


def has_bfloat16(device: str) -> bool:
    """Without hardware for it, bfloat16 is a hundred times slower than float32."""
    return device != "cpu" or torch.cpu._is_avx512_bf16_supported()


class Experience(NamedTuple):
    """Rows of steps. `labels` are the teachers' actions, or the policy's own means where there are no teachers."""

    inputs: Tensor
    hints: Tensor
    means: Tensor
    actions: Tensor
    labels: Tensor
    advantages: Tensor
    returns: Tensor


def advantages(rewards: Tensor, values: Tensor, failed: Tensor, ended: Tensor, discount: float, decay: float) -> Tensor:
    """Generalised advantages (steps, envs), from `values` with one more row.

    Nothing follows a failure. An episode that only ran out of frames would have gone on, at the value that it had.
    """
    following = values[1:].where(~ended, values[:-1]).where(~failed, 0)
    found = rewards + discount * following - values[:-1]
    for step in reversed(range(len(found) - 1)):
        found[step] += discount * decay * found[step + 1] * ~ended[step]
    return found


def log_likelihood(actions: Tensor, means: Tensor, noise: float) -> Tensor:
    """Up to a constant, since the noise is fixed."""
    return -((actions - means) / noise).square().sum(-1) / 2


def surrogate_loss(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    ratio = log_ratio.clamp(max=3).exp()
    return -(ratio * advantage).minimum(ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


def value_loss(values: Tensor, returns: Tensor) -> Tensor:
    return (values - returns).square().mean()


def imitation_loss(means: Tensor, labels: Tensor) -> Tensor:
    """The mean length of the error."""
    return torch.as_tensor((means - labels).norm(dim=-1).mean())


def mixed_loss(surrogate: Tensor, imitation: Tensor, share: float) -> Tensor:
    return share * surrogate + (1 - share) * imitation


class Learner(nn.Module):
    """A policy, its critic and their optimisers. Values are mean rewards, from 0 to 1, whatever the discount."""

    def __init__(self, policy: Policy, critic_widths: Sequence[int], config: PpoConfig, device: str) -> None:
        super().__init__()
        self.policy, self.critic, self.config = policy, mlp(policy.shape.inputs + HINTS, critic_widths, 1), config
        self.to(device)
        self.noise, self.rate = config.noise / UNIT, config.learning_rate
        self._rounded = device == "cpu" and has_bfloat16(device)  # a GPU spends its time on the physics
        groups = [{"params": policy.parameters()}, {"params": self.critic.parameters()}]
        self.optimiser = torch.optim.Adam(groups, CRITIC_RATE if config.kl else config.learning_rate, fused=True)

    def value(self, inputs: Tensor, hints: Tensor) -> Tensor:
        return torch.as_tensor(0.5 + 0.2 * self.critic(torch.cat([inputs, 4 * hints.to(inputs)], -1))[..., 0].float())

    def descend(self, loss: Tensor, rate: float) -> None:
        """One step, at this learning rate for the policy."""
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        for network in (self.policy, self.critic):
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        self.optimiser.step()

    def update(self, batch: Experience, share: float | None = 1.0) -> dict[str, float]:
        """`share` is PPO's in the policy's loss, and imitation has the rest. With None, only the critic learns."""
        config, count = self.config, len(batch.inputs)
        batch = batch._replace(
            advantages=(batch.advantages - batch.advantages.mean()) / (batch.advantages.std(correction=0) + 1e-6)
        )
        rounded = self._rounded and (share is None or self.noise >= COARSE_NOISE)
        batch = batch._replace(inputs=batch.inputs.bfloat16() if rounded else batch.inputs)
        losses, drifts = list[Tensor](), list[Tensor]()
        for _ in range(config.passes):
            drifts.clear()
            order = torch.randperm(count, device=batch.inputs.device)
            for rows in torch.split(order, config.minibatch or min(-(-count // FEWEST_MINIBATCHES), LARGEST_MINIBATCH)):
                part = Experience(*(field.index_select(0, rows) for field in batch))
                with torch.autocast("cpu", torch.bfloat16, enabled=rounded):
                    loss = value_loss(self.value(part.inputs, part.hints), part.returns)
                    means = part.means if share is None else self.policy.net(part.inputs).float()
                losses.append(loss.detach())
                if share is not None:
                    now, then = (log_likelihood(part.actions, each, self.noise) for each in (means, part.means))
                    surrogate = surrogate_loss(now - then, part.advantages, config.clip)
                    loss = loss + mixed_loss(surrogate, imitation_loss(means, part.labels), share)
                    drifts.append(-log_likelihood(means.detach(), part.means, self.noise).mean())
                self.descend(loss, self.rate)
        kl = float(torch.stack(drifts).mean()) if drifts else 0.0
        if config.kl and drifts:
            self.rate = min(max(self.rate * RATE_STEP ** (1 if kl < config.kl else -1), RATES[0]), RATES[1])
        return {"value_loss": float(torch.stack(losses).mean()), "kl": kl, "learning_rate": self.rate}
