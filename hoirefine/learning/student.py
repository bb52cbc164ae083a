"""Distil teachers into one student: behaviour cloning, then DAgger, then PPO."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from hoirefine.learning.config import StudentConfig
from hoirefine.learning.control import Controller, shape_for
from hoirefine.learning.environment import Environment
from hoirefine.learning.experience import Coaching, collect, fit_normaliser
from hoirefine.learning.goals import Course, Goals
from hoirefine.learning.imitation import Imitator
from hoirefine.learning.networks import Policy
from hoirefine.learning.observation import Observer
from hoirefine.learning.ppo import Learner
from hoirefine.learning.records import CRITIC_FIRST
from hoirefine.learning.run import Machine, Run, Storage, turn
from hoirefine.learning.senses import Sensed
from hoirefine.learning.teacher import Page
from hoirefine.motion.body import Body
from hoirefine.tracking.limits import Limits

REVISION = 1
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
    observe = Observer(goals, teachers[0].shape.ahead)

    def control(now: Sensed, frames: Tensor) -> Tensor:
        seen, targets, whose = observe(now, frames), goals.base(now, frames), teacher_of_frame[frames]
        for index, teacher in enumerate(teachers):
            (rows,) = (whose == index).nonzero(as_tuple=True)
            targets[rows] += teacher(seen[rows])
        return targets

    return control


@dataclass(frozen=True)
class Distillation:
    """`seconds` is the whole budget, with what earlier runs in the same folder have spent."""

    pages: Sequence[Callable[[], Sequence[Pairing]]]
    sample: Sequence[Page]
    body: Body
    config: StudentConfig
    limits: Limits
    machine: Machine
    seconds: float
    seed: int

    def train(self, storage: Storage) -> Run:
        config, machine, sample = self.config, self.machine, [Goals(page(), self.body) for page in self.sample]
        torch.manual_seed(self.seed)
        policy = Policy(shape_for(sample[0], config.network, config.widths, AHEAD))
        with closing(Run(storage, Learner(policy, config.widths, config.ppo, machine.device))) as run:
            torch.manual_seed(self.seed + run.progress.samples)
            imitator = Imitator(policy, config.ppo.envs or machine.envs, machine.device)
            while not run.progress.updates or self._spent(run) < 1:
                self._study(self.pages[run.next_page(len(self.pages))](), run, imitator, sample)
            run.check(sample, self.limits, self.seed, machine.threads, shake=False)
        return run

    def _spent(self, run: Run) -> float:
        by_samples = run.progress.samples / self.config.samples if self.config.samples else 0
        return max(run.progress.seconds / self.seconds, by_samples)

    def _study(self, pairings: Sequence[Pairing], run: Run, imitator: Imitator, sample: Sequence[Goals]) -> None:
        config, machine, progress, learner = self.config, self.machine, run.progress, run.learner
        goals = Goals([pairing.course for pairing in pairings], self.body, machine.device)
        teachers = faculty(pairings, self.body, machine.device) if config.teachers else None
        envs, observe = config.ppo.envs or machine.envs, Observer(goals, AHEAD)
        environment = Environment(
            goals, config.episodes, config.reward, self.limits, envs, machine.open, machine.threads
        )
        deadline = time.monotonic() + self.seconds - progress.seconds
        with closing(environment.simulator):
            if not progress.updates:
                fit_normaliser(environment, observe, learner, deadline, teachers and Coaching(teachers, 1))
            for _ in turn(goals, len(self.pages)):
                now = phase(self._spent(run), config)
                batch, figures = collect(
                    environment, observe, learner, deadline, teachers and Coaching(teachers, now.driving)
                )
                figures |= learner.update(batch, now.ppo if not now.pace and progress.updates >= CRITIC_FIRST else None)
                if now.pace:
                    figures["imitation_loss"] = imitator.fit(batch.inputs, batch.labels, now.pace)
                run.record(len(batch.inputs), figures | {"driving": now.driving, "ppo_share": now.ppo})
                if run.check_is_due(sample, len(batch.inputs)):
                    run.check(sample, self.limits, self.seed, machine.threads, shake=False)
                if self._spent(run) >= 1:
                    return
