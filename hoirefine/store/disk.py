"""Writes that leave either the whole file or none, and reads that notice damage."""

import errno
import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hoirefine.errors import WorkspaceError, cannot_write

PARTIAL = f".{'[0-9a-f]' * 32}.partial"
DAMAGED_END = ".damaged"


def checksum(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


def sealed(content: bytes) -> bytes:
    """For a file that is not named by its checksum: that is its first line."""
    return checksum(content).encode() + b"\n" + content


def read_sealed(path: Path) -> bytes | None:
    """None if it is missing or damaged."""
    seal, _, content = (read_if_there(path) or b"").partition(b"\n")
    return content if seal == checksum(content).encode() else None


def read_if_there(path: Path) -> bytes | None:
    """A file on a bad sector reads as empty, which no check lets pass."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        if error.errno != errno.EIO:
            raise
        return b""


def set_aside(path: Path) -> None:
    """So that it is made again. In a read-only workspace it stays."""
    with suppress(OSError):
        path.replace(path.with_suffix(DAMAGED_END))


def require_in_place(root: Path) -> None:
    if not root.is_dir():
        raise WorkspaceError(
            f"{root} was moved or deleted while in use. Finished clips moved with it: "
            "run the same command again, and name the new place with -w."
        )


@contextmanager
def writing_in(folder: Path, root: Path | None = None) -> Iterator[None]:
    """Make the folder, but never its `root`: a workspace that was moved must not come back in part."""
    try:
        if not root:
            folder.mkdir(parents=True, exist_ok=True)
        elif not folder.is_dir():
            for step in reversed((folder, *folder.parents)[: len(folder.parts) - len(root.parts)]):
                step.mkdir(exist_ok=True)
        yield
    except OSError as error:
        if root:
            require_in_place(root)
        raise cannot_write(folder, error) from error


def write_atomically(path: Path, content: bytes, *, sync: bool = True, root: Path | None = None) -> None:
    """With `sync`, the content is on the disk before it has its name, so that it outlasts a power cut too."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with writing_in(path.parent, root):
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                if sync:
                    os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def sweep(folder: Path, pattern: str = "") -> None:
    """Delete what killed writers left in a folder, or in those of its folders that match."""
    for path in folder.glob(f"{pattern}/{PARTIAL}" if pattern else PARTIAL):
        path.unlink(missing_ok=True)
