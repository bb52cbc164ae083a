"""A folder of stored files, an index of results, and numbered artifacts. It can be moved or copied."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hoirefine.errors import ClipError, ConfigError, WorkspaceError
from hoirefine.store.artifacts import COMMANDS, Artifacts, kind_of
from hoirefine.store.disk import checksum
from hoirefine.store.files import Files
from hoirefine.store.index import Index
from hoirefine.store.locks import RUNNING, locked
from hoirefine.store.manifest import HUMAN, Artifact, Entry, Header, encode_manifest
from hoirefine.store.spares import Spares
from hoirefine.store.version import FORMAT_VERSION, MARKER, check_marker, write_marker

if TYPE_CHECKING:
    from hoirefine.motion.body import Body
    from hoirefine.motion.capture import Capture
    from hoirefine.motion.clip import Clip, Zones
    from hoirefine.motion.rollout import Rollout

CLIP_KINDS = ("raw", "contacts", "refined", "filtered")
LIBRARIES = ("hoirefine", "mujoco", "mjbatch", "trimesh", "numpy", "scipy", "h5py", "torch")


class Workspace(Artifacts):
    """Opens `path`, or `$HOIREFINE_WORKSPACE`, or `./hoirefine-data`. Unless `quiet`, it logs what it mends."""

    def __init__(self, path: Path | str | None = None, *, create: bool = False, quiet: bool = False) -> None:
        self.path = workspace_path(path)
        self.files = Files(self.path / "files")
        self.index = Index(self.path / "index", self.files)
        super().__init__(Spares(self.path, quiet))
        if create and not (self.path / MARKER).exists():
            write_marker(self.path)
        check_marker(self.spares)

    def history(self, kind: str) -> Iterator[Artifact]:
        """Newest first, each read when it is reached."""
        return map(self.manifest, reversed(self.names(kind)))

    def latest(self, kind: str) -> Artifact | None:
        return next(self.history(kind), None)

    def artifact(self, name: str, kinds: Sequence[str] = CLIP_KINDS) -> Artifact:
        """By a name such as `refined@2`, or the latest of a kind such as `refined`."""
        if kind_of(name) not in kinds:
            raise ConfigError(f"{name!r} cannot be used here. Name one of: {', '.join(f'{k}@N' for k in kinds)}.")
        if name in self.names():
            return self.manifest(name)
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
            same = latest and made == (lineage, settings or {}, seed) and list(latest.entries.values()) == ordered
            if latest and same and kind not in map(kind_of, self.lost()):
                return latest
            name = self._next_name(kind)
            created = datetime.now(UTC).isoformat(timespec="seconds")
            libraries = {library: version(library) for library in LIBRARIES}
            header = Header(
                FORMAT_VERSION, name, created, lineage, settings or {}, seed, libraries, len(ordered), *body
            )
            self._write_manifest(name, encode_manifest(header, ordered))
        return self.manifest(name)

    def lock(self) -> AbstractContextManager[None]:
        """Held for moments, and re-entrant."""
        return locked(self.path, self.path / "lock")

    def exporting(self, folder: Path) -> AbstractContextManager[None]:
        """Exports into one folder take turns."""
        return locked(self.path, self.path / RUNNING / f"{checksum(bytes(folder.resolve()))[:16]}.export")


def _file(entry: Entry, name: str | None, part: str) -> str:
    if name is None:
        raise ClipError(f"{entry.id} has no {part}. {entry.fault.message if entry.fault else ''}".strip())
    return name


def workspace_path(path: Path | str | None = None) -> Path:
    return Path(path or os.environ.get("HOIREFINE_WORKSPACE") or "hoirefine-data").expanduser().absolute()
