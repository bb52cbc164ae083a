"""What a workspace can do without."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from hoirefine.stages.standing import standing
from hoirefine.store.artifacts import kind_of
from hoirefine.store.checkpoints import Checkpoints, progress_of
from hoirefine.store.decisions import read_decisions
from hoirefine.store.disk import DAMAGED_END, PARTIAL, read_sealed
from hoirefine.store.workspace import Workspace

FILE_NAME = re.compile(r'(?<=")[0-9a-f]{64}(?:\.safetensors)?(?=")')
OWN_FOLDERS = (".", "artifacts", "spare", "files/??", "index/??", "runs/*", "unfinished/*")


@dataclass(frozen=True)
class Surplus:
    artifacts: list[str]
    files: list[Path]
    records: list[Path]
    runs: list[Path]
    leftovers: list[Path]


class _Progress(msgspec.Struct):
    samples: int = 0


class _Trained(msgspec.Struct):
    progress: _Progress = msgspec.field(default_factory=_Progress)


def surplus(workspace: Workspace, keep: Collection[str], *, caches: bool) -> Surplus:
    """A result in the index whose file is in no artifact is a stopped run's, or a cache. It stays, unless `caches`."""
    present, published = set(workspace.files.names()), _files_of(workspace, workspace.names())
    records = {path: _named(path) & present for path in workspace.index.paths()}
    stopped = set() if caches else set(_stopped_runs(workspace, records))
    live = [files for path, files in records.items() if not caches and (files - published or path.name[:12] in stopped)]
    pending = {file for files in live for file in files}
    kept = _kept_artifacts(workspace, keep, pending & published)
    going = present - _files_of(workspace, kept) - pending
    dead = [path for path, files in records.items() if files & going]
    ended = {path.name[:12] for path in dead}
    runs = [run for run in workspace.path.glob("runs/*-*") if caches or run.name[-12:] in ended]
    finished = {path.name for path in records}
    pieces = [path for path in workspace.path.glob("unfinished/*") if caches or path.name in finished]
    old = [name for name in workspace.names() if name not in kept]
    leftovers = [path for path in _leftovers(workspace) if path.parent not in (*runs, *pieces)]
    return Surplus(old, [workspace.files.path(file) for file in sorted(going)], dead, runs, [*pieces, *leftovers])


def _kept_artifacts(workspace: Workspace, keep: Collection[str], inputs: set[str]) -> set[str]:
    """The latest of each kind always stays, and so no number can be given again."""
    headers = {name: workspace.header(name) for name in workspace.names()}
    latest = {(kind_of(name), header.body_file): name for name, header in headers.items()}
    kept = {*keep, *latest.values(), *standing(workspace)}
    decided = {decision.rollout for decision in read_decisions(workspace).values()}
    for kind, wanted in (("refined", decided), ("contacts", inputs)):
        wanted -= _files_of(workspace, kept)
        for name in reversed(workspace.names(kind)):
            if wanted and (own := wanted & _files_of(workspace, [name])):
                kept.add(name)
                wanted -= own
    for name in reversed(headers):  # a parent comes before its child
        kept |= headers[name].parents.keys() & headers.keys() if name in kept else set()
    return kept


def _stopped_runs(workspace: Workspace, records: Iterable[Path]) -> Iterator[str]:
    """The keys of the training runs that have come further than their stored weights."""
    by_key = {path.name[:12]: path for path in records}
    for run in workspace.path.glob("runs/*-*"):
        if (record := by_key.get(key := run.name[-12:])) and (paths := Checkpoints(run).paths()):
            stored = msgspec.json.decode(read_sealed(record) or b"{}", type=_Trained).progress
            try:
                if msgspec.json.decode(progress_of(paths[0]) or "", type=_Progress).samples > stored.samples:
                    yield key
            except ValueError:  # the checkpoint before it may be sound
                yield key


def _files_of(workspace: Workspace, names: Iterable[str]) -> set[str]:
    entries = (entry for name in names for entry in workspace.manifest(name).entries.values())
    return {file for entry in entries for file in (*entry.files, *entry.makers)}


def _named(record: Path) -> set[str]:
    """Whatever its type, a record names files by their checksums."""
    return set(FILE_NAME.findall((read_sealed(record) or b"").decode()))


def _leftovers(workspace: Workspace) -> Iterator[Path]:
    """A lost manifest stays while it holds the last number of its kind, and so does a person's text."""
    staying = {f"{name}{DAMAGED_END}" for name in (*workspace.lost(), "decisions")}
    for folder in OWN_FOLDERS:
        for name in (PARTIAL, f"*{DAMAGED_END}")[: 1 if folder == "." else 2]:
            yield from (path for path in workspace.path.glob(f"{folder}/{name}") if path.name not in staying)
