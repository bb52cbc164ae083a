"""What is recorded of a network and its training. Reading it does not import torch."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from safetensors import SafetensorError, safe_open

from hoirefine.errors import ConfigError
from hoirefine.learning.config import TRUE_SCENE, Randomisation
from hoirefine.motion.body import BodyText

VERSION = 1  # of the observation and the networks, without which weights mean nothing
Hands = Literal["reduced", "full"]
KEY = "hoirefine"

CRITIC_FIRST = 4  # updates before the policy learns by PPO
PASSING, PATIENCE = 0.97, 8  # the share of a check's attempts that succeed; checks without a new best


class Check(Struct, frozen=True):
    """Whole attempts at a sample of the training clips. `duration` is the share of their frames that they last."""

    samples: int
    seconds: float
    reward: float | None
    success: float
    duration: float

    @property
    def score(self) -> float:
        return self.duration + self.success / 4


class Progress(Struct):
    samples: int = 0
    seconds: float = 0.0
    updates: int = 0
    turns: int = 0
    learning_rate: float = 0.0
    check_seconds: float = 0.0
    checks: list[Check] = []

    @property
    def best(self) -> Check:
        return max(self.checks, key=lambda check: check.score)

    @property
    def passed(self) -> bool:
        return bool(self.checks) and self.best.success >= PASSING

    @property
    def idle(self) -> bool:
        """It needs training, and its policy has had none."""
        return self.updates <= CRITIC_FIRST and not self.passed

    def finished(self, samples: int, *, patient: bool) -> bool:
        """After so many samples, unless that is 0. Else when it passes or, unless `patient`, no longer improves."""
        if samples or not self.checks:
            return 0 < samples <= self.samples
        return self.passed or not (patient or self.best in self.checks[-PATIENCE:])


class Shape(Struct, frozen=True):
    """All that is needed to build a policy again. `units` has the radians of one unit of output, by actuator.

    A network that `sees_spin` is from before symmetric objects were told apart.
    """

    network: Literal["mlp", "transformer"]
    widths: tuple[int, ...]
    ahead: tuple[int, ...]
    state: dict[str, int]
    goal: dict[str, int]
    units: dict[str, float]
    sees_spin: bool = True

    @property
    def inputs(self) -> int:
        return sum(self.state.values()) + len(self.ahead) * sum(self.goal.values())


class Card(Struct, frozen=True):
    """What a file of weights says of itself. It trained on `clips`, of `subjects`, each as source/name.

    A `robot` is there in full, so that the file needs no workspace.
    """

    version: int
    role: Literal["teacher", "student"]
    body: str
    hands: Hands
    shape: Shape
    clips: list[str]
    subjects: list[str]
    progress: Progress
    held_out: list[str] = []
    robot: BodyText | None = None
    randomised: Randomisation = TRUE_SCENE


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, "numpy") as file:
            card = msgspec.json.decode((file.metadata() or {})[KEY], type=Card)
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise ConfigError(f"{path} cannot be read as one of hoirefine's networks: {error}") from error
    if card.version > VERSION:
        raise ConfigError(f"{path} is from a newer hoirefine. Upgrade to use it.")
    return card
