"""The checkpoints of a training run. Each has its checksum in its name, and the one before it is kept too."""

import re
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from hoirefine.store.disk import checksum, read_if_there, set_aside, write_atomically

KEPT = 2
NAME = re.compile(r"checkpoint(?:-([0-9]+)-([0-9a-f]{64}))?\.safetensors")


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def paths(self) -> list[Path]:
        """Newest first."""
        return sorted(filter(lambda path: NAME.fullmatch(path.name), self.folder.glob("*")), key=_number, reverse=True)

    def newest(self) -> Path | None:
        """That is sound."""
        return next(filter(is_sound, self.paths()), None)

    def write(self, content: bytes) -> None:
        earlier = self.paths()
        name = f"checkpoint-{_number(earlier[0]) + 1 if earlier else 1}-{checksum(content)}.safetensors"
        write_atomically(self.folder / name, content, root=self.folder.parents[1])
        for path in earlier[KEPT - 1 :]:
            path.unlink(missing_ok=True)


def is_sound(path: Path) -> bool:
    """One that is not is set aside. Of one from before they had checksums, only the layout can be tested."""
    if (content := read_if_there(path)) is None:
        return True  # a running command has replaced it
    expected = path.stem.split("-")[2:]
    if sound := [checksum(content)] == expected if expected else progress_of(path) is not None:
        return sound
    set_aside(path)
    return False


def progress_of(path: Path) -> str | None:
    """As JSON."""
    try:
        with safe_open(path, "numpy") as file:
            return str(file.metadata()["progress"])
    except (SafetensorError, KeyError, TypeError, OSError):
        return None


def _number(path: Path) -> int:
    return int(path.stem.split("-")[1]) if "-" in path.stem else 0
