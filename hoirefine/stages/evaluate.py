"""Measure teachers or a student, by one protocol."""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Literal

from msgspec import Struct

from hoirefine.errors import ConfigError, WorkspaceError
from hoirefine.learning.attempts import ATTEMPTS, PUSH
from hoirefine.learning.config import TRUE_SCENE, Preset, Randomisation
from hoirefine.learning.scoring import UNPLAYABLE, mean_score
from hoirefine.stages import examining
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.bodies import latest_body
from hoirefine.stages.examining import Exam, Result, Taken
from hoirefine.stages.exams import Exams, of_student, of_teachers, stretches_apart
from hoirefine.stages.export_rollouts import folder_names, refuse_taken
from hoirefine.stages.filter import judge_clips, limits_in_force
from hoirefine.stages.guiding import played_from
from hoirefine.stages.pupils import judged_for, with_stretches
from hoirefine.stages.selection import Clips, current, select
from hoirefine.stages.settings import Config, as_json, read_settings
from hoirefine.stages.students import body_file_for, find_student
from hoirefine.stages.wording import count, duration
from hoirefine.store.disk import checksum
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry, Fault
from hoirefine.store.workspace import Workspace

PROTOCOL = (
    f"Each clip gets {ATTEMPTS} attempts in CPU MuJoCo, from frame 0, with Gaussian noise of {PUSH} m/s on the root's "
    "horizontal velocity. An attempt succeeds if it reaches the last frame with no fall or early termination. "
    "Errors are against the capture, over the frames that an attempt lasts. Overall figures are means over clips."
)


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
    body: str
    randomised: Randomisation | None


