"""Start the worker, ask it for frames, and say why if it stops."""

import os
import socket
import subprocess
from collections import deque
from contextlib import suppress
from pathlib import Path

from hoirefine.errors import HoirefineError

SCRIPT = Path(__file__).with_name("worker.py")
SECONDS_TO_END, LINES_KEPT = 10, 8
# All that PhysX does when a buffer is full is to print one of these.
OVERFLOWS = ("will miss interactions", "buffer overflow")


def _environment(python: Path) -> dict[str, str]:
    """What activating its environment would give: ninja for gymtorch's build, and libpython for the bindings."""
    home = {"PATH": python.parent, "LD_LIBRARY_PATH": python.resolve().parents[1] / "lib"}
    return os.environ | {name: f"{first}:{os.environ.get(name, '')}".rstrip(":") for name, first in home.items()}


class Worker:
    """It ends when its socket closes, and so never outlives this process. Ctrl-C does not reach it."""

    def __init__(self, python: Path, folder: Path) -> None:
        self._python, self._last_lines = python, deque[str](maxlen=LINES_KEPT)
        self._channel, theirs = socket.socketpair()
        with theirs, (folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [python, "-u", SCRIPT, folder, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env=_environment(python),
                start_new_session=True,
            )
        self._log = (folder / "log").open(errors="replace")

    def wait(self) -> None:
        """Until it is ready for a frame."""
        answer = b""
        with suppress(ConnectionError):
            answer = self._channel.recv(1)
        self._last_lines += (lines := self._log.read().splitlines())
        if not answer:
            self.close()
            raise HoirefineError(
                f"Isaac Gym's worker stopped with status {self._process.returncode}. It needs {self._python} to be "
                "Python 3.8 with isaacgym, torch and numpy. Its last lines:\n" + "\n".join(self._last_lines)
            )
        if full := next((line for line in lines if any(sign in line.lower() for sign in OVERFLOWS)), None):
            raise HoirefineError(f"Isaac Gym is dropping contacts. Use fewer environments. It says: {full}")

    def step(self) -> None:
        with suppress(ConnectionError):  # `wait` says why
            self._channel.send(b".")
        self.wait()

    def close(self) -> None:
        self._channel.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(SECONDS_TO_END)
        self._process.kill()
        self._process.wait()
        self._log.close()
