"""Convex parts, made once for each mesh and kept in the workspace."""

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from hoirefine.physics.convex import REVISION, decompose
from hoirefine.stages.batch import Batch, Task
from hoirefine.store.files import Files
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry, Fault

SECONDS_PER_MESH = 6.0


class StoredParts(Struct, frozen=True):
    file: str

    @property
    def files(self) -> list[str]:
        return [self.file]


def convex_tasks(files: Files, entries: Iterable[Entry]) -> dict[str, Task[StoredParts]]:
    """By the mesh's checksum."""
    meshes = sorted({mesh for entry in entries for mesh in entry.meshes})
    return {m: Task(result_key("convex", REVISION, m), partial(_store, files, m), SECONDS_PER_MESH) for m in meshes}


def undone(batch: Batch, entries: Sequence[Entry]) -> dict[str, Task[StoredParts]]:
    tasks = convex_tasks(batch.workspace.files, entries)
    stored = batch.stored(tasks, StoredParts)
    return {mesh: task for mesh, task in tasks.items() if mesh not in stored}


def convex_parts(batch: Batch, entries: Sequence[Entry]) -> dict[str, list[str] | Fault]:
    """For each clip, a file for each of its objects."""
    made = batch.obtain("Convex parts", convex_tasks(batch.workspace.files, entries), StoredParts, isolated=True)
    found: dict[str, list[str] | Fault] = {}
    for entry in entries:
        own = [made[mesh] for mesh in entry.meshes]
        found[entry.id] = [part.file for part in own if isinstance(part, StoredParts)]
        if fault := next((part for part in own if isinstance(part, Fault)), None):
            found[entry.id] = replace(fault, message=f"No convex parts: {fault.message}")
    return found


def _store(files: Files, mesh: str) -> StoredParts:
    return StoredParts(files.put(decompose(files.get_mesh(mesh))))
