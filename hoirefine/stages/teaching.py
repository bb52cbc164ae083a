"""Train teachers, as the artifact `teachers`, and let each try its clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from msgspec.structs import replace

from hoirefine.learning.attempts import ATTEMPTS
from hoirefine.learning.bodies import with_hands
from hoirefine.learning.config import TeacherConfig
from hoirefine.motion.arrays import FPS
from hoirefine.stages import performing
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.grouping import group_clips, subject_of
from hoirefine.stages.guiding import SECONDS_PER_MOTION_SECOND, Guided, Recipe, guide_clips, played_from
from hoirefine.stages.selection import carried_over
from hoirefine.stages.settings import as_json
from hoirefine.stages.summary import TeacherSummary
from hoirefine.stages.timetable import expected, train_all
from hoirefine.stages.training import Site, Trained
from hoirefine.stages.tutoring import Tutor
from hoirefine.stages.wording import count, duration
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Artifact, Entry, Fault, Lesson
from hoirefine.tracking.limits import Limits


@dataclass(frozen=True)
class Taught:
    """Each of `entries` has a teacher's attempt. `faults` are of the clips that got no teacher."""

    artifact: str
    teachers: list[TeacherSummary]
    entries: dict[str, Entry]
    faults: dict[str, Fault]


@dataclass(frozen=True)
class School:
    """`robot` is the stored file of the body, unless that is the human."""

    batch: Batch
    teachers: int
    config: TeacherConfig
    site: Site
    seconds: float
    limits: Limits
    seed: int
    robot: str | None = None

    def __post_init__(self) -> None:
        body = self.batch.workspace.files.get_body(self.robot)
        self.site.require(with_hands(body, self.config.hands), self.config.randomise)

    def teach(self, parent: Artifact, entries: Sequence[Entry]) -> Taught:
        """The entries have their best attempt first. A stretch is taught as a clip of its own, and gets no attempt."""
        batch, config = self.batch, self.config
        recipe = Recipe("prepared", config.hands, self.limits, self.seed)
        if config.plan:
            source: Literal["feedback", "plan"] = "feedback" if config.feedback else "plan"
            recipe = Recipe(source, config.hands, self.limits, self.seed, ranges=config.randomise)
        self._announce(entries, recipe)
        found = guide_clips(batch, entries, recipe)
        guided = {name: each for name, each in found.items() if isinstance(each, Guided)}
        faults = {name: each for name, each in found.items() if isinstance(each, Fault)}
        tutors = [
            Tutor(
                batch.workspace, name, group, {e.id: guided[e.id].guide for e in group}, config, self.limits, self.seed
            )
            for name, group in group_clips((e for e in entries if e.id in guided), self.teachers).items()
        ]
        states, summaries = train_all(batch, tutors, self.site, self.seconds), []
        lessons: dict[str, Lesson] = {}
        for tutor in tutors:
            if isinstance(state := states[tutor.name], Trained):
                summaries.append(_summary(tutor, state))
                lessons |= {
                    id: Lesson(tutor.name, state.weights, guided[id].guide, guided[id].plan) for id in tutor.guides
                }
            else:
                faults |= dict.fromkeys(tutor.guides, state)
        if idle := sum(isinstance(each, Trained) and each.progress.idle for each in states.values()):
            batch.reporter.say(f"Too small a budget left {count(idle, 'teacher')} untrained. Raise --minutes to go on.")
        artifact = self._publish(parent, lessons, faults)
        return Taught(artifact.name, summaries, self._perform(entries, lessons), faults)

    def _announce(self, entries: Sequence[Entry], recipe: Recipe) -> None:
        batch, groups = self.batch, len(group_clips(entries, self.teachers))
        subjects, frames = len(set(map(subject_of, entries))), sum(entry.frames for entry in entries)
        if groups != subjects or groups < self.teachers:
            batch.reporter.say(f"The clips are of {count(subjects, 'subject')}, who get {count(groups, 'teacher')}.")
        guiding = frames / FPS * SECONDS_PER_MOTION_SECOND[recipe.source] / min(batch.cores, len(entries))
        training = expected(batch, self.site, frames, groups, self.config.samples, self.seconds)
        batch.reporter.say(
            f"Teaching {count(len(entries), 'clip')}: expect {duration(guiding)} for any new guides, and then training "
            f"for {training}. If it is stopped, the same command "
            f"resumes. Curves: tensorboard --logdir {batch.workspace.path / 'runs'}"
        )

    def _publish(self, parent: Artifact, lessons: dict[str, Lesson], faults: dict[str, Fault]) -> Artifact:
        workspace, clips = self.batch.workspace, parent.entries
        with workspace.lock():
            entries = clips | {name: replace(clips[name], fault=fault) for name, fault in faults.items()}
            entries |= carried_over(workspace, "teachers", clips)
            entries |= {name: replace(clips[name], lesson=lesson) for name, lesson in lessons.items()}
            return workspace.publish("teachers", entries.values(), [parent], as_json(self.config), self.seed)

    def _perform(self, entries: Sequence[Entry], lessons: dict[str, Lesson]) -> dict[str, Entry]:
        workspace = self.batch.workspace

        def task(entry: Entry) -> Task[Entry]:
            lesson, rivals = lessons[entry.id], sorted(attempt.rollout for attempt in entry.attempts)
            network = lesson.guide or "", lesson.weights, ATTEMPTS
            work = partial(performing.perform, workspace, entry, *network, self.limits, self.seed)
            key = result_key(
                "perform", performing.REVISION, lesson, played_from(entry), rivals, as_json(self.limits), self.seed
            )
            return Task(key, work, entry.frames * performing.SECONDS_PER_FRAME)

        whole = [entry for entry in entries if entry.id in lessons and not entry.parent]
        played = self.batch.update("Teachers' attempts", whole, task)[0]
        for entry in played.values():
            if entry.fault:
                self.batch.reporter.say(f"{entry.name} gets no attempt from its teacher: {entry.fault.message}")
        return {name: entry for name, entry in played.items() if entry.attempts and not entry.fault}


def _summary(tutor: Tutor, state: Trained) -> TeacherSummary:
    progress, best = state.progress, state.progress.best
    return TeacherSummary(
        tutor.name, len(tutor.entries), progress.samples, progress.seconds, best.success, best.duration
    )
