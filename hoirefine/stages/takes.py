"""Read the takes of an SMPL source: first each subject's body and each session's floor, then the clips.

A take's key leaves out what is pooled from other takes. So takes that arrive later change no clip that is there.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial

from hoirefine.errors import ClipError
from hoirefine.formats.assembly import REVISION, assemble
from hoirefine.formats.body_models import MISSING, BodyModel, BodyModels
from hoirefine.formats.floor import Floor
from hoirefine.formats.posing import ApproximateBody, Body
from hoirefine.formats.take import BodyKind, Listing, Take
from hoirefine.formats.text import folded
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.pooling import find_floors, fit_bodies, read_motion, seconds_to_read, usable
from hoirefine.stages.reading import Reading, fault_of, fingerprinter, store_clips
from hoirefine.stages.wording import count, duration
from hoirefine.store.disk import checksum
from hoirefine.store.files import Files
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Fault

WORTH_ANNOUNCING = 30
MEGABYTES_PER_HOUR = 170
WITHOUT_MODEL = "Or go on without it, less exactly, with --approximate-body."


@dataclass(frozen=True)
class Choices:
    """What the user asked for. `fps` replaces the source's frame rate."""

    masses: Mapping[str, float]
    models: BodyModels
    approximate_body: bool
    fps: float | None


def read_takes(
    batch: Batch, source: str, listing: Listing, chosen: Iterable[str], choices: Choices
) -> tuple[dict[str, Reading | Fault], int]:
    """Each chosen take's outcome, and how many were not already stored. The others still inform bodies and floors."""
    faults = {name: fault_of(take) for name, take in listing.items() if isinstance(take, ClipError)}
    takes = {name: take for name, take in listing.items() if isinstance(take, Take)}
    models = {kind: _model(kind, choices) for kind in {take.body for take in takes.values() if take.needs_model}}
    bodies: dict[str, Body | Fault] = {
        name: models[take.body] if take.needs_model else None for name, take in takes.items()
    }
    keys = _keys(source, takes, bodies, choices)
    stored = {name: found for name, key in keys.items() if (found := batch.workspace.index.get(key, Reading))}
    new = [name for name in chosen if name not in stored]

    todo = [takes[name] for name in new if name in takes]
    if (seconds := sum(map(seconds_to_read, todo)) / batch.cores) > WORTH_ANNOUNCING:
        batch.reporter.say(
            f"Reading {count(len(todo), 'recording')}: expect {duration(seconds)} or more, and {MEGABYTES_PER_HOUR} MB "
            "for each hour of motion. If it is stopped, the same command resumes."
        )
    if choices.approximate_body:
        lacking = [take for take in takes.values() if isinstance(bodies[take.name], Fault)]
        bodies |= fit_bodies(batch, lacking, todo, stored, choices.fps)
    floors = find_floors(batch, takes.values(), todo, bodies, choices.fps)
    tasks = {}
    for take in sorted(todo, key=lambda take: take.objects):  # so that a worker prepares each mesh once
        if isinstance(floor := floors[take.name], Fault):
            faults[take.name] = floor
            continue
        work = partial(
            _store, batch.workspace.files, source, take, bodies[take.name], floor, choices.masses, choices.fps
        )
        tasks[take.name] = Task(keys[take.name], work, seconds_to_read(take))
    outcomes: dict[str, Reading | Fault] = {**stored, **faults, **batch.run("Reading", tasks)}
    return {name: outcomes[name] for name in chosen}, len(new)


def _model(kind: BodyKind, choices: Choices) -> BodyModel | Fault:
    try:
        return choices.models.load(kind)
    except ClipError as error:
        return Fault(MISSING, f"{error} {WITHOUT_MODEL}")


def _keys(
    source: str, takes: Mapping[str, Take], bodies: Mapping[str, Body | Fault], choices: Choices
) -> dict[str, str]:
    fingerprints, keys = fingerprinter(), {}
    model_digest = cache(lambda model: checksum(model.joints.tobytes() + model.directions.tobytes()))
    for name, take in takes.items():
        body = bodies[name]
        made_with = model_digest(body) if isinstance(body, BodyModel) else body and choices.approximate_body
        files = fingerprints(take.files)
        masses = [choices.masses.get(folded(item)) for item in take.objects]
        facts = take.digest, take.objects, take.soft, take.body, take.world, take.labels
        keys[name] = result_key("take", REVISION, source, name, files, facts, made_with, masses, choices.fps)
    return keys


def _store(
    files: Files,
    source: str,
    take: Take,
    body: Body | Fault,
    floor: Floor,
    masses: Mapping[str, float],
    fps: float | None,
) -> Reading:
    clips = assemble(source, take, read_motion(take, fps), usable(body), floor, masses)
    if len(errors := [clip for clip in clips.values() if isinstance(clip, ClipError)]) == len(clips):
        raise errors[0]  # and so it is tried again when more takes give a better floor
    return Reading(store_clips(files, source, take.name, clips), body if isinstance(body, ApproximateBody) else None)
