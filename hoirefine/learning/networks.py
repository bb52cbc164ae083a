"""The networks. A policy maps a raw observation to what is added to the base targets."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from hoirefine.learning.records import Shape

LEAST_SPREAD, MOST_DEVIATIONS = 0.01, 8.0
LAYERS, HEADS, WIDTH, FEED_FORWARD = 3, 4, 256, 512


def mlp(inputs: int, widths: Sequence[int], outputs: int) -> nn.Sequential:
    """Its output starts at zero."""
    layers = [module for pair in pairwise([inputs, *widths]) for module in (nn.Linear(*pair), nn.ELU())]
    return nn.Sequential(*layers, _zeroed(nn.Linear(widths[-1], outputs)))


def _zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Normaliser(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))

    def fit(self, observations: Tensor) -> None:
        """Once, before any update: statistics that moved would change a policy behind PPO's back."""
        self.mean.copy_(observations.mean(0))
        self.spread.copy_(observations.std(0, correction=0) + LEAST_SPREAD)

    def forward(self, observations: Tensor) -> Tensor:
        return ((observations - self.mean) / self.spread).clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS)


class Transformer(nn.Module):
    """A token for each goal, which also holds the state. The nearest goal's token gives the output."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.state, self.goal = (nn.Linear(sum(part.values()), WIDTH) for part in (shape.state, shape.goal))
        self.places = nn.Parameter(0.1 * torch.randn(len(shape.ahead), WIDTH))
        layer = nn.TransformerEncoderLayer(WIDTH, HEADS, FEED_FORWARD, 0.0, "gelu", batch_first=True, norm_first=True)
        self.encoder = nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
        self.output = _zeroed(nn.Linear(WIDTH, len(shape.units)))

    def forward(self, inputs: Tensor) -> Tensor:
        state, goals = inputs[:, : self.state.in_features], inputs[:, self.state.in_features :]
        tokens = self.state(state)[:, None] + self.goal(torch.unflatten(goals, 1, (len(self.places), -1))) + self.places
        return torch.as_tensor(self.output(self.encoder(tokens)[:, 0]))


class Policy(nn.Module):
    units: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.normalise = shape, Normaliser(shape.inputs)
        self.net = mlp(shape.inputs, shape.widths, len(shape.units)) if shape.network == "mlp" else Transformer(shape)
        self.register_buffer("units", torch.tensor(list(shape.units.values())), persistent=False)

    def forward(self, observations: Tensor) -> Tensor:
        """In radians, (envs, nu)."""
        return torch.as_tensor(self.net(self.normalise(observations)) * self.units)
