"""Which clips, rollouts and teachers the student may learn from."""

from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace

from hoirefine.errors import ClipError, WorkspaceError
from hoirefine.learning.config import StudentConfig
from hoirefine.learning.records import Card, Hands, read_card
from hoirefine.stages.batch import Batch
from hoirefine.stages.filter import judge_clips
from hoirefine.stages.guiding import plan_of
from hoirefine.stages.selection import carried_over
from hoirefine.store.manifest import NETWORK, Entry, Lesson
from hoirefine.tracking.limits import Limits


@dataclass(frozen=True)
class Curriculum:
    """`unused` says why each clip that is not among the `entries` is left out."""

    entries: list[Entry]
    lessons: dict[str, Lesson]
    hands: Hands
    unused: dict[str, str]


def curriculum(batch: Batch, chosen: list[Entry], test: set[str], config: StudentConfig, limits: Limits) -> Curriculum:
    """A network that trained on one of the `test` clips gives neither labels nor rollouts."""
    files = batch.workspace.files

    @cache
    def card(weights: str) -> Card:
        return read_card(files.checked_path(weights))

    @cache
    def tainted(weights: str | None) -> bool:
        try:
            return bool(test and weights and test.intersection(card(weights).clips))
        except ClipError:  # its weights are lost, so it may have
            return True

    entries = {entry.id: entry for entry in chosen}
    clean = [
        replace(entry, attempts=attempts, kept=())
        for entry in chosen
        if entry.kept
        and (attempts := tuple(a for a in entry.attempts if not tainted(a.settings.get(NETWORK)))) != entry.attempts
    ]
    entries |= judge_clips(batch, clean, limits)[0]
    taught = carried_over(batch.workspace, "teachers", entries) if config.teachers else {}
    lessons = {name: entry.lesson for name, entry in taught.items() if entry.lesson}

    def obstacle(entry: Entry) -> str | None:
        if not entry.zones or (not entry.kept and (config.teachers or config.refined)):
            return "kept in part, which trains as stretches" if entry.kept_stretches else "not kept"
        if not (lesson := lessons.get(entry.id)):
            return "no teacher" if config.teachers else None
        if test and test.intersection(card(lesson.weights).clips):
            return "its teacher saw a test clip"
        if lesson.plan and not ((plan := plan_of(entry)) and plan.rollout == lesson.plan):
            return "its teacher follows an earlier plan, so run `refine --teachers N` again"
        return None

    unused = {name: cause for name, entry in entries.items() if (cause := obstacle(entry))}
    lessons = {name: lesson for name, lesson in lessons.items() if name not in unused}
    if len(hands := {card(lesson.weights).hands for lesson in lessons.values()}) > 1:
        raise WorkspaceError("Some teachers have full hands and some reduced. Narrow --clips, or train them alike.")
    usable = [entry for name, entry in entries.items() if name not in unused]
    return Curriculum(usable, lessons, hands.pop() if hands else "reduced", unused)
