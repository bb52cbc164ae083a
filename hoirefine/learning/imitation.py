"""Fit a policy to its teachers' actions, on all the recent states that they labelled."""

import torch
from torch import Tensor

from hoirefine.learning.networks import Policy
from hoirefine.learning.ppo import has_bfloat16, imitation_loss

STEPS_HELD = 3000  # of every environment, up to MOST_HELD
MOST_HELD = 400_000
REUSE, FEWEST_STEPS, LARGEST_BATCH = 4, 16, 4096  # draws for each new sample; steps in which they are drawn
RATE, WARM_UP = 1e-3, 50


class Imitator:
    def __init__(self, policy: Policy, envs: int, device: str) -> None:
        self.policy, self.device, self.held, self.steps = policy, torch.device(device).type, 0, 0
        size = min(STEPS_HELD * envs, MOST_HELD)
        self._inputs = torch.empty(size, policy.shape.inputs, dtype=torch.float16, device=device)
        self._labels = torch.empty(size, len(policy.units), device=device)
        self.fast = has_bfloat16(self.device)
        self.optimiser = torch.optim.Adam(policy.parameters(), RATE, (0.9, 0.99), fused=True)

    def _remember(self, inputs: Tensor, labels: Tensor) -> None:
        rows = torch.arange(self.held, self.held + len(inputs), device=inputs.device) % len(self._inputs)
        self._inputs[rows], self._labels[rows] = inputs.half(), labels
        self.held += len(inputs)

    def fit(self, inputs: Tensor, labels: Tensor, pace: float) -> float:
        """Add new samples, and learn at `pace` times the full rate. Gives the mean loss."""
        self._remember(inputs, labels)
        draws, losses = REUSE * len(inputs), []
        batch = min(-(-draws // FEWEST_STEPS), LARGEST_BATCH)
        for _ in range(draws // batch):
            self.steps += 1
            rows = torch.randint(min(self.held, len(self._inputs)), (batch,), device=self._labels.device)
            with torch.autocast(self.device, torch.bfloat16, enabled=self.fast):
                means = self.policy.net(self._inputs[rows].float())
            loss = imitation_loss(means.float(), self._labels[rows])
            self.policy.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            self.optimiser.param_groups[0]["lr"] = RATE * pace * min(self.steps / WARM_UP, 1)
            self.optimiser.step()
            losses.append(loss.detach())
        return float(torch.stack(losses).mean())