def evaluate(
    what: Literal["teachers", "student"],
    *,
    workspace: Path | str | None = None,
    checkpoint: Path | str | None = None,
    mass_scale: float = 1.0,
    randomise: bool = False,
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
    With `randomise`, each attempt draws from the ranges in the `randomise` table of `what`.
    """
    settings = read_settings(config, preset)
    if what not in ("teachers", "student") or not 0 < mass_scale < math.inf or seed < 0:
        raise ConfigError("Evaluate `teachers` or `student`, with a mass scale above 0 and a seed of 0 or more.")
    if what == "teachers" and (checkpoint or mass_scale != 1):
        raise ConfigError("--checkpoint and --mass-scale are for the student.")
    ranges = _ranges(getattr(settings, what).randomise, what, bool(export)) if randomise else TRUE_SCENE
    batch = Batch(opened := Workspace(workspace), jobs, progress=progress)
    limits, student = limits_in_force(opened, settings), find_student(opened, checkpoint) if what == "student" else None
    if student:
        robot = body_file_for(opened, student[1])
        chosen = select(judged_for(batch, settings, robot)[1].values(), clips)
    else:
        opened.artifact("teachers", ["teachers"])
        robot, found = latest_body(opened), select(current(opened).values(), clips)
        judged = judge_clips(batch, (entry for entry in found if entry.attempts), limits)[0]
        chosen = [judged.get(entry.id, entry) for entry in found]
    entries, body = {entry.id: entry for entry in with_stretches(batch, chosen)}, opened.files.get_body(robot).name
    exam = partial(Exam, opened, limits=limits, seed=seed, mass_scale=mass_scale, ranges=ranges)
    if student:
        sections = of_student(batch, list(entries.values()), *student, limits, mass_scale, exam)
    else:
        sections = {"teachers": of_teachers(opened, entries, exam)}
        untaught = sum(name not in sections["teachers"] and not entry.kept_stretches for name, entry in entries.items())
        if sections["teachers"] and untaught:
            batch.reporter.say(f"Not counted, for want of a teacher: {count(untaught, 'clip')}.")
    if not (sections := stretches_apart(sections, entries)):
        raise WorkspaceError(f"None of these clips can be played by the {what} on the {body}. See `hoirefine status`.")
    out = Path(export).expanduser() if export else None
    folders = _folders(sections, out, folder_names(entries.values()), body, nested=bool(student)) if out else {}
    taken = {name: _take(batch, name, exams) for name, exams in sections.items()}
    _export(batch, {folder: (sections[part][clip], taken[part][clip]) for (part, clip), folder in folders.items()})
    results = [_section(name, found, entries, ranges) for name, found in taken.items()]
    headline: Literal["score", "best_of_many"] = "best_of_many" if preset == "paper" else "score"
    return Evaluation(PROTOCOL, headline, mass_scale, results, out, body, ranges or None)


def _ranges(ranges: Randomisation, what: str, exporting: bool) -> Randomisation:
    if not ranges:
        raise ConfigError(f"--randomise needs ranges. Give them under [{what}.randomise] in --config.")
    if exporting:
        raise ConfigError("Only attempts in the true scene are exported. Leave out --randomise or --export.")
    return ranges


def _take(batch: Batch, name: str, exams: Exams) -> dict[str, Taken | Fault]:
    def announce(todo: Mapping[str, Task[Taken]]) -> None:
        seconds = sum(task.seconds for task in todo.values()) / min(batch.cores, len(todo))
        batch.reporter.say(f"Evaluating {count(len(todo), 'clip')} ({name}): expect up to {duration(seconds)}.")

    ready = {clip: exam for clip, exam in exams.items() if isinstance(exam, Exam)}
    networks = {path: checksum(path.read_bytes()) for path in {exam.weights for exam in ready.values()}}
    tasks = {}
    for clip, exam in sorted(ready.items(), key=lambda item: -item[1].entry.frames):
        inputs = networks[exam.weights], exam.guide, exam.plan, played_from(exam.entry)
        key = result_key("exam", examining.REVISION, inputs, as_json(exam.limits), as_json(exam.ranges), exam.seed)
        tasks[clip] = Task(key, exam.take, exam.entry.frames * examining.SECONDS_PER_FRAME)
    faults = {clip: exam for clip, exam in exams.items() if isinstance(exam, Fault)}
    return faults | batch.obtain("Attempts", tasks, Taken, announce=announce)


def _section(name: str, found: dict[str, Taken | Fault], entries: dict[str, Entry], ranges: Randomisation) -> Section:
    failed = UNPLAYABLE, None if ranges else 0, UNPLAYABLE
    results = {
        clip: each.result if isinstance(each, Taken) else Result(entries[clip].frames, *failed)
        for clip, each in sorted(found.items())
    }
    faults = {clip: each for clip, each in found.items() if isinstance(each, Fault)}
    return Section(name, results, _overall(list(results.values())), faults)


def _overall(results: list[Result]) -> Result:
    names = dict.fromkeys(name for result in results for name in result.baselines)
    passing = [result.passing for result in results if result.passing is not None]
    return Result(
        fmean(result.frames for result in results),
        mean_score([result.score for result in results]),
        fmean(passing) if passing else None,
        mean_score([result.best_of_many for result in results]),
        {name: mean_score([r.baselines[name] for r in results if name in r.baselines]) for name in names},
    )


def _folders(
    sections: dict[str, Exams], out: Path, names: dict[str, str], body: str, *, nested: bool
) -> dict[tuple[str, str], Path]:
    """By section and clip."""
    folders = {
        (section, clip): (out / "-".join(section.replace(",", "").split()) if nested else out) / names[clip]
        for section, exams in sections.items()
        for clip in exams
    }
    refuse_taken(folders.values(), body)
    return folders


def _export(batch: Batch, attempts: dict[Path, tuple[Exam | Fault, Taken | Fault]]) -> None:
    work = {
        str(folder): partial(exam.export, taken.first, folder)
        for folder, (exam, taken) in attempts.items()
        if isinstance(exam, Exam) and isinstance(taken, Taken) and taken.first
    }
    for name, fault in batch.map("Exporting", work, dict.fromkeys(work, 0.2)).items():
        if fault:
            batch.reporter.say(f"{name} is not exported: {fault.message}")
