"""An artifact is a manifest in JSON Lines: a header, a line for each clip, and a checksum of the lines above."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hoirefine.store.decisions import Decision
from hoirefine.store.disk import checksum
from hoirefine.store.version import Versioned, refuse_newer

HUMAN = "human"
NETWORK = "weights"  # the setting by which an attempt names its maker's file


class Fault(Struct, frozen=True, omit_defaults=True):
    """Why a clip went no further. `frames` are the first and the last concerned; `rule` is the test that failed."""

    cause: str
    message: str
    frames: tuple[int, int] | None = None
    rule: str | None = None


class Stretch(Struct, frozen=True, omit_defaults=True, gc=False):
    """The first and the last frame of a clip that pass the filter, and the rollout that plays them."""

    rollout: str
    frames: tuple[int, int]
    figures: dict[str, float] = {}
    decision: Decision | None = None


class Attempt(Struct, frozen=True, omit_defaults=True, gc=False):
    """A stored rollout, with the reference that it followed, how it was made, and its headline figures.

    `span` has the first and the last frame of the reference, unless that is of the whole clip.
    """

    rollout: str
    reference: str
    settings: dict[str, Any]
    seed: int
    figures: dict[str, float]
    maker: str = "plan"
    span: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        # A default is left out only if it is the very same object. Equal attempts must give equal bytes, and keys.
        msgspec.structs.force_setattr(self, "maker", sys.intern(self.maker))


class Lesson(Struct, frozen=True, omit_defaults=True, gc=False):
    """A network's weights, and what it followed in one clip. `plan` is the rollout that the guide was made from."""

    network: str
    weights: str
    guide: str | None = None
    plan: str | None = None


class Entry(Struct, frozen=True, omit_defaults=True, gc=False):
    """One clip in an artifact. Files are named by their SHA-256 checksums; the best of `attempts` is first.

    `take` names the recording of a clip that is one of its parts. `soft` and `treated_rigid` name objects.
    `mended` stands for `capture` where that was mended. `body` is the file of the robot that plays the clip, if any.
    A clip is `kept` whole, or has a `fault`. It may then have `stretches` that pass, between the frames `left_out`.
    A stretch that is taken as a clip of its own names its `parent`, in which it starts at `first_frame`.
    """

    source: str
    name: str
    subject: str = ""
    objects: tuple[str, ...] = ()
    frames: int = 0
    take: str = ""
    split: str = ""
    paper_split: str = ""
    approximate_body: bool = False
    soft: tuple[str, ...] = ()
    treated_rigid: tuple[str, ...] = ()
    assumed_masses: dict[str, float] = {}
    notes: tuple[str, ...] = ()
    capture: str | None = None
    meshes: tuple[str, ...] = ()
    mended: str | None = None
    zones: str | None = None
    figures: dict[str, float] = {}
    attempts: tuple[Attempt, ...] = ()
    kept: tuple[Stretch, ...] = ()
    fault: Fault | None = None
    decision: Decision | None = None
    lesson: Lesson | None = None
    body: str | None = None
    stretches: tuple[Stretch, ...] = ()
    left_out: tuple[Fault, ...] = ()
    parent: str | None = None
    first_frame: int = 0

    @property
    def id(self) -> str:
        return f"{self.source}/{self.name}"

    @property
    def key(self) -> str:
        """Of a person's decisions, which are for one body."""
        return f"{self.id} as {self.body[:12]}" if self.body else self.id

    @property
    def files(self) -> list[str]:
        planned = (file for attempt in self.attempts for file in (attempt.reference, attempt.rollout))
        taught = (self.lesson.weights, self.lesson.guide, self.lesson.plan) if self.lesson else ()
        own = self.capture, *self.meshes, self.mended, self.zones, self.body
        return [file for file in (*own, *planned, *taught) if file]

    @property
    def makers(self) -> list[str]:
        """The weights that made its attempts. They tell which clips those have seen."""
        return [attempt.settings[NETWORK] for attempt in self.attempts if NETWORK in attempt.settings]

    @property
    def kept_stretches(self) -> list[Stretch]:
        """A person's decision on a stretch comes before that on its clip."""
        return [each for each in self.stretches if not (said := each.decision or self.decision) or said.keep]

    def name_of(self, stretch: Stretch) -> str:
        return f"{self.name}_frames_{stretch.frames[0]}-{stretch.frames[1]}"

    def id_of(self, stretch: Stretch) -> str:
        return f"{self.source}/{self.name_of(stretch)}"

    @property
    def kept_by_hand(self) -> bool:
        """It fails and a person kept it: it is exported, marked as failed, and never trained on."""
        return bool(self.fault and self.decision and self.decision.keep)

    def matches(self, patterns: Iterable[str]) -> bool:
        return any(name == glob or fnmatchcase(name, glob) for glob in patterns for name in (self.name, self.id))


class Header(Struct, frozen=True):
    """How an artifact was made. `parents` maps each input's name to the checksum of its manifest.

    All its clips are played by one `body`. A robot's text is in `body_file`.
    """

    format_version: int
    name: str
    created: str
    parents: dict[str, str]
    settings: dict[str, Any]
    seed: int | None
    libraries: dict[str, str]
    clips: int
    body: str = HUMAN
    body_file: str | None = None


class Seal(Struct, frozen=True):
    """The checksum of all lines before the last."""

    sha256: str


@dataclass(frozen=True)
class Artifact:
    """A manifest as read. `entries` are by id, in order."""

    header: Header
    entries: dict[str, Entry]
    checksum: str

    @property
    def name(self) -> str:
        return self.header.name


def encode_manifest(header: Header, entries: Iterable[Entry]) -> bytes:
    encoder = msgspec.json.Encoder()
    body = encoder.encode_lines([header, *entries])
    return body + encoder.encode_lines([Seal(checksum(body))])


def is_sound(content: bytes) -> bool:
    end = _seal_at(content)
    return content[end:] == msgspec.json.encode(Seal(checksum(memoryview(content)[:end]))) + b"\n"


def refuse_if_newer(content: bytes, path: Path) -> None:
    with suppress(ValueError):
        refuse_newer(msgspec.json.decode(_first_line(content), type=Versioned).format_version, path)


def decode_header(content: bytes, path: Path) -> Header:
    refuse_if_newer(content, path)
    return msgspec.json.decode(_first_line(content), type=Header)


def decode_manifest(content: bytes, path: Path) -> Artifact:
    """Of content that `is_sound`."""
    header, start, end = decode_header(content, path), content.find(b"\n") + 1, _seal_at(content)
    entries = msgspec.json.Decoder(Entry).decode_lines(memoryview(content)[start:end])
    seal = msgspec.json.decode(content[end:], type=Seal)
    return Artifact(header, {entry.id: entry for entry in entries}, seal.sha256)


def _first_line(content: bytes) -> bytes:
    return content[: content.find(b"\n") + 1]


def _seal_at(content: bytes) -> int:
    return content.rfind(b"\n", 0, -1) + 1
