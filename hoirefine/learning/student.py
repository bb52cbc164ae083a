"""Distil teachers into one student: behaviour cloning, then DAgger, then PPO."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor

from hoirefine.learning.config import StudentConfig
from hoirefine.learning.control import Controller
from hoirefine.learning.experience import Coaching
from hoirefine.learning.goals import Course, Goals
from hoirefine.learning.imitation import Imitator
from hoirefine.learning.networks import Policy
from hoirefine.learning.observation import Observer
from hoirefine.learning.ppo import Experience
from hoirefine.learning.records import CRITIC_FIRST
from hoirefine.learning.run import Run, Storage
from hoirefine.learning.senses import Sensed
from hoirefine.learning.study import Study
from hoirefine.motion.body import Body

REVISION = 2
AHEAD = (1, 2, 4, 16)


class Pairing(NamedTuple):
    """One clip as the student sees it, and as its teacher does."""

    course: Course
    taught: Course | None
    teacher: Policy | None


class Phase(NamedTuple):
    """The share of the environments that teachers drive, PPO's share of the loss, and imitation's learning pace."""

    driving: float
    ppo: float
    pace: float


def phase(spent: float, config: StudentConfig) -> Phase:
    """When this share of the budget is spent."""
    imitating = config.cloning + config.dagger
    if not config.teachers:
        return Phase(0, 1, 0)
    if spent >= imitating and imitating < 1:
        return Phase(0, min((spent - imitating) / (1 - imitating), 1), 0)
    handed_over = (spent - config.cloning) / max(config.dagger / 2, 1e-9)
    return Phase(min(max(1 - handed_over, 0), 1), 0, min(max(1.5 * (1 - spent / imitating), 0.01), 1))


def faculty(pairings: Sequence[Pairing], body: Body, device: str) -> Controller:
    """Each clip's own teacher, giving absolute targets."""
    goals = Goals([pairing.taught for pairing in pairings if pairing.taught], body, device)
    teachers = [teacher.to(device) for teacher in dict.fromkeys(pairing.teacher for pairing in pairings) if teacher]
    teacher_of_frame = goals.senses.tensor([teachers.index(p.teacher) for p in pairings if p.teacher])[goals.course]
    observers = {each.shape.sees_spin: Observer(goals, each.shape.ahead, each.shape.sees_spin) for each in teachers}

    def control(now: Sensed, frames: Tensor) -> Tensor:
        seen = {sees_spin: observe(now, frames) for sees_spin, observe in observers.items()}
        targets, whose = goals.base(now, frames), teacher_of_frame[frames]
        for index, teacher in enumerate(teachers):
            (rows,) = (whose == index).nonzero(as_tuple=True)
            targets[rows] += teacher(seen[teacher.shape.sees_spin][rows])
        return targets

    return control


@dataclass
class Distillation(Study[StudentConfig]):
    """`seconds` is the whole budget, with what earlier runs in the same folder have spent."""

    pages: Sequence[Callable[[], Sequence[Pairing]]]
    seconds: float
    _imitator: Imitator = field(init=False)

    ahead, shake = AHEAD, False

    def train(self, storage: Storage) -> Run:
        return self._train(storage, self.config.network)

    def _start(self, run: Run) -> None:
        self._imitator = Imitator(run.learner.policy, self._envs, self.machine.device)

    def _turn(self, run: Run) -> None:
        pairings = self.pages[run.next_page(len(self.pages))]()
        teachers = faculty(pairings, self.body, self.machine.device) if self.config.teachers else None

        def coaching() -> Coaching | None:
            return teachers and Coaching(teachers, phase(self._spent(run), self.config).driving)

        self._study(run, [pairing.course for pairing in pairings], len(self.pages), coaching)

    def _learn(self, run: Run, batch: Experience) -> dict[str, float]:
        now = phase(self._spent(run), self.config)
        figures = run.learner.update(batch, now.ppo if not now.pace and run.progress.updates >= CRITIC_FIRST else None)
        if now.pace:
            figures["imitation_loss"] = self._imitator.fit(batch.inputs, batch.labels, now.pace)
        return figures | {"driving": now.driving, "ppo_share": now.ppo}

    def _spent(self, run: Run) -> float:
        by_samples = run.progress.samples / self.config.samples if self.config.samples else 0
        return max(run.progress.seconds / self.seconds, by_samples)

    def _deadline(self, run: Run) -> float:
        return time.monotonic() + self.seconds - run.progress.seconds

    def _done(self, run: Run) -> bool:
        return run.progress.updates > 0 and self._spent(run) >= 1
