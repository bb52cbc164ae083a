"""One training run in its folder: the networks, their checks, a checkpoint, and a log for TensorBoard."""

import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from hoirefine.errors import WorkspaceError
from hoirefine.learning.attempts import ATTEMPTS, play, pushes, shaken
from hoirefine.learning.config import Randomisation
from hoirefine.learning.control import controller
from hoirefine.learning.curves import Curves
from hoirefine.learning.goals import Goals
from hoirefine.learning.ppo import Learner
from hoirefine.learning.records import Check, Progress
from hoirefine.learning.weights import load_policy
from hoirefine.physics.interface import Opener
from hoirefine.tracking.limits import Limits

CHECK_FRAMES, FEWEST_ATTEMPTS = 16_000, 6
SAMPLES_PER_CHECKED_FRAME, UPDATES_PER_CHECK, SAVE_SECONDS = 8, 40, 30
AVERAGING = 0.1  # at each update; a mean of recent weights is steadier than the last


@dataclass(frozen=True)
class Machine:
    """`envs` is the number of environments that suits it."""

    open: Opener
    device: str
    threads: int
    envs: int


def _attempts(frames: int) -> int:
    return min(max(CHECK_FRAMES // frames, FEWEST_ATTEMPTS), ATTEMPTS)


@dataclass(frozen=True)
class Storage:
    """`write` stores a checkpoint. `earlier` is the file of weights that this run last gave, if any."""

    folder: Path
    write: Callable[[bytes], None]
    checkpoint: Path | None = None
    earlier: Path | None = None


class Run:
    """It resumes from its checkpoint, or else from its last weights. `best` did best in a check, and is on the CPU."""

    def __init__(self, storage: Storage, learner: Learner) -> None:
        self.learner, self._write = learner, storage.write
        self.averaged, self.best = deepcopy(learner.policy), deepcopy(learner.policy).cpu()
        self._networks = torch.nn.ModuleDict({"learner": learner, "averaged": self.averaged, "best": self.best})
        self.progress = self._restore(storage.checkpoint) if storage.checkpoint else self._begin(storage.earlier)
        self._curves = Curves(storage.folder, self.progress.samples + 1 if self.progress.checks else 0)
        self._rewards: list[float] = []
        self._clock = self._saved = time.monotonic()

    def _begin(self, earlier: Path | None) -> Progress:
        if not earlier:
            return Progress()
        policy, card = load_policy(earlier)
        for network in (self.learner.policy, self.averaged, self.best):
            network.load_state_dict(policy.state_dict())
        self.learner.rate = card.progress.learning_rate
        return card.progress

    def _restore(self, path: Path) -> Progress:
        optimiser = self.learner.optimiser
        try:
            with safe_open(path, "torch") as file:
                progress = msgspec.json.decode(file.metadata()["progress"], type=Progress)
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            self._networks.load_state_dict({name: tensors.pop(name) for name in self._networks.state_dict()})
        except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise WorkspaceError(f"{path} is damaged. Delete it, and run the same command again.") from error
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for name, tensor in tensors.items():
            _, index, moment = name.split(".")
            moments.setdefault(int(index), {})[moment] = tensor
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        self.learner.rate = progress.learning_rate
        return progress

    def _tick(self) -> None:
        self.progress.seconds += (now := time.monotonic()) - self._clock
        self._clock = now

    def save(self) -> None:
        self._tick()
        self.progress.learning_rate, state = self.learner.rate, self.learner.optimiser.state_dict()["state"]
        moments = {f"adam.{index}.{name}": tensor for index, own in state.items() for name, tensor in own.items()}
        metadata = {"progress": msgspec.json.encode(self.progress).decode()}
        self._write(save(self._networks.state_dict() | moments, metadata))
        self._curves.save()
        self._saved = self._clock

    def next_page(self, pages: int) -> int:
        self.progress.turns += 1
        return (self.progress.turns - 1) % pages

    def record(self, samples: int, figures: dict[str, float]) -> None:
        """After each update."""
        self._tick()
        self.progress.samples, self.progress.updates = self.progress.samples + samples, self.progress.updates + 1
        self._rewards.append(figures["reward"])
        with torch.no_grad():
            for mean, now in zip(self.averaged.parameters(), self.learner.policy.parameters(), strict=True):
                mean.lerp_(now, AVERAGING)
        self.averaged.normalise.load_state_dict(self.learner.policy.normalise.state_dict())
        self._curves.add(self.progress.samples, {f"training/{name}": value for name, value in figures.items()})
        if self._clock > self._saved + SAVE_SECONDS:
            self.save()

    def check_is_due(self, sample: Sequence[Goals], batch: int) -> bool:
        """By samples and not by the clock, so that a run of so many samples can be repeated."""
        since = self.progress.samples - (self.progress.checks[-1].samples if self.progress.checks else 0)
        frames = sum(map(len, sample))
        return since >= max(SAMPLES_PER_CHECKED_FRAME * frames * _attempts(frames), UPDATES_PER_CHECK * batch)

    def check(
        self, sample: Sequence[Goals], limits: Limits, ranges: Randomisation, seed: int, threads: int, *, shake: bool
    ) -> None:
        """Unless nothing has changed since the last. With `shake`, a third of the attempts have noisy targets."""
        if self.progress.checks and self.progress.checks[-1].samples == self.progress.samples:
            return
        policy, frames, progress = deepcopy(self.averaged).cpu().eval(), sum(map(len, sample)), self.progress
        pushed, started = pushes(seed, _attempts(frames), "check"), time.monotonic()
        calm, played = len(pushed) - shake * (len(pushed) // 3), []
        for goals in sample:
            control = controller(goals, policy)
            played.append(play(goals, control, pushed[:calm], limits, threads, ranges))
            if shake:
                played.append(play(goals, shaken(control, seed), pushed[calm:], limits, threads, ranges))
        success = float(np.concatenate([each.complete.ravel() for each in played]).mean())
        duration = sum(int(each.lasted.sum()) for each in played) / frames / len(pushed)
        self._tick()
        progress.check_seconds = self._clock - started
        reward, self._rewards = fmean(self._rewards) if self._rewards else None, []
        progress.checks.append(check := Check(progress.samples, progress.seconds, reward, success, duration))
        if progress.best is check:
            self.best.load_state_dict(policy.state_dict())
        self._curves.add(progress.samples, {"check/success": success, "check/duration": duration})
        self.save()
