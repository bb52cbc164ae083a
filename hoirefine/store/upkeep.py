"""What a command that writes does first: copy the small files that have no copy yet, and save what a lost one named."""

import re
from contextlib import suppress

import msgspec

from hoirefine.errors import WorkspaceError
from hoirefine.store.artifacts import LostManifestError, kind_of
from hoirefine.store.decisions import spare_decisions
from hoirefine.store.disk import read_sealed
from hoirefine.store.manifest import Entry
from hoirefine.store.version import write_marker
from hoirefine.store.workspace import Workspace


class _Read(msgspec.Struct):
    entries: list[Entry] = []


def keep_up(workspace: Workspace, *, thorough: bool = False) -> None:
    """Unless `thorough`, a manifest that has a copy is left to be checked when it is read."""
    spares = workspace.spares
    with workspace.lock():
        for name in workspace.names():
            if thorough or not spares.path(workspace.manifest_path(name)).exists():
                try:
                    spares.renew(workspace.manifest_path(name), workspace.manifest_text(name))
                except LostManifestError as error:
                    spares.note(error.path, str(error))
        for name in workspace.lost():
            if kind_of(name) == "raw":
                with suppress(WorkspaceError):  # it waits for a disk that can be written
                    _salvage(workspace, name)
        with suppress(WorkspaceError):
            write_marker(workspace.path)
            spare_decisions(workspace)


def _salvage(workspace: Workspace, name: str) -> None:
    """The sources may be gone. But the index has a sealed record of each clip whose capture is still named."""
    remains, known = workspace.remains(name), dict[str, Entry]()
    # Half of a checksum is enough, so a flipped byte loses no clip.
    halves = {half for run in re.findall(rb"[0-9a-f]{32,}", remains) for half in (run[:32], run[-32:])}
    lines = set(remains.splitlines())
    for path in workspace.index.paths():
        for entry in msgspec.json.decode(read_sealed(path) or b"{}", type=_Read).entries:
            own = (entry.capture or "").encode()
            if not entry.parent and (halves & {own[:32], own[32:]} or msgspec.json.encode(entry) in lines):
                known[entry.id] = entry
    if known:
        path, made = workspace.manifest_path(name), workspace.publish("raw", known.values()).name
        workspace.spares.restored.pop(path, None)
        workspace.spares.note(
            path,
            f"{path} was damaged and had no sound copy. {made} has those of its clips that the index bears "
            f"out: {len(known)}. Any other has to be ingested again.",
        )
