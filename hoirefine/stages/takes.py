"""Read the takes of an SMPL source: first each subject's body and each session's floor, then the clips.

A take's key leaves out what is pooled from other takes. So takes that arrive later change no clip that is there.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TypeVar

from hoirefine.errors import ClipError
from hoirefine.formats.approximate import fit_body
from hoirefine.formats.assembly import REVISION, assemble
from hoirefine.formats.body_models import MISSING, BodyModel, BodyModels
from hoirefine.formats.floor import Floor, find_floor
from hoirefine.formats.footing import Footing, survey
from hoirefine.formats.posing import ApproximateBody, Body, pose
from hoirefine.formats.take import BodyKind, Listing, Motion, Take
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.reading import Reading, digest, fault_of, store_clips
from hoirefine.store.disk import checksum
from hoirefine.store.files import Files
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Fault

Group = TypeVar("Group", bound=Hashable)
SECONDS_PER_TAKE, SECONDS_PER_FILE, SECONDS_PER_FIT = 0.03, 0.0001, 2.0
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
    if choices.approximate_body:
        lacking = [take for take in takes.values() if isinstance(bodies[take.name], Fault)]
        bodies |= _approximate_bodies(batch, lacking, todo, stored, choices.fps)
    floors = _floors(batch, takes.values(), todo, bodies, choices.fps)
    tasks = {}
    for take in sorted(todo, key=lambda take: take.objects):  # so that a worker prepares each mesh once
        if isinstance(floor := floors[take.name], Fault):
            faults[take.name] = floor
            continue
        work = partial(
            _store, batch.workspace.files, source, take, bodies[take.name], floor, choices.masses, choices.fps
        )
        tasks[take.name] = Task(keys[take.name], work, _seconds(take))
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
    file_digest, keys = cache(digest), {}
    model_digest = cache(lambda model: checksum(model.joints.tobytes() + model.directions.tobytes()))
    for name, take in takes.items():
        body = bodies[name]
        made_with = model_digest(body) if isinstance(body, BodyModel) else body and choices.approximate_body
        files = [(path.name, file_digest(path)) for path in take.files]
        masses = [choices.masses.get(item.casefold()) for item in take.objects]
        facts = take.digest, take.objects, take.soft, take.body, take.world, take.labels
        keys[name] = result_key("take", REVISION, source, name, files, facts, made_with, masses, choices.fps)
    return keys


def _groups(takes: Iterable[Take], todo: Iterable[Take], group: Callable[[Take], Group]) -> dict[Group, list[Take]]:
    """The whole of each group that has a take to do."""
    wanted, groups = set(map(group, todo)), defaultdict(list)
    for take in takes:
        if group(take) in wanted:
            groups[group(take)].append(take)
    return groups


def _approximate_bodies(
    batch: Batch, lacking: list[Take], todo: list[Take], stored: Mapping[str, Reading], fps: float | None
) -> dict[str, ApproximateBody | Fault]:
    subjects = _groups(lacking, todo, lambda take: f"{take.labels.subject}/{take.body.model}/{take.body.gender}")
    earlier = ((who, stored.get(take.name)) for who, takes in subjects.items() for take in takes)
    fits: dict[str, ApproximateBody | Fault] = {who: read.body for who, read in earlier if read and read.body}
    work = {who: partial(fit_body, own, partial(_read, fps=fps)) for who, own in subjects.items() if who not in fits}
    fits |= batch.map("Fitting bodies", work, dict.fromkeys(work, SECONDS_PER_FIT))
    return {take.name: fits[who] for who, takes in subjects.items() for take in takes}


def _floors(
    batch: Batch, takes: Iterable[Take], todo: list[Take], bodies: Mapping[str, Body | Fault], fps: float | None
) -> dict[str, Floor | Fault]:
    floors: dict[str, Floor | Fault] = {
        take.name: Floor(take.world.up, take.world.floor)
        for take in todo
        if take.world.up and take.world.floor is not None
    }
    sessions = _groups(takes, (take for take in todo if take.name not in floors), lambda take: take.world)
    members = [take for own in sessions.values() for take in own]
    work = {take.name: partial(_survey, take, bodies[take.name], fps) for take in members}
    footings = batch.map("Finding the floor", work, {take.name: _seconds(take) for take in members})
    for world, own in sessions.items():
        try:
            floor: Floor | Fault = find_floor(world, [f for t in own if isinstance(f := footings[t.name], Footing)])
        except ClipError as error:
            floor = fault_of(error)
        floors |= {take.name: end if isinstance(end := footings[take.name], Fault) else floor for take in own}
    return floors


def _seconds(take: Take) -> float:
    return SECONDS_PER_TAKE + SECONDS_PER_FILE * len(take.files)


def _read(take: Take, fps: float | None) -> Motion:
    return replace(take.read(), fps=fps) if fps else take.read()


def _usable(body: Body | Fault) -> Body:
    """Asked after the take is read, so that one run shows its other faults too."""
    if isinstance(body, Fault):
        raise ClipError(body.message, body.cause)
    return body


def _survey(take: Take, body: Body | Fault, fps: float | None) -> Footing:
    return survey(pose(_read(take, fps), take.body, _usable(body)), take.world.up)


def _store(
    files: Files,
    source: str,
    take: Take,
    body: Body | Fault,
    floor: Floor,
    masses: Mapping[str, float],
    fps: float | None,
) -> Reading:
    clips = assemble(source, take, _read(take, fps), _usable(body), floor, masses)
    if len(errors := [clip for clip in clips.values() if isinstance(clip, ClipError)]) == len(clips):
        raise errors[0]  # and so it is tried again when more takes give a better floor
    return Reading(store_clips(files, source, take.name, clips), body if isinstance(body, ApproximateBody) else None)
