"""Records that a long job sets aside, so that it can resume. They are deleted when it ends."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from hoirefine.store.disk import read_sealed, sealed, write_atomically
from hoirefine.store.files import Files, Record
from hoirefine.store.hdf5 import decode, encode


@dataclass(frozen=True)
class Unfinished(Generic[Record]):
    folder: Path
    files: Files
    cls: type[Record]

    def get(self, name: str) -> Record | None:
        """None if it was never saved, or is damaged."""
        content = read_sealed(self.folder / name)
        return decode(content, self.cls, self.files.get_mesh) if content else None

    def __setitem__(self, name: str, record: Record) -> None:
        content = sealed(encode(record, self.files.put_mesh))
        write_atomically(self.folder / name, content, root=self.files.folder.parent)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
