"""Distil the teachers into one controller for all clips, as the artifact `student`."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hoirefine.errors import HoirefineError, WorkspaceError
from hoirefine.learning.config import Preset, StudentConfig
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.bodies import choose_body, latest_body
from hoirefine.stages.curriculum import curriculum
from hoirefine.stages.distilling import Distiller
from hoirefine.stages.filter import limits_in_force
from hoirefine.stages.guiding import Guided, Recipe, can_be_prepared, guide_clips
from hoirefine.stages.holding_out import held_out
from hoirefine.stages.pupils import judged_for, with_stretches
from hoirefine.stages.selection import Clips, select
from hoirefine.stages.settings import Config, as_json, read_settings
from hoirefine.stages.training import Trained, choose_site, latest, seconds_of
from hoirefine.stages.wording import count, duration
from hoirefine.store.index import result_key
from hoirefine.store.manifest import HUMAN, Artifact, Fault, Lesson
from hoirefine.store.workspace import Workspace

MINUTES = 60


class DistillSummary(Struct, frozen=True):
    """`unused` says why each other clip was not trained on. `success` and `duration` are of the best check."""

    artifact: str
    weights: Path
    trained_on: list[str]
    held_out: list[str]
    unused: dict[str, str]
    samples: int
    seconds: float
    success: float
    duration: float


def distill(
    *,
    workspace: Path | str | None = None,
    body: Path | str | None = None,
    body_file: Path | str | None = None,
    minutes: float | None = None,
    network: Literal["transformer", "mlp"] | None = None,
    split: Path | str | None = None,
    test_subjects: Sequence[str] | str = (),
    preset: Preset = "default",
    sim: str = "auto",
    isaac_python: Path | str | None = None,
    clips: Clips = None,
    config: Config = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> DistillSummary:
    """Train a student for `minutes` on the kept clips, from their teachers.

    `split` is `paper`, `publisher` or a file of test clips. Test clips and their teachers take no part.
    `body` and `body_file` are as for `refine`. By default it is the body of the latest `refine`.
    """
    settings = read_settings(config, preset)
    learning = settings.student or StudentConfig()
    learning = dataclasses.replace(learning, network=network or learning.network)
    seconds = seconds_of(MINUTES if minutes is None and not learning.samples else minutes)
    batch = Batch(opened := Workspace(workspace), jobs, progress=progress)
    robot = choose_body(opened, body or HUMAN, body_file) if body or body_file else latest_body(opened)
    parents = [_teachers(opened, robot)] if learning.teachers else []
    (site := choose_site(batch, sim, isaac_python)).require(opened.files.get_body(robot), learning.randomise)
    (source, judged), limits = judged_for(batch, settings, robot), limits_in_force(opened, settings)
    test = held_out(list(judged.values()), split, test_subjects)
    chosen = [entry for entry in select(judged.values(), clips) if entry.id not in test]
    taught = curriculum(batch, with_stretches(batch, chosen), test, learning, limits)
    entries, hands, unused = taught.entries, taught.hands, dict(taught.unused)

    def guides(source: Literal["refined", "prepared"], share: float) -> dict[str, str]:
        # A clip that is too long to prepare still trains on its refined motion.
        own = [entry for entry in entries if source == "refined" or not learning.refined or can_be_prepared(entry)]
        found = guide_clips(batch, own, Recipe(source, hands, limits)) if share else {}
        unused.update({name: each.message for name, each in found.items() if isinstance(each, Fault)})
        return {name: each.guide for name, each in found.items() if isinstance(each, Guided)}

    refined, prepared = guides("refined", learning.refined), guides("prepared", 1 - learning.refined)
    if not (entries := [entry for entry in entries if entry.id not in unused]):
        causes = sorted({*unused.values(), *(["held out"] if test else [])})
        raise WorkspaceError(f"No clip is left to train on: {'; '.join(causes)}. See `hoirefine status`.")
    lessons = {name: lesson for name, lesson in taught.lessons.items() if name not in unused}
    distiller = Distiller(opened, entries, sorted(test), refined, prepared, lessons, hands, learning, limits, seed)
    trained = _train(batch, distiller, partial(distiller.train, site, batch.cores, seconds), seconds)

    own = {entry.id: replace(entry, lesson=Lesson("student", trained.weights)) for entry in entries}
    artifact = opened.publish("student", (judged | own).values(), [source, *parents], as_json(learning), seed)
    done, path = trained.progress, opened.files.path(trained.weights)
    figures = done.samples, done.seconds, done.best.success, done.best.duration
    return DistillSummary(artifact.name, path, list(own), sorted(test), unused, *figures)


def _teachers(workspace: Workspace, robot: str | None) -> Artifact:
    if names := [name for name in workspace.names("teachers") if workspace.header(name).body_file == robot]:
        return workspace.artifact(names[-1], ["teachers"])
    name = workspace.files.get_body(robot).name
    option = f" --body {name}" if robot else ""
    raise WorkspaceError(
        f"{workspace.path} has no teachers for the {name} yet. Run `hoirefine refine --teachers N{option}` first."
    )


def _train(batch: Batch, distiller: Distiller, work: "partial[Trained]", seconds: float) -> Trained:
    samples = distiller.config.samples
    key = result_key("distilled", distiller.key, str(seconds), samples)
    if stored := latest(batch.workspace, key):
        return stored
    budget = f"{samples:,} samples" if samples else duration(seconds)
    batch.reporter.say(
        f"Distilling {count(len(distiller.entries), 'clip')} for {budget}. "
        f"If it is stopped, the same command resumes. Curves: tensorboard --logdir {batch.workspace.path / 'runs'}"
    )
    outcome = batch.run("Training", {"student": Task(key, work, min(seconds, samples / 500 or seconds))}, isolated=True)
    if isinstance(trained := outcome["student"], Fault):
        raise HoirefineError(f"Training stopped: {trained.message}")
    return trained
