"""A folder of stored files, an index of results, and numbered artifacts. It can be moved or copied."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from hoirefine.errors import ClipError, ConfigError, WorkspaceError
from hoirefine.store.disk import write_atomically
from hoirefine.store.files import Files
from hoirefine.store.index import Index
from hoirefine.store.manifest import HUMAN, Artifact, Entry, Header, encode_manifest, read_header, read_manifest
from hoirefine.store.version import FORMAT_VERSION, refuse_newer

if TYPE_CHECKING:
    from hoirefine.motion.body import Body
    from hoirefine.motion.capture import Capture
    from hoirefine.motion.clip import Clip, Zones
    from hoirefine.motion.rollout import Rollout

MARKER = "workspace.json"
ARTIFACT_NAME = re.compile(r"([a-z]+)@([0-9]+)")
# The kinds of artifact, in order, and the command that makes each.
COMMANDS = {
    "raw": "ingest",
    "contacts": "contacts",
    "refined": "refine",
    "teachers": "refine --teachers N",
    "filtered": "filter",
    "student": "distill",
}
CLIP_KINDS = ("raw", "contacts", "refined", "filtered")
LIBRARIES = ("hoirefine", "mujoco", "mjbatch", "trimesh", "numpy", "scipy", "h5py", "torch")


class Marker(msgspec.Struct):
    """The content of `workspace.json`."""

    format_version: int


class Workspace:
    """Opens `path`, or `$HOIREFINE_WORKSPACE`, or `./hoirefine-data`."""

    def __init__(self, path: Path | str | None = None, *, create: bool = False) -> None:
        self.path = workspace_path(path)
        self.files = Files(self.path / "files")
        self.index = Index(self.path / "index", self.files)
        marker = self.path / MARKER
        if create and not marker.exists():
            write_atomically(marker, msgspec.json.encode(Marker(FORMAT_VERSION)) + b"\n")
        if not marker.is_file():
            raise WorkspaceError(
                f"{self.path} is not a workspace. Make it with `hoirefine ingest`, or name one with -w."
            )
        try:
            refuse_newer(msgspec.json.decode(marker.read_bytes(), type=Marker).format_version, self.path)
        except ValueError as error:
            raise WorkspaceError(f'{marker} is damaged. It should hold {{"format_version": 1}}.') from error

    def names(self, kind: str | None = None) -> list[str]:
        """The artifacts of one kind or of all, each kind oldest first."""
        found = (ARTIFACT_NAME.fullmatch(path.stem) for path in (self.path / "artifacts").glob("*.jsonl"))
        order = {name: rank for rank, name in enumerate(COMMANDS)}
        matches = [match for match in found if match and kind in (None, match[1])]
        return [m[0] for m in sorted(matches, key=lambda m: (order.get(m[1], len(order)), m[1], int(m[2])))]

    def manifest_path(self, name: str) -> Path:
        return self.path / "artifacts" / f"{name}.jsonl"

    def header(self, name: str) -> Header:
        return read_header(self.manifest_path(name))

    def history(self, kind: str) -> Iterator[Artifact]:
        """Newest first, each read when it is reached."""
        return (read_manifest(self.manifest_path(name)) for name in reversed(self.names(kind)))

    def latest(self, kind: str) -> Artifact | None:
        return next(self.history(kind), None)

    def artifact(self, name: str, kinds: Sequence[str] = CLIP_KINDS) -> Artifact:
        """By a name such as `refined@2`, or the latest of a kind such as `refined`."""
        if name.partition("@")[0] not in kinds:
            raise ConfigError(f"{name!r} cannot be used here. Name one of: {', '.join(f'{k}@N' for k in kinds)}.")
        if name in self.names():
            return read_manifest(self.manifest_path(name))
        if name not in COMMANDS:
            raise ConfigError(f"{self.path} has no {name}. It has: {', '.join(self.names()) or 'nothing'}.")
        if latest := self.latest(name):
            return latest
        lacking = f"{name} clips" if name in CLIP_KINDS else name
        raise WorkspaceError(f"{self.path} has no {lacking} yet. Run `hoirefine {COMMANDS[name]}` first.")

    def capture(self, entry: Entry) -> "Capture":
        """Objects that `refine` was told to treat as rigid are no longer soft."""
        from hoirefine.motion.capture import Capture

        capture = self.files.get(_file(entry, entry.mended or entry.capture, "capture"), Capture)
        objects = (replace(item, soft=item.soft and item.name not in entry.treated_rigid) for item in capture.objects)
        return replace(capture, objects=tuple(objects))

    def body(self, entry: Entry) -> "Body":
        return self.files.get_body(entry.body)

    def zones(self, entry: Entry) -> "Zones":
        from hoirefine.motion.clip import Zones

        return self.files.get(_file(entry, entry.zones, "zones"), Zones)

    def rollouts(self, entry: Entry) -> tuple["Rollout", ...]:
        from hoirefine.motion.rollout import Rollout

        return tuple(self.files.get(attempt.rollout, Rollout) for attempt in entry.attempts)

    def read(self, entry: Entry) -> "Clip":
        """All that an entry names. The reference is the one that its best rollout followed."""
        from hoirefine.motion.clip import Clip, Reference

        reference = self.files.get(entry.attempts[0].reference, Reference) if entry.attempts else None
        zones = self.zones(entry) if entry.zones else None
        return Clip(self.capture(entry), zones, reference, self.rollouts(entry), entry.parent, entry.first_frame)

    def publish(
        self,
        kind: str,
        entries: Iterable[Entry],
        parents: Sequence[Artifact] = (),
        settings: dict[str, Any] | None = None,
        seed: int | None = None,
    ) -> Artifact:
        """Give the entries the next number, or return the latest artifact if it already says the same.

        A caller that builds on the latest artifact holds `lock` from reading it until this returns.
        """
        from importlib.metadata import version

        ordered = sorted(entries, key=lambda entry: entry.id)
        lineage = {parent.name: parent.checksum for parent in parents}
        robot = next((entry for entry in ordered if entry.body), None)
        body = (self.body(robot).name, robot.body) if robot else (HUMAN, None)
        with self.lock():
            latest = self.latest(kind)
            made = latest and (latest.header.parents, latest.header.settings, latest.header.seed)
            if latest and made == (lineage, settings or {}, seed) and list(latest.entries.values()) == ordered:
                return latest
            name = f"{kind}@{int(latest.name.partition('@')[2]) + 1 if latest else 1}"
            created = datetime.now(UTC).isoformat(timespec="seconds")
            libraries = {library: version(library) for library in LIBRARIES}
            header = Header(
                FORMAT_VERSION, name, created, lineage, settings or {}, seed, libraries, len(ordered), *body
            )
            write_atomically(self.manifest_path(name), encode_manifest(header, ordered))
        return read_manifest(self.manifest_path(name))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Held for moments, and re-entrant. The system frees it when its holder dies."""
        from filelock import FileLock

        with FileLock(self.path / "lock", is_singleton=True):
            yield


def _file(entry: Entry, name: str | None, part: str) -> str:
    if name is None:
        raise ClipError(f"{entry.id} has no {part}. {entry.fault.message if entry.fault else ''}".strip())
    return name


def workspace_path(path: Path | str | None = None) -> Path:
    return Path(path or os.environ.get("HOIREFINE_WORKSPACE") or "hoirefine-data").expanduser().absolute()
