"""Check every manifest and every stored file against its checksum."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from hoirefine.errors import ClipError, WorkspaceError
from hoirefine.jobs import cores
from hoirefine.store.files import Files
from hoirefine.store.manifest import read_manifest
from hoirefine.store.workspace import COMMANDS, Workspace


class Damage(Struct, frozen=True):
    """`command` mends it: it is the one that made the file."""

    file: Path
    problem: str
    clips: list[str]
    command: str


class Verification(Struct, frozen=True):
    artifacts: int
    files: int
    damage: list[Damage]


def verify(*, workspace: Path | str | None = None, jobs: int | None = None) -> Verification:
    """Name all that is damaged or missing. A damaged file is renamed, so that its command makes it again."""
    opened, damage = Workspace(workspace), []
    users: dict[str, set[str]] = defaultdict(set)
    makers: dict[str, str] = {}
    names = opened.names()
    for name in names:
        path, command = opened.manifest_path(name), COMMANDS.get(name.partition("@")[0], "")
        try:
            entries = read_manifest(path).entries.values()
        except WorkspaceError as error:
            damage.append(Damage(path, str(error), [], command))
            continue
        for entry in entries:
            for file in entry.files:
                users[file].add(entry.id)
                makers.setdefault(file, command)
    # Convex parts, and the results of a run that was stopped, are in no artifact.
    files = sorted({*users, *opened.files.names()})
    with ThreadPoolExecutor(cores(jobs)) as pool:
        for file, problem in zip(files, pool.map(lambda file: _problem(opened.files, file), files), strict=True):
            if problem:
                damage.append(Damage(opened.files.path(file), problem, sorted(users[file]), makers.get(file, "refine")))
    return Verification(len(names), len(files), damage)


def _problem(files: Files, name: str) -> str | None:
    try:
        files.read(name)
    except ClipError as error:
        return str(error)
    return None
