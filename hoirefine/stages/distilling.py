"""The job of the student: train, and store its best weights."""

from dataclasses import dataclass, replace
from functools import cache, partial

from hoirefine.learning import student
from hoirefine.learning.bodies import with_hands
from hoirefine.learning.config import StudentConfig
from hoirefine.learning.networks import Policy
from hoirefine.learning.records import Hands
from hoirefine.learning.student import Pairing
from hoirefine.learning.weights import load_policy
from hoirefine.motion.guide import Guide
from hoirefine.stages.guiding import played_from
from hoirefine.stages.pages import load_course, load_page, paged, sampled
from hoirefine.stages.settings import as_json
from hoirefine.stages.training import Site, Trained, storage, store_best
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry, Lesson
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits


@dataclass(frozen=True)
class Distiller:
    """`refined` and `prepared` are the clips' guides, and `lessons` their teachers'. Any of them may be empty."""

    workspace: Workspace
    entries: list[Entry]
    held_out: list[str]
    refined: dict[str, str]
    prepared: dict[str, str]
    lessons: dict[str, Lesson]
    hands: Hands
    config: StudentConfig
    limits: Limits
    seed: int

    @property
    def key(self) -> str:
        """The budget is no part of it, so that a larger one continues the run."""
        clips = [(entry.id, played_from(entry)) for entry in self.entries]
        inputs = clips, self.held_out, self.refined, self.prepared, self.lessons
        settings = as_json(self.config) | {"samples": 0}
        return result_key("student", student.REVISION, inputs, settings, as_json(self.limits), self.seed)

    def _pairings(self, entries: list[Entry]) -> list[Pairing]:
        files, pairings = self.workspace.files, []

        @cache
        def teacher(weights: str) -> Policy:
            return load_policy(files.checked_path(weights))[0]

        for entry in entries:
            main = load_course(self.workspace, entry, (self.refined or self.prepared)[entry.id])
            courses = [main]
            if self.refined and entry.id in self.prepared:
                share, guide = self.config.refined, files.get(self.prepared[entry.id], Guide)
                courses = [replace(main, weight=share), replace(main, guide=guide, weight=1 - share, origin=main.guide)]
            if (lesson := self.lessons.get(entry.id)) and lesson.guide:
                taught = replace(main, guide=files.get(lesson.guide, Guide))
                pairings += [Pairing(course, taught, teacher(lesson.weights)) for course in courses]
            else:
                pairings += [Pairing(course, None, None) for course in courses]
        return sorted(pairings, key=lambda pairing: pairing.course.guide.scene_xml)

    def train(self, site: Site, threads: int, seconds: float) -> Trained:
        pages = [partial(self._pairings, page) for page in paged(self.workspace, self.entries)]
        sample = [
            partial(load_page, self.workspace, page, self.refined or self.prepared)
            for page in sampled(self.workspace, self.entries)
        ]
        body, config = with_hands(self.workspace.body(self.entries[0]), self.hands), self.config
        with storage(self.workspace, "student", self.key) as place:
            settings = config, self.limits, site.machine(threads), self.seed
            run = student.Distillation(sample, body, *settings, pages, seconds).train(place)
        return store_best(
            self.workspace, self.key, run, "student", self.hands, config.randomise, self.entries, self.held_out
        )
