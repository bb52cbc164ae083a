"""The result of reading one recording: its clips, stored."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from hashlib import file_digest
from pathlib import Path

from msgspec import Struct

from hoirefine.errors import ClipError
from hoirefine.formats.faults import MAX_BYTES
from hoirefine.formats.posing import ApproximateBody
from hoirefine.formats.text import tidy
from hoirefine.motion.capture import Capture
from hoirefine.store.files import Files
from hoirefine.store.manifest import Entry, Fault


class Reading(Struct, frozen=True):
    """`body` is kept so that the subject's later takes get the same one."""

    entries: list[Entry]
    body: ApproximateBody | None = None

    @property
    def files(self) -> list[str]:
        return [file for entry in self.entries for file in entry.files]


def fingerprinter() -> Callable[[Iterable[Path]], list[tuple[str, str]]]:
    """Gives the names and checksums of files, and reads each file once."""
    digest = cache(_digest)
    return lambda paths: [(tidy(path.name), digest(path)) for path in paths]


def _digest(path: Path) -> str:
    """Reading the clip says what is wrong with a file that has none."""
    with suppress(OSError), path.open("rb") as file:
        if path.stat().st_size <= MAX_BYTES:
            return file_digest(file, "sha256").hexdigest()
    return "unreadable"


def fault_of(error: ClipError) -> Fault:
    return Fault(error.cause, str(error), error.frames)


def store_clips(files: Files, source: str, take: str, clips: Mapping[str, Capture | ClipError]) -> list[Entry]:
    return [_entry(files, source, name, take if name != take else "", clip) for name, clip in clips.items()]


def _entry(files: Files, source: str, name: str, take: str, clip: Capture | ClipError) -> Entry:
    if isinstance(clip, ClipError):
        return Entry(source, name, take=take, fault=fault_of(clip))
    return Entry(
        source=source,
        name=name,
        subject=clip.subject,
        objects=tuple(moving.name for moving in clip.objects),
        frames=clip.frames,
        take=take,
        split=clip.split,
        paper_split=clip.paper_split,
        approximate_body=clip.approximate_body,
        soft=tuple(moving.name for moving in clip.objects if moving.soft),
        assumed_masses={moving.name: moving.mass for moving in clip.objects if moving.mass_assumed},
        notes=clip.notes,
        capture=files.put(clip),
        meshes=tuple(files.put_mesh(moving.mesh) for moving in clip.objects),
    )
