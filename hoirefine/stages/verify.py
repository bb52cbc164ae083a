"""Check every stored file against its checksum, and mend what needs no command."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from hoirefine.errors import ClipError, WorkspaceError
from hoirefine.jobs import cores
from hoirefine.stages.standing import standing
from hoirefine.store import checkpoints, decisions
from hoirefine.store.artifacts import COMMANDS, LostManifestError, kind_of
from hoirefine.store.disk import read_sealed, set_aside
from hoirefine.store.files import Files
from hoirefine.store.manifest import Attempt, Entry, Header
from hoirefine.store.upkeep import keep_up
from hoirefine.store.workspace import Workspace

ONLY_FROM_SOURCE = "Only its source files can give it back: without them, just these clips are lost."
WHEN_NEEDED = "No latest result names it, and a command that needs it makes it again."


class Damage(Struct, frozen=True):
    """`command` mends it: it is the one that made the file. It is empty where there is none to run."""

    file: Path
    problem: str
    clips: list[str]
    command: str


class Verification(Struct, frozen=True):
    """`incomplete` counts, by artifact, the missing files that none of the latest results need."""

    artifacts: int
    files: int
    damage: list[Damage]
    incomplete: dict[str, int] = {}


def verify(*, workspace: Path | str | None = None, jobs: int | None = None) -> Verification:
    """Name all that is damaged or missing. It is restored from its copy, or else renamed so that it is made again."""
    opened = Workspace(workspace, quiet=True)
    keep_up(opened, thorough=True)
    damage, present = list(_small_files(opened)), sorted(opened.files.names())
    with ThreadPoolExecutor(cores(jobs)) as pool:
        problems = dict(zip(present, pool.map(partial(_problem, opened.files), present), strict=True))
    try:
        users, makers = _needs(opened)
        incomplete = _incomplete(opened, {*present, *users})
    except LostManifestError:  # in a read-only workspace it stays in the way, and has been named
        users, makers, incomplete = {}, {}, {}
    problems |= {file: _problem(opened.files, file) for file in users.keys() - problems.keys()}
    for file, problem in sorted(problems.items()):
        if problem:
            path, command = opened.files.path(file), makers.get(file, "")
            advice = {"ingest": ONLY_FROM_SOURCE, "": WHEN_NEEDED}.get(command, "")
            damage.append(Damage(path, f"{path} {problem}. {advice}".strip(), sorted(users.get(file, ())), command))
    return Verification(len(opened.names()), len(problems), damage, incomplete)


def _small_files(workspace: Workspace) -> Iterator[Damage]:
    root = workspace.path
    try:
        decisions.read_decisions(workspace)
    except WorkspaceError as error:
        yield Damage(root / decisions.FILE, str(error), [], "")
    lost = {workspace.manifest_path(name): COMMANDS.get(kind_of(name), "") for name in workspace.lost()}
    for path, problem in ({path: str(LostManifestError(path)) for path in lost} | workspace.spares.restored).items():
        yield Damage(path, problem, [], lost.get(path, ""))
    for path in (*workspace.index.paths(), *root.glob("unfinished/*/[!.]*")):
        if not path.suffix and read_sealed(path) is None and path.exists():
            set_aside(path)
            yield Damage(path, f"{path} was damaged. A command that needs this one result makes it again.", [], "")
    for run in root.glob("runs/*"):
        for path in checkpoints.Checkpoints(run).paths():
            if not checkpoints.is_sound(path):
                yield Damage(path, f"{path} was damaged. Training goes on from the last sound state.", [], "")


def _needs(workspace: Workspace) -> tuple[dict[str, set[str]], dict[str, str]]:
    """Of each file of the latest results: its clips, and the command that makes it."""
    users, makers, found = defaultdict[str, set[str]](set), dict[str, str](), standing(workspace)
    for name in filter(found.__contains__, workspace.names()):
        header = workspace.header(name)
        for entry in found[name]:
            for file, command in _made(entry, header):
                users[file].add(entry.id)
                makers.setdefault(file, command)
    return users, makers


def _made(entry: Entry, header: Header) -> Iterator[tuple[str, str]]:
    kind, body = kind_of(header.name), f" --body {header.body}" * bool(entry.body)
    if kind == "student":
        yield from [(entry.lesson.weights, "distill" + body)] if entry.lesson else []
        return
    if entry.body:
        yield entry.body, f"refine{body} --body-file FILE.xml"
    for attempt in entry.attempts if kind == "refined" else ():
        yield from ((file, _refine(attempt) + body) for file in (attempt.rollout, attempt.reference))
    yield from ((file, COMMANDS[kind] + body) for file in entry.files)


def _refine(attempt: Attempt) -> str:
    command = {"teacher": COMMANDS["teachers"], "student": "refine --student PATH"}.get(attempt.maker, "refine")
    effort = str(attempt.settings.get("effort", "default"))
    return command + f" --effort {effort}" * (effort != "default") + f" --seed {attempt.seed}" * bool(attempt.seed)


def _incomplete(workspace: Workspace, known: set[str]) -> dict[str, int]:
    found = {}
    for name in workspace.names():
        files = {file for entry in workspace.manifest(name).entries.values() for file in (*entry.files, *entry.makers)}
        found[name] = sum(not workspace.files.has(file) for file in files - known)
    return {name: missing for name, missing in found.items() if missing}


def _problem(files: Files, name: str) -> str | None:
    there = files.has(name)
    with suppress(ClipError):
        files.read(name)
        return None
    return "does not match its checksum" if there else "is missing"
