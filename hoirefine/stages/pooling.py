"""What several takes tell together: a subject's approximate body, and a session's floor."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from hoirefine.errors import ClipError
from hoirefine.formats.approximate import fit_body
from hoirefine.formats.floor import Floor, find_floor
from hoirefine.formats.footing import Footing, survey
from hoirefine.formats.posing import ApproximateBody, Body, pose
from hoirefine.formats.take import Motion, Take
from hoirefine.stages.batch import Batch
from hoirefine.stages.reading import Reading, fault_of
from hoirefine.store.manifest import Fault

Group = TypeVar("Group", bound=Hashable)
SECONDS_PER_TAKE, SECONDS_PER_FILE, SECONDS_PER_FIT = 0.03, 0.0001, 2.0


def _groups(takes: Iterable[Take], todo: Iterable[Take], group: Callable[[Take], Group]) -> dict[Group, list[Take]]:
    """The whole of each group that has a take to do."""
    wanted, groups = set(map(group, todo)), defaultdict(list)
    for take in takes:
        if group(take) in wanted:
            groups[group(take)].append(take)
    return groups


def fit_bodies(
    batch: Batch, lacking: list[Take], todo: list[Take], stored: Mapping[str, Reading], fps: float | None
) -> dict[str, ApproximateBody | Fault]:
    subjects = _groups(lacking, todo, lambda take: f"{take.labels.subject}/{take.body.model}/{take.body.gender}")
    earlier = ((who, stored.get(take.name)) for who, takes in subjects.items() for take in takes)
    fits: dict[str, ApproximateBody | Fault] = {who: read.body for who, read in earlier if read and read.body}
    work = {
        who: partial(fit_body, own, partial(read_motion, fps=fps)) for who, own in subjects.items() if who not in fits
    }
    fits |= batch.map("Fitting bodies", work, dict.fromkeys(work, SECONDS_PER_FIT))
    return {take.name: fits[who] for who, takes in subjects.items() for take in takes}


def find_floors(
    batch: Batch, takes: Iterable[Take], todo: list[Take], bodies: Mapping[str, Body | Fault], fps: float | None
) -> dict[str, Floor | Fault]:
    floors: dict[str, Floor | Fault] = {
        take.name: Floor(take.world.up, take.world.floor)
        for take in todo
        if take.world.up and take.world.floor is not None
    }
    sessions = _groups(takes, (take for take in todo if take.name not in floors), lambda take: take.world)
    members = sorted((take for own in sessions.values() for take in own), key=lambda take: take.objects)
    work = {take.name: partial(_survey, take, bodies[take.name], fps) for take in members}
    footings = batch.map("Finding the floor", work, {take.name: seconds_to_read(take) for take in members})
    for world, own in sessions.items():
        try:
            floor: Floor | Fault = find_floor(world, [f for t in own if isinstance(f := footings[t.name], Footing)])
        except ClipError as error:
            floor = fault_of(error)
        floors |= {take.name: end if isinstance(end := footings[take.name], Fault) else floor for take in own}
    return floors


def seconds_to_read(take: Take) -> float:
    return SECONDS_PER_TAKE + SECONDS_PER_FILE * len(take.files)


def read_motion(take: Take, fps: float | None) -> Motion:
    return replace(take.read(), fps=fps) if fps else take.read()


def usable(body: Body | Fault) -> Body:
    """Asked after the take is read, so that one run shows its other faults too."""
    if isinstance(body, Fault):
        raise ClipError(body.message, body.cause)
    return body


def _survey(take: Take, body: Body | Fault, fps: float | None) -> Footing:
    return survey(pose(read_motion(take, fps), take.body, usable(body)), take.world.up)
