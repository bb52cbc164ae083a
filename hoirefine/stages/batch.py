"""Run a step over many items, and do nothing twice: each result is indexed by the worker that made it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Generic

from msgspec.structs import replace

from hoirefine import jobs
from hoirefine.stages.progress import Reporter
from hoirefine.store.index import AnyResult, Index
from hoirefine.store.manifest import Entry, Fault
from hoirefine.store.workspace import Workspace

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
        """Start the tasks in order. `isolated` ones always get workers, since they may take their process down."""
        if not tasks:
            return {}
        names = list(tasks)
        work = [partial(_do_and_index, self.workspace.index, tasks[name]) for name in names]
        total = sum(task.seconds for task in tasks.values())
        ends = jobs.run(work, self.cores) if isolated or total > WORTH_A_WORKER else jobs.run_here(work)
        outcomes: dict[str, AnyResult | Fault] = {}
        with self.reporter.bar(title, len(names), total, total / min(self.cores, len(names))) as advance, closing(ends):
            for index, outcome in ends:
                name = names[index]
                outcomes[name] = Fault(**vars(outcome)) if isinstance(outcome, jobs.Failure) else outcome
                advance(tasks[name].seconds)
        return outcomes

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
