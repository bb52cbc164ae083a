"""Add a source's clips to a workspace, as the artifact `raw`."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from hashlib import file_digest
from pathlib import Path

import msgspec

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats import intermimic
from hoirefine.formats.recording import Recording
from hoirefine.motion.arrays import FPS
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.selection import Clips, select
from hoirefine.stages.summary import IngestSummary, tally
from hoirefine.store.files import Files
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace

READERS: dict[str, Callable[[Path, Path | None, Path | None], list[Recording]]] = {intermimic.SOURCE: intermimic.find}
SECONDS_PER_CLIP = 0.03


def ingest(
    source: str,
    folder: Path | str = ".",
    *,
    objects: Path | str | None = None,
    masses: Path | str | None = None,
    workspace: Path | str | None = None,
    clips: Clips = None,
    jobs: int | None = None,
    progress: bool = True,
) -> IngestSummary:
    """Read the clips in `folder`, with the meshes in `objects` and the kilograms in the table `masses`.

    A clip replaces one of the same name and source. One that cannot be read is listed with its cause.
    """
    if source not in READERS:
        raise ConfigError(f"There is no reader for {source!r}. Sources: {', '.join(READERS)}.")
    found = READERS[source](Path(folder), Path(objects) if objects else None, Path(masses) if masses else None)
    chosen = {entry.name for entry in select(map(_blank, found), clips)}
    batch = Batch(Workspace(workspace, create=True), jobs, progress=progress)
    return add_recordings(batch, [recording for recording in found if recording.name in chosen])


def add_recordings(batch: Batch, recordings: Sequence[Recording]) -> IngestSummary:
    workspace, digest = batch.workspace, cache(_digest)
    by_id = {_blank(recording).id: recording for recording in recordings}

    def task(entry: Entry) -> Task[Entry]:
        recording = by_id[entry.id]
        inputs = [(path.name, digest(path)) for path in recording.files]
        key = result_key("ingest", entry.id, inputs, recording.settings)
        return Task(key, partial(_store, workspace.files, recording), SECONDS_PER_CLIP)

    added, computed = batch.update("Reading", [_blank(recording) for recording in recordings], task)
    with workspace.lock():
        earlier = latest.entries if (latest := workspace.latest("raw")) else {}
        artifact = workspace.publish("raw", (earlier | added).values())
    read = [entry for entry in added.values() if entry.capture]
    details = {
        "motion_seconds": sum(entry.frames for entry in read) / FPS,
        "replaced": sorted(n for n, old in earlier.items() if old.capture and added.get(n, old).capture != old.capture),
        "assumed_masses": {name: mass for entry in read for name, mass in entry.assumed_masses.items()},
        "notes": dict(Counter(note for entry in read for note in entry.notes)),
    }
    return msgspec.convert(tally(artifact.name, added.values(), read, computed) | details, IngestSummary)


def _blank(recording: Recording) -> Entry:
    return Entry(recording.source, recording.name)


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"  # reading the clip meets the same error, and reports it


def _store(files: Files, recording: Recording) -> Entry:
    try:
        capture = recording.read()
    except OSError as error:
        raise ClipError(f"Cannot read {error.filename}: {error.strerror}.", "unreadable file") from error
    return Entry(
        source=recording.source,
        name=recording.name,
        subject=capture.subject,
        objects=tuple(moving.name for moving in capture.objects),
        frames=capture.frames,
        assumed_masses={moving.name: moving.mass for moving in capture.objects if moving.mass_assumed},
        notes=capture.notes,
        capture=files.put(capture),
        meshes=tuple(files.put_mesh(moving.mesh) for moving in capture.objects),
    )
