"""Find a source's files in the folder that its archives unpack to, in any letter case."""

import re
from pathlib import Path

DEEPEST = 2
HIDDEN = (".", "__MACOSX")


def matching(folder: Path, pattern: str) -> list[Path]:
    """Hidden files and what macOS adds to archives are passed over."""
    any_case = re.sub(r"[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)
    depth = len(folder.parts)
    return sorted(path for path in folder.glob(any_case) if not any(p.startswith(HIDDEN) for p in path.parts[depth:]))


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


def files_within(folder: Path, levels: int, *suffixes: str) -> list[Path]:
    """The files in the folder and up to `levels` below it."""
    paths = (path for depth in range(levels + 1) for path in matching(folder, "*/" * depth + "*.*"))
    return [path for path in paths if path.suffix.lower() in suffixes and path.is_file()]
