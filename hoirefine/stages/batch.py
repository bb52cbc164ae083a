"""Run a step over many items, and do nothing twice: each result is indexed by the worker that made it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from msgspec.structs import replace

from hoirefine import jobs
from hoirefine.stages.progress import Reporter
from hoirefine.store.index import AnyResult, Index
from hoirefine.store.manifest import Entry, Fault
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
    def __init__(self, workspace: Workspace, cores: int | None, *, progress: bool) -> None:
        self.workspace = workspace
        self.cores = jobs.cores(cores)
        self.reporter = Reporter(shown=progress)

    def stored(self, tasks: Mapping[str, Task[AnyResult]], cls: type[AnyResult]) -> dict[str, AnyResult]:
        found = {name: self.workspace.index.get(task.key, cls) for name, task in tasks.items()}
        return {name: result for name, result in found.items() if result is not None}

    def run(
        self, title: str, tasks: Mapping[str, Task[AnyResult]], *, isolated: bool = False
    ) -> dict[str, AnyResult | Fault]:
        """Like `map`, and each result is indexed."""
        work = {name: partial(_do_and_index, self.workspace.index, task) for name, task in tasks.items()}
        return self.map(title, work, {name: task.seconds for name, task in tasks.items()}, isolated=isolated)

    def map(
        self,
        title: str,
        work: Mapping[str, Callable[[], Outcome]],
        seconds: Mapping[str, float],
        *,
        isolated: bool = False,
    ) -> dict[str, Outcome | Fault]:
        """Start the jobs in order. `isolated` ones always get workers, since they may take their process down."""
        if not work:
            return {}
        names, total = list(work), sum(seconds.values())
        calls = list(work.values())
        ends = jobs.run(calls, self.cores) if isolated or total > WORTH_A_WORKER else jobs.run_here(calls)
        outcomes: dict[str, Outcome | Fault] = {}
        with self.reporter.bar(title, len(names), total, total / min(self.cores, len(names))) as advance, closing(ends):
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
        stored = self.stored(tasks, Entry)
        fresh = self.run(title, {name: task for name, task in tasks.items() if name not in stored})
        return stored | {entry.id: settle(entry, fresh[entry.id]) for entry in entries if entry.id in fresh}, len(fresh)


def settle(entry: Entry, outcome: Entry | Fault) -> Entry:
    return replace(entry, fault=outcome) if isinstance(outcome, Fault) else outcome


def _do_and_index(index: Index, task: Task[AnyResult]) -> AnyResult:
    result = task.work()
    index.put(task.key, result)
    return result
