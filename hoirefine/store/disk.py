"""Writes that leave either the whole file or none."""

import hashlib
import os
import uuid
from contextlib import suppress
from pathlib import Path

from hoirefine.errors import WorkspaceError


def checksum(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


def write_atomically(path: Path, content: bytes, *, sync: bool = True) -> None:
    """With `sync`, the content is on the disk before it has its name, so that it outlasts a power cut too."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise WorkspaceError(
            f"Cannot write in {path.parent}: {error.strerror}. Finished clips are safe: "
            "put that right, and run the same command again."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
