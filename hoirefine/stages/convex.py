"""Convex parts, made once for each mesh and kept in the workspace."""

from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from hoirefine.physics.convex import REVISION, decompose
from hoirefine.stages.batch import Task
from hoirefine.store.files import Files
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry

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


def _store(files: Files, mesh: str) -> StoredParts:
    return StoredParts(files.put(decompose(files.get_mesh(mesh))))
