"""Measure teachers or a student, by one protocol."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Literal

from msgspec import Struct

from hoirefine.errors import ConfigError, WorkspaceError
from hoirefine.formats import mujoco
from hoirefine.learning.attempts import ATTEMPTS, PUSH
from hoirefine.learning.config import Preset
from hoirefine.learning.records import Card
from hoirefine.learning.scoring import UNPLAYABLE, mean_score
from hoirefine.stages import examining
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.examining import Exam, Result
from hoirefine.stages.export import folder_names
from hoirefine.stages.filter import limits_in_force, update_filter
from hoirefine.stages.grouping import subject_of
from hoirefine.stages.guiding import Guided, Recipe, guide_clips
from hoirefine.stages.selection import Clips, carried_over, current, select
from hoirefine.stages.settings import Config, as_json, read_settings
from hoirefine.stages.students import find_student
from hoirefine.stages.wording import count, duration
from hoirefine.store.disk import checksum
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry, Fault
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits

PROTOCOL = (
    f"Each clip gets {ATTEMPTS} attempts in CPU MuJoCo, from frame 0, with Gaussian noise of {PUSH} m/s on the root's "
    "horizontal velocity. An attempt succeeds if it reaches the last frame with no fall or early termination. "
    "Errors are against the capture, over the frames that an attempt lasts. Overall figures are means over clips."
)
Exams = dict[str, Exam | Fault]


class Section(Struct, frozen=True):
    """A clip with one of the `faults` could not be played, and counts as failing at once."""

    name: str
    clips: dict[str, Result]
    overall: Result
    faults: dict[str, Fault]


class Evaluation(Struct, frozen=True):
    """`headline` is the count that the preset puts first: `score` or, as published, `best_of_many`."""

    protocol: str
    headline: Literal["score", "best_of_many"]
    mass_scale: float
    sections: list[Section]
    exported: Path | None


def evaluate(
    what: Literal["teachers", "student"],
    *,
    workspace: Path | str | None = None,
    checkpoint: Path | str | None = None,
    mass_scale: float = 1.0,
    export: Path | str | None = None,
    preset: Preset = "default",
    clips: Clips = None,
    config: Config = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Evaluation:
    """Play each clip many times. `checkpoint` is a student's file, or the workspace or artifact that has it.

    `export` is a folder for each clip's first attempt, in the `mujoco` layout; a student's has one for each section.
    """
    settings = read_settings(config, preset)
    if what not in ("teachers", "student") or not 0 < mass_scale < math.inf or seed < 0:
        raise ConfigError("Evaluate `teachers` or `student`, with a mass scale above 0 and a seed of 0 or more.")
    if what == "teachers" and (checkpoint or mass_scale != 1):
        raise ConfigError("--checkpoint and --mass-scale are for the student.")
    batch = Batch(opened := Workspace(workspace), jobs, progress=progress)
    limits = limits_in_force(opened, settings)
    if what == "teachers":
        opened.artifact("teachers", ["teachers"])
        entries = {entry.id: entry for entry in select(current(opened).values(), clips)}
        sections = {"teachers": _of_teachers(opened, entries, limits, seed)}
        if sections["teachers"] and (untaught := len(entries) - len(sections["teachers"])):
            batch.reporter.say(f"Not counted, for want of a teacher: {count(untaught, 'clip')}.")
    else:
        weights, card = find_student(opened, checkpoint)
        entries = {entry.id: entry for entry in select(update_filter(batch, settings).entries.values(), clips)}
        sections = _of_student(batch, list(entries.values()), weights, card, limits, seed, mass_scale)
    if not (sections := {name: exams for name, exams in sections.items() if exams}):
        raise WorkspaceError(f"None of these clips can be played by the {what}. See `hoirefine status`.")
    out = Path(export).expanduser() if export else None
    if out:
        _export(batch, sections, out, folder_names(entries.values()), nested=what == "student")
    results = [_section(batch, name, exams, entries) for name, exams in sections.items()]
    return Evaluation(PROTOCOL, "best_of_many" if preset == "paper" else "score", mass_scale, results, out)


def _of_teachers(workspace: Workspace, entries: dict[str, Entry], limits: Limits, seed: int) -> Exams:
    lessons = {name: entry.lesson for name, entry in sorted(carried_over(workspace, "teachers", entries).items())}
    for weights in {lesson.weights for lesson in lessons.values() if lesson}:
        workspace.files.read(weights)
    return {
        name: Exam(workspace, entries[name], workspace.files.path(each.weights), each.guide, each.plan, limits, seed, 1)
        for name, each in lessons.items()
        if each and each.guide
    }


def _of_student(
    batch: Batch, entries: list[Entry], weights: Path, card: Card, limits: Limits, seed: int, mass_scale: float
) -> dict[str, Exams]:
    def exams(clips: Sequence[Entry], source: Literal["refined", "prepared"]) -> Exams:
        found = guide_clips(batch, clips, Recipe(source, card.hands, limits, 0, mass_scale))
        return {
            entry.id: Exam(batch.workspace, entry, weights, each.guide, None, limits, seed, mass_scale)
            if isinstance(each := found[entry.id], Guided)
            else each
            for entry in clips
        }

    subjects, held_out, sections = set(card.subjects), set(card.held_out), {}
    parts: dict[str, list[Entry]] = {
        "training subjects": [],
        "test clips of training subjects": [],
        "test subjects": [],
    }
    for entry in entries:
        seen = "test clips of training subjects" if entry.id in held_out else "training subjects"
        parts[seen if subject_of(entry) in subjects else "test subjects"] += [entry] if entry.zones else []
    for name, own in parts.items():
        sections[f"{name}, refined"] = exams([entry for entry in own if entry.kept], "refined")
        sections[f"{name}, unrefined"] = exams(own, "prepared")
    return sections


def _section(batch: Batch, name: str, exams: Exams, entries: dict[str, Entry]) -> Section:
    ready = {clip: exam for clip, exam in exams.items() if isinstance(exam, Exam)}
    networks = {path: checksum(path.read_bytes()) for path in {exam.weights for exam in ready.values()}}
    tasks = {}
    for clip, exam in sorted(ready.items(), key=lambda item: -item[1].entry.frames):
        inputs = networks[exam.weights], exam.guide, exam.plan, exam.entry.capture, exam.entry.zones
        key = result_key("exam", examining.REVISION, inputs, as_json(exam.limits), exam.seed)
        tasks[clip] = Task(key, exam.take, exam.entry.frames * examining.SECONDS_PER_FRAME)
    stored = batch.stored(tasks, Result)
    if todo := {clip: task for clip, task in tasks.items() if clip not in stored}:
        seconds = sum(task.seconds for task in todo.values()) / min(batch.cores, len(todo))
        batch.reporter.say(f"Evaluating {count(len(todo), 'clip')} ({name}): expect up to {duration(seconds)}.")
    found = {**exams, **stored, **batch.run("Attempts", todo)}
    results = {
        clip: each if isinstance(each, Result) else Result(entries[clip].frames, UNPLAYABLE, 0, UNPLAYABLE)
        for clip, each in sorted(found.items())
    }
    faults = {clip: each for clip, each in found.items() if isinstance(each, Fault)}
    return Section(name, results, _overall(list(results.values())), faults)


def _overall(results: list[Result]) -> Result:
    names = dict.fromkeys(name for result in results for name in result.baselines)
    return Result(
        fmean(result.frames for result in results),
        mean_score([result.score for result in results]),
        fmean(result.passing for result in results),
        mean_score([result.best_of_many for result in results]),
        {name: mean_score([r.baselines[name] for r in results if name in r.baselines]) for name in names},
    )


def _export(batch: Batch, sections: dict[str, Exams], out: Path, names: dict[str, str], *, nested: bool) -> None:
    work = {}
    for section, exams in sections.items():
        for clip, exam in exams.items():
            folder = (out / "-".join(section.replace(",", "").split()) if nested else out) / names[clip]
            if mujoco.holds_other_files(folder):
                raise ConfigError(f"{folder} holds files that hoirefine did not export. Name another folder.")
            if isinstance(exam, Exam):
                work[str(folder)] = partial(exam.export, folder)
    for name, fault in batch.map("Exporting", work, dict.fromkeys(work, 4.0)).items():
        if fault:
            batch.reporter.say(f"{name} is not exported: {fault.message}")
