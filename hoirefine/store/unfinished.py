"""Records that a long job sets aside, so that it can resume. They are deleted when it ends."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from hoirefine.store.disk import write_atomically
from hoirefine.store.files import Files, Record
from hoirefine.store.hdf5 import decode, encode


@dataclass(frozen=True)
class Unfinished(Generic[Record]):
    folder: Path
    files: Files
    cls: type[Record]

    def get(self, name: str) -> Record | None:
        try:
            return decode((self.folder / name).read_bytes(), self.cls, self.files.get_mesh)
        except OSError:
            return None

    def __setitem__(self, name: str, record: Record) -> None:
        write_atomically(self.folder / name, encode(record, self.files.put_mesh))

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
