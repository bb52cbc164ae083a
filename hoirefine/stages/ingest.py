"""Add a source's clips to a workspace, as the artifact `raw`."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec

from hoirefine.errors import ConfigError
from hoirefine.formats import intermimic, sources
from hoirefine.formats.body_models import MISSING, BodyModels
from hoirefine.formats.faults import unreadable
from hoirefine.formats.masses import read_masses
from hoirefine.formats.recording import Recording
from hoirefine.formats.take import FPS_RANGE, Take
from hoirefine.motion.arrays import FPS
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.pooling import SECONDS_PER_TAKE
from hoirefine.stages.reading import Reading, fingerprinter, store_clips
from hoirefine.stages.selection import Clips, select
from hoirefine.stages.summary import IngestSummary, tally
from hoirefine.stages.takes import Choices, read_takes
from hoirefine.store.files import Files
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry, Fault
from hoirefine.store.workspace import Workspace


def ingest(
    source: str,
    folder: Path | str = ".",
    *,
    objects: Path | str | None = None,
    masses: Path | str | None = None,
    body_models: Path | str | None = None,
    approximate_body: bool = False,
    fps: float | None = None,
    workspace: Path | str | None = None,
    clips: Clips = None,
    jobs: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> IngestSummary:
    """Read the clips in `folder`, with the meshes in `objects` and the kilograms in the table `masses`.

    `body_models` holds SMPL-H and SMPL-X files. With `approximate_body`, a fitted body stands in for a missing one.
    A clip replaces one of the same name and source. One that cannot be read is listed with its cause.
    """
    if source not in sources.MARKERS:
        raise ConfigError(f"There is no reader for {source!r}. Sources: {', '.join(sources.MARKERS)}.")
    if fps is not None and (source == intermimic.SOURCE or not FPS_RANGE[0] <= fps <= FPS_RANGE[1]):
        raise ConfigError(f"fps is from {FPS_RANGE[0]} to {FPS_RANGE[1]}, and does not apply to {intermimic.SOURCE}.")
    folder = Path(folder).expanduser()
    meshes, table = (Path(path).expanduser() if path else None for path in (objects, masses))
    if meshes and not meshes.is_dir():
        raise ConfigError(f"There is no folder {meshes} of meshes.")
    sources.check_folder(source, folder)
    folder, meshes = folder.absolute(), meshes and meshes.absolute()  # a cluster's workers start elsewhere

    def start(files: Iterable[Path]) -> Batch:
        one_of_each_kind = {path.suffix: path for path in files}.values()
        inputs = [path for path in one_of_each_kind if path.exists()]
        return Batch(Workspace(workspace, create=True), jobs, progress=progress, ray=ray, inputs=inputs)

    if source == intermimic.SOURCE:
        found = {recording.name: recording for recording in intermimic.find(folder, meshes, table)}
        recordings = [found[name] for name in _chosen(source, found, clips)]
        return add_recordings(start(path for recording in recordings for path in recording.files), recordings)
    choices = Choices(read_masses(table) if table else {}, BodyModels(body_models), approximate_body, fps)
    listing = sources.find_takes(source, folder, meshes)
    chosen = _chosen(source, listing, clips)
    batch = start(path for take in listing.values() if isinstance(take, Take) for path in take.files)
    outcomes, computed = read_takes(batch, source, listing, chosen, choices)
    mended = {take.bundle for take in listing.values() if isinstance(take, Take)} - listing.keys()
    return _publish(
        batch, {(source, name): end for name, end in outcomes.items()}, computed, {(source, m) for m in mended}
    )


def add_recordings(batch: Batch, recordings: Sequence[Recording]) -> IngestSummary:
    fingerprints, tasks = fingerprinter(), {}
    for recording in recordings:
        name, inputs = f"{recording.source}/{recording.name}", fingerprints(recording.files)
        key = result_key("recording", name, inputs, recording.settings)
        tasks[name] = Task(key, partial(_store, batch.workspace.files, recording), SECONDS_PER_TAKE)
    fresh: dict[str, Task[Reading]] = {}
    ends = batch.obtain("Reading", tasks, Reading, announce=fresh.update)
    return _publish(batch, {(r.source, r.name): ends[f"{r.source}/{r.name}"] for r in recordings}, len(fresh))


def _chosen(source: str, names: Iterable[str], clips: Clips) -> list[str]:
    return [entry.name for entry in select((Entry(source, name) for name in names), clips)]


def _store(files: Files, recording: Recording) -> Reading:
    try:
        capture = recording.read()
    except OSError as error:
        raise unreadable(error) from error
    return Reading(store_clips(files, recording.source, recording.name, {recording.name: capture}))


def _publish(
    batch: Batch,
    outcomes: Mapping[tuple[str, str], Reading | Fault],
    computed: int,
    mended: Collection[tuple[str, str]] = (),
) -> IngestSummary:
    """Outcomes are by source and recording. Each replaces all that its recording gave before.

    Forgetting the body models is no reason to lose clips that were read with them.
    """
    added = {
        entry.id: entry
        for (source, name), end in outcomes.items()
        for entry in ([Entry(source, name, fault=end)] if isinstance(end, Fault) else end.entries)
    }
    with batch.workspace.lock():
        earlier = latest.entries if (latest := batch.workspace.latest("raw")) else {}
        unread = {key for key, end in outcomes.items() if isinstance(end, Fault) and end.cause == MISSING}
        spared = unread & {_recording(entry) for entry in earlier.values() if entry.capture}
        renewed = {*outcomes, *mended} - spared
        entries = {name: entry for name, entry in earlier.items() if _recording(entry) not in renewed}
        entries |= {name: entry for name, entry in added.items() if _recording(entry) in renewed}
        artifact = batch.workspace.publish("raw", entries.values())
    read, now = [entry for entry in added.values() if entry.capture], {n: e.capture for n, e in entries.items()}
    details = {
        "motion_seconds": sum(entry.frames for entry in read) / FPS,
        "replaced": sorted(name for name, old in earlier.items() if old.capture and now.get(name) != old.capture),
        "assumed_masses": {name: mass for entry in read for name, mass in entry.assumed_masses.items()},
        "soft": dict(Counter(name for entry in read for name in entry.soft)),
        "notes": dict(Counter(note for entry in read for note in entry.notes).most_common()),
    }
    return msgspec.convert(tally(artifact.name, added.values(), read, computed) | details, IngestSummary)


def _recording(entry: Entry) -> tuple[str, str]:
    return entry.source, entry.take or entry.name
