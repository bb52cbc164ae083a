"""`index.json` of an export: the names that clips, subjects and objects have there, and what each clip is.

A name is given once and then stays, however often the folder is exported into.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import msgspec

from hoirefine.errors import ConfigError
from hoirefine.formats.text import BAD_NAME
from hoirefine.store.decisions import Decision
from hoirefine.store.disk import write_atomically
from hoirefine.store.manifest import Fault

FILE = "index.json"


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """`motion` is repaired, failed or captured. `contacts` are measured, the source's or inferred."""

    clip: str
    source: str
    subject: str
    motion: str
    fault: Fault | None
    decision: Decision | None
    checksum: str
    frames: tuple[int, int]
    objects: list[str]
    masses: list[float]
    mass_assumed: list[bool]
    supports: int
    approximate_body: bool
    contacts: str
    betas: str | None = None
    split: str
    paper_split: str
    caption: str
    notes: tuple[str, ...]
    parent: str | None = None


class Catalog(msgspec.Struct):
    """`names` maps each kind of the workspace's names to the export's. `clips` are the ones that are written."""

    format: str
    names: dict[str, dict[str, str]] = {}
    clips: dict[str, Row] = {}

    def file_names(self) -> list[str]:
        return [*self.clips, *(name for kind in ("clips", "objects") for name in self.names.get(kind, {}).values())]

    def save(self, folder: Path) -> None:
        write_atomically(folder / FILE, msgspec.json.format(msgspec.json.encode(self)) + b"\n", sync=False)


class Names:
    """Unique in any letter case, for the file systems that ignore it."""

    def __init__(self, catalog: Catalog, kind: str) -> None:
        self.given = catalog.names.setdefault(kind, {})
        self._taken = {name.casefold() for name in self.given.values()}
        # For wishes that are numbered, so that no search for a free number starts over.
        self.numbers: dict[str, Iterator[int]] = defaultdict(count)

    def claim(self, key: str, wishes: Iterable[str]) -> str:
        if key not in self.given:
            self.given[key] = next(name for name in wishes if name.casefold() not in self._taken)
            self._taken.add(self.given[key].casefold())
        return self.given[key]


def numbered(name: str, joint: str = "") -> Iterator[str]:
    yield name
    yield from (f"{name}{joint}{number}" for number in count(2))


def plain(name: str, allowed: str = "") -> str:
    """Safe in a path and in XML."""
    return re.sub(f"[^A-Za-z0-9{allowed}]", "", name) or "x"


def open_catalog(folder: Path, format: str, writes: Iterable[str]) -> Catalog:
    """That of an earlier export, or a new one if nothing in the folder would be overwritten."""
    try:
        catalog = msgspec.json.decode((folder / FILE).read_bytes().removeprefix(codecs.BOM_UTF8), type=Catalog)
        if catalog.format == format and not any(map(BAD_NAME.search, catalog.file_names())):
            return catalog
    except (FileNotFoundError, ValueError):
        pass
    if taken := [path for pattern in (FILE, *writes) for path in folder.glob(pattern)]:
        raise ConfigError(f"{taken[0]} is not from an earlier {format} export by hoirefine. Name another folder.")
    return Catalog(format)
