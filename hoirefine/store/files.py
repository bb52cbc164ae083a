"""HDF5 files and network weights, named by the checksum of their content."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hoirefine.errors import ClipError
from hoirefine.store.disk import checksum, read_if_there, require_in_place, set_aside, write_atomically

if TYPE_CHECKING:
    from hoirefine.motion.body import Body
    from hoirefine.motion.capture import Mesh

Record = TypeVar("Record")
DAMAGED = "damaged file"
WEIGHTS = ".safetensors"


@dataclass(frozen=True)
class Files:
    """h5py and NumPy are imported on first use, so that commands which read only manifests start quickly."""

    folder: Path

    def path(self, name: str) -> Path:
        return self.folder.joinpath(name[:2], name if name.endswith(WEIGHTS) else f"{name}.h5")

    def names(self) -> list[str]:
        return [
            path.name.removesuffix(".h5") for end in (".h5", WEIGHTS) for path in self.folder.glob(f"??/[!.]*{end}")
        ]

    def has(self, *names: str) -> bool:
        return all(self.path(name).exists() for name in names)

    def put(self, record: object) -> str:
        from hoirefine.store.hdf5 import encode

        return self._put_bytes(encode(record, self.put_mesh))

    def get(self, name: str, cls: type[Record]) -> Record:
        from hoirefine.store.hdf5 import decode

        return decode(self.read(name), cls, self.get_mesh)

    def put_mesh(self, mesh: "Mesh") -> str:
        name, content = _encode_mesh(self, mesh)
        return name if self.has(name) else self._put_bytes(content)

    def get_mesh(self, name: str) -> "Mesh":
        """Clips of one object get one `Mesh`, and so share whatever is cached on it."""
        if not self.has(name):
            raise self._lost(name, "is missing")
        return _decode_mesh(self, name)

    def get_body(self, name: str | None) -> "Body":
        """Likewise one `Body` for each robot's file. Without a name, it is the human."""
        from hoirefine.motion.body import human

        return _decode_body(self, name) if name else human()

    def read(self, name: str) -> bytes:
        """A damaged file is renamed to `.damaged`, so that the command which made it makes it again."""
        path = self.path(name)
        if (content := read_if_there(path)) is None:
            raise self._lost(name, "is missing")
        if checksum(content) != name.removesuffix(WEIGHTS):
            set_aside(path)
            raise self._lost(name, "does not match its checksum")
        return content

    def checked_path(self, name: str) -> Path:
        """For a library that opens the file itself."""
        self.read(name)
        return self.path(name)

    def put_weights(self, content: bytes) -> str:
        return self._put_bytes(content, WEIGHTS)

    def _put_bytes(self, content: bytes, suffix: str = "") -> str:
        name = checksum(content) + suffix
        write_atomically(self.path(name), content, root=self.folder.parent)
        return name

    def _lost(self, name: str, problem: str) -> ClipError:
        require_in_place(self.folder.parent)
        return ClipError(f"{self.path(name)} {problem}. Run the command that made it again.", DAMAGED)


@lru_cache(maxsize=64)
def _encode_mesh(files: Files, mesh: "Mesh") -> tuple[str, bytes]:
    from hoirefine.store.hdf5 import encode

    content = encode(mesh, files.put_mesh)
    return checksum(content), content


@lru_cache(maxsize=64)
def _decode_mesh(files: Files, name: str) -> "Mesh":
    from hoirefine.motion.capture import Mesh

    return files.get(name, Mesh)


@lru_cache(maxsize=8)
def _decode_body(files: Files, name: str) -> "Body":
    from hoirefine.motion.body import BodyText, parse_body

    text = files.get(name, BodyText)
    return parse_body(text.name, text.mjcf, text.roles)
