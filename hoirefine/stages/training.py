"""What the training of teachers and of the student share: the machine, the folder of a run, and the time."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from msgspec import Struct

from hoirefine.errors import ClipError, ConfigError
from hoirefine.learning.conditions import refuse_variation
from hoirefine.learning.config import Randomisation
from hoirefine.learning.records import VERSION, Card, Hands, Progress
from hoirefine.learning.run import Machine, Run, Storage
from hoirefine.learning.weights import encode
from hoirefine.motion.body import Body
from hoirefine.physics import backends
from hoirefine.physics.isaac.plan import require_human
from hoirefine.stages.batch import Batch
from hoirefine.stages.grouping import subject_of
from hoirefine.stages.pupils import recording_of
from hoirefine.store.checkpoints import Checkpoints
from hoirefine.store.locks import locked
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace

ENVS_ON_A_CPU, ENVS_ON_A_GPU = 64, 4096
LOCK_SECONDS = 100  # a dead node's lock on NFS lasts 90


class Trained(Struct, frozen=True):
    """The latest state of a run."""

    weights: str
    progress: Progress

    @property
    def files(self) -> list[str]:
        return [self.weights]


@dataclass(frozen=True)
class Site:
    """Where training runs. A job opens its own back end, since on a cluster only its node knows what is there."""

    sim: str
    isaac_python: Path | None
    gpus: int

    def require(self, body: Body, ranges: Randomisation) -> None:
        """Before any work."""
        if self.sim == "isaacgym":
            require_human(body)
            refuse_variation(ranges, "Isaac Gym")

    def machine(self, threads: int) -> Machine:
        choice = backends.choose(self.sim, self.isaac_python)
        torch.set_num_threads(threads)
        return Machine(choice.open, choice.device, threads, ENVS_ON_A_GPU if self.gpus else ENVS_ON_A_CPU)


def choose_site(batch: Batch, sim: str, isaac_python: Path | str | None) -> Site:
    python = Path(isaac_python).expanduser().absolute() if isaac_python else None
    if batch.cluster:
        if sim not in backends.SIMULATORS:
            backends.candidate(sim)
        return Site(sim, python, int(sim in ("warp", "isaacgym") or (sim == "auto" and batch.cluster.has_gpus())))
    choice = backends.choose(sim, python)
    if choice.remark:
        batch.reporter.say(choice.remark)
    return Site(choice.name, python, int(choice.device != "cpu" or choice.name == "isaacgym"))


def seconds_of(minutes: float | None) -> float:
    if minutes is not None and not 0 < minutes < math.inf:
        raise ConfigError(f"minutes must be a number above 0, got {minutes}.")
    return math.inf if minutes is None else 60 * minutes


def store_best(
    workspace: Workspace,
    key: str,
    run: Run,
    role: Literal["teacher", "student"],
    hands: Hands,
    ranges: Randomisation,
    entries: Sequence[Entry],
    held_out: Sequence[str] = (),
) -> Trained:
    """Store a run's best weights, as its latest result. To have seen a stretch is to have seen its recording."""
    clips = list(dict.fromkeys(name for entry in entries for name in (recording_of(entry), entry.id)))
    body, seen = workspace.body(entries[0]), (clips, sorted(set(map(subject_of, entries))))
    robot = body.text if body.is_robot else None
    card = Card(VERSION, role, body.name, hands, run.best.shape, *seen, run.progress, list(held_out), robot, ranges)
    trained = Trained(workspace.files.put_weights(encode(run.best, card)), run.progress)
    workspace.index.put(key, trained)
    return trained


def latest(workspace: Workspace, key: str) -> Trained | None:
    """None if there is no such result, or if its weights are damaged."""
    if trained := workspace.index.get(key, Trained):
        try:
            workspace.files.read(trained.weights)
        except ClipError:
            return None
    return trained


def has_checkpoint(workspace: Workspace, key: str) -> bool:
    return any(Checkpoints(folder).paths() for folder in workspace.path.glob(f"runs/*-{key[:12]}"))


@contextmanager
def storage(workspace: Workspace, name: str, key: str, saved: Callable[[], None] = lambda: None) -> Iterator[Storage]:
    """The sole use of a run's folder. Its name is for people, in TensorBoard, and comes from users' files."""
    folder = workspace.path / "runs" / f"{re.sub(r'[^A-Za-z0-9+]+', '-', name)[:60]}-{key[:12]}"

    checkpoints, refusal = Checkpoints(folder), f"Another command is training in {folder}. Wait for it, or stop it."

    def write(checkpoint: bytes) -> None:
        checkpoints.write(checkpoint)
        saved()

    with locked(workspace.path, folder / "lock", LOCK_SECONDS, refusal):
        earlier = latest(workspace, key)
        yield Storage(folder, write, checkpoints.newest(), workspace.files.path(earlier.weights) if earlier else None)
