"""How commands keep out of each other's way. The system frees a lock when its holder dies."""

import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hoirefine.errors import WorkspaceError
from hoirefine.store.disk import require_in_place, writing_in

RUNNING = "running"


@contextmanager
def locked(root: Path, path: Path, seconds: float = -1, refusal: str = "") -> Iterator[None]:
    """Re-entrant. It waits so many seconds, or for ever. One who cannot write in the workspace needs no lock."""
    from filelock import FileLock, Timeout

    require_in_place(root)
    with ExitStack() as stack:
        if os.access(root, os.W_OK):
            with writing_in(path.parent, root):
                try:
                    stack.enter_context(FileLock(path, is_singleton=True).acquire(seconds))
                except Timeout as error:
                    raise WorkspaceError(refusal) from error
        yield


def claim(root: Path) -> ExitStack:
    """Until this is closed, `running` sees the command. Call it under the workspace's lock."""
    from filelock import FileLock

    stack, path = ExitStack(), root / RUNNING / f"{_this_thread()}{uuid.uuid4().hex}"
    if os.access(root, os.W_OK):
        with writing_in(path.parent, root):
            stack.callback(_remove, path)
            stack.enter_context(FileLock(path, thread_local=False))
    return stack


def running(root: Path) -> list[str]:
    """The process ids of the other commands that may write. The claims of those that were killed are removed."""
    from filelock import FileLock, Timeout

    found = set()
    for path in root.glob(f"{RUNNING}/*-*-*"):
        if not path.name.startswith(_this_thread()):
            try:
                with FileLock(path, timeout=0):
                    _remove(path)
            except Timeout:
                found.add(path.name.partition("-")[0])
    return sorted(found)


def _this_thread() -> str:
    """Its own claims are of calls that have ended, and that a traceback may still keep alive."""
    return f"{os.getpid()}-{threading.get_ident()}-"


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
