"""Find a source's files in the folder that its archives unpack to, in any letter case."""

import re
from pathlib import Path

DEEPEST = 2


def matching(folder: Path, pattern: str) -> list[Path]:
    """Hidden files, such as macOS leaves in archives, are passed over."""
    any_case = re.sub(r"[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)
    paths = folder.glob(any_case)
    return sorted(path for path in paths if not any(part[0] == "." for part in path.relative_to(folder).parts))


def below(folder: Path, *patterns: str) -> list[Path]:
    """The matches in the folder, or else in the nearest level of folders below it that has any."""
    for depth in range(DEEPEST + 1):
        if found := {path for pattern in patterns for path in matching(folder, "*/" * depth + pattern)}:
            return sorted(found)
    return []


def near(folder: Path, name: str) -> Path:
    """The entry of that name in the folder, or in one of those just above it. If none exists, where it belongs."""
    found = (path for place in (folder, *folder.parents[:DEEPEST]) for path in matching(place, name))
    return next(found, folder / name)


def read_lines(path: Path) -> list[str]:
    """The lines of an optional text file that are not blank."""
    if not path.is_file():
        return []
    return [line.strip() for line in path.read_text("utf-8-sig", errors="replace").splitlines() if line.strip()]
