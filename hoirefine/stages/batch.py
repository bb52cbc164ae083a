"""Run a step over many items, and do nothing twice: each result is indexed by the worker that made it."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from msgspec.structs import replace

from hoirefine import jobs
from hoirefine.cluster import Cluster
from hoirefine.stages.progress import Reporter
from hoirefine.store.index import AnyResult, Index
from hoirefine.store.locks import claim
from hoirefine.store.manifest import Entry, Fault
from hoirefine.store.upkeep import keep_up
from hoirefine.store.workspace import Workspace

Outcome = TypeVar("Outcome")
# Less work than this, in seconds, is done before a worker would have started.
WORTH_A_WORKER = 6.0


@dataclass(frozen=True)
class Task(Generic[AnyResult]):
    """`seconds` is a rough cost on one core, for the time left."""

    key: str
    work: Callable[[], AnyResult]
    seconds: float


class Batch:
    """Jobs run on this machine, or on the cluster at the address `ray`, whose nodes must see the files `inputs`.

    For as long as a batch lives, `prune` leaves the workspace alone.
    """

    def __init__(
        self,
        workspace: Workspace,
        cores: int | None,
        *,
        progress: bool,
        ray: str | None = None,
        inputs: Sequence[Path] = (),
    ) -> None:
        self.workspace = workspace
        self.cores = jobs.cores(cores)
        with workspace.lock():
            weakref.finalize(self, claim(workspace.path).close)
            keep_up(workspace)
        self.cluster = None if ray is None else Cluster(ray, cores, workspace.path, inputs)
        if self.cluster:
            self.cores = self.cluster.slots(1, 0)
        self.reporter = Reporter(shown=progress)

    def slots(self, cpus: int = 1, gpus: int = 0) -> int:
        """How many jobs of this size run at once."""
        if self.cluster:
            return self.cluster.slots(cpus, gpus)
        return 1 if gpus else max(1, self.cores // cpus)

    def stored(self, tasks: Mapping[str, Task[AnyResult]], cls: type[AnyResult]) -> dict[str, AnyResult]:
        found = {name: self.workspace.index.get(task.key, cls) for name, task in tasks.items()}
        return {name: result for name, result in found.items() if result is not None}

    def run(
        self, title: str, tasks: Mapping[str, Task[AnyResult]], *, isolated: bool = False
    ) -> dict[str, AnyResult | Fault]:
        """Like `map`, and each result is indexed."""
        work = {name: partial(_do_and_index, self.workspace.index, task) for name, task in tasks.items()}
        return self.map(title, work, {name: task.seconds for name, task in tasks.items()}, isolated=isolated)

    def obtain(
        self,
        title: str,
        tasks: Mapping[str, Task[AnyResult]],
        cls: type[AnyResult],
        *,
        isolated: bool = False,
        announce: Callable[[Mapping[str, Task[AnyResult]]], object] | None = None,
    ) -> dict[str, AnyResult | Fault]:
        """Each result as stored, or else from a run. If any are to be run, `announce` is first given their tasks."""
        stored = self.stored(tasks, cls)
        todo = {name: task for name, task in tasks.items() if name not in stored}
        if todo and announce:
            announce(todo)
        return {**stored, **self.run(title, todo, isolated=isolated)}

    def map(
        self,
        title: str,
        work: Mapping[str, Callable[[], Outcome]],
        seconds: Mapping[str, float],
        *,
        isolated: bool = False,
        cpus: int = 1,
        gpus: int = 0,
    ) -> dict[str, Outcome | Fault]:
        """Start the jobs in order. `isolated` ones always get workers, since they may take their process down."""
        if not work:
            return {}
        names, total = list(work), sum(seconds.values())
        calls, slots = list(work.values()), self.slots(cpus, gpus)
        if self.cluster:
            ends = self.cluster.run(title, calls, cpus, gpus)
        else:
            ends = jobs.run(calls, slots) if isolated or total > WORTH_A_WORKER else jobs.run_here(calls)
        outcomes: dict[str, Outcome | Fault] = {}
        with self.reporter.bar(title, len(names), total, total / min(slots, len(names))) as advance, closing(ends):
            for index, outcome in ends:
                outcomes[names[index]] = Fault(**vars(outcome)) if isinstance(outcome, jobs.Failure) else outcome
                advance(seconds[names[index]])
        return {name: outcomes[name] for name in names}

    def update(
        self, title: str, entries: Sequence[Entry], task_of: Callable[[Entry], Task[Entry]]
    ) -> tuple[dict[str, Entry], int]:
        """Each entry after a step, and how many were not already stored. One that fails gets the fault."""
        by_mesh = sorted(entries, key=lambda entry: entry.meshes)  # so that a worker prepares each mesh once
        tasks = {entry.id: task_of(entry) for entry in by_mesh}
        fresh: dict[str, Task[Entry]] = {}
        found = self.obtain(title, tasks, Entry, announce=fresh.update)
        return {entry.id: settle(entry, found[entry.id]) for entry in entries}, len(fresh)


def settle(entry: Entry, outcome: Entry | Fault) -> Entry:
    return replace(entry, fault=outcome) if isinstance(outcome, Fault) else outcome


def _do_and_index(index: Index, task: Task[AnyResult]) -> AnyResult:
    result = task.work()
    index.put(task.key, result)
    return result
