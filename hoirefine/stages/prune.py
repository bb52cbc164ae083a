"""Delete old artifacts, and the files that only they need."""

import shutil
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from msgspec import Struct

from hoirefine.errors import WorkspaceError
from hoirefine.stages.retaining import Surplus, surplus
from hoirefine.store.artifacts import COMMANDS
from hoirefine.store.disk import writing_in
from hoirefine.store.locks import running
from hoirefine.store.workspace import Workspace


class Portion(Struct, frozen=True):
    count: int
    bytes: int


class Pruning(Struct, frozen=True):
    """What is `deleted`, or else what would be. `portions` are by kind of thing, and `bytes` is their sum."""

    deleted: bool
    artifacts: list[str]
    kept: list[str]
    portions: dict[str, Portion]
    bytes: int


def prune(
    *,
    workspace: Path | str | None = None,
    keep: Sequence[str] | str = (),
    caches: bool = False,
    delete: bool = False,
) -> Pruning:
    """Say what can go, and with `delete` remove it. That is refused while another command is at work.

    What stays: the latest results of every body, the artifacts in `keep`, all that these were made from, the rollouts
    that a person decided on, and the work of stopped runs. With `caches`, all that no artifact names goes too.
    """
    opened = Workspace(workspace)
    named = [opened.artifact(name, list(COMMANDS)).name for name in ([keep] if isinstance(keep, str) else keep)]
    with opened.lock() if delete else nullcontext():  # a command that starts now waits
        if delete and (others := running(opened.path)):
            raise WorkspaceError(
                f"Another command is at work in {opened.path} (process {', '.join(others)}). Prune when it has ended."
            )
        found = surplus(opened, named, caches=caches)
        groups = _groups(opened, found)
        portions = {title: Portion(len(paths), sum(map(_size, paths))) for title, paths in groups.items()}
        portions["artifacts"] = Portion(len(found.artifacts), portions["artifacts"].bytes)
        for path in (path for paths in groups.values() for path in paths) if delete else ():
            with writing_in(path.parent, opened.path):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    kept = [name for name in opened.names() if name not in found.artifacts]
    return Pruning(delete, found.artifacts, kept, portions, sum(each.bytes for each in portions.values()))


def _groups(workspace: Workspace, found: Surplus) -> dict[str, list[Path]]:
    """In an order in which nothing that is left, at any moment, names something that is gone."""
    manifests = map(workspace.manifest_path, reversed(found.artifacts))
    return {
        "leftovers": found.leftovers,
        "training runs": found.runs,
        "index records": found.records,
        "artifacts": [each for path in manifests for each in (workspace.spares.path(path), path) if each.exists()],
        "files": found.files,
    }


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.stat().st_size
    return 0
