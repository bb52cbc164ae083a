"""Which clips the teachers and a student are examined on, and with which guides."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from hoirefine.learning.records import Card
from hoirefine.stages.batch import Batch
from hoirefine.stages.examining import Exam
from hoirefine.stages.grouping import subject_of
from hoirefine.stages.guiding import Guided, Recipe, can_be_prepared, guide_clips
from hoirefine.stages.pupils import recording_of
from hoirefine.stages.selection import carried_over
from hoirefine.stages.wording import count
from hoirefine.store.manifest import Entry, Fault
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits

Exams = dict[str, Exam | Fault]
# From a clip, the weights, the guide and the plan behind it.
Setter = Callable[[Entry, Path, str, str | None], Exam]


def of_teachers(workspace: Workspace, entries: dict[str, Entry], exam: Setter) -> Exams:
    lessons = {name: entry.lesson for name, entry in sorted(carried_over(workspace, "teachers", entries).items())}
    for weights in {lesson.weights for lesson in lessons.values() if lesson}:
        workspace.files.read(weights)
    return {
        name: exam(entries[name], workspace.files.path(each.weights), each.guide, each.plan)
        for name, each in lessons.items()
        if each and each.guide
    }


def of_student(
    batch: Batch, entries: list[Entry], weights: Path, card: Card, limits: Limits, mass_scale: float, exam: Setter
) -> dict[str, Exams]:
    """By the sections of the report."""

    def exams(clips: Sequence[Entry], source: Literal["refined", "prepared"]) -> Exams:
        found = guide_clips(batch, clips, Recipe(source, card.hands, limits, 0, mass_scale))
        return {
            entry.id: exam(entry, weights, each.guide, None) if isinstance(each := found[entry.id], Guided) else each
            for entry in clips
        }

    subjects, held_out, sections = set(card.subjects), set(card.held_out), {}
    parts: dict[str, list[Entry]] = {
        "training subjects": [],
        "test clips of training subjects": [],
        "test subjects": [],
    }
    for entry in entries:
        seen = "test clips of training subjects" if recording_of(entry) in held_out else "training subjects"
        parts[seen if subject_of(entry) in subjects else "test subjects"] += [entry] if entry.zones else []
    for name, own in parts.items():
        sections[f"{name}, refined"] = exams([entry for entry in own if entry.kept], "refined")
        sections[f"{name}, unrefined"] = exams(list(filter(can_be_prepared, own)), "prepared")
    if long := sum(not can_be_prepared(entry) for entry in entries):
        batch.reporter.say(f"Not counted as unrefined, for being too long to prepare: {count(long, 'clip')}.")
    return sections


def stretches_apart(sections: dict[str, Exams], entries: dict[str, Entry]) -> dict[str, Exams]:
    """A stretch is the easy part of a clip that fails, and would flatter the mean. No section is empty."""
    parted = {
        name + title: {clip: exam for clip, exam in exams.items() if bool(entries[clip].parent) == bool(title)}
        for name, exams in sections.items()
        for title in ("", ", stretches")
    }
    return {name: exams for name, exams in parted.items() if exams}
