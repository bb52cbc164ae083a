"""Train one teacher with PPO, a page of clips at a time."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import torch

from hoirefine.learning.config import TeacherConfig
from hoirefine.learning.control import shape_for
from hoirefine.learning.environment import Environment
from hoirefine.learning.experience import collect, fit_normaliser
from hoirefine.learning.goals import Course, Goals
from hoirefine.learning.networks import Policy
from hoirefine.learning.observation import Observer
from hoirefine.learning.ppo import Learner
from hoirefine.learning.records import CRITIC_FIRST
from hoirefine.learning.run import Machine, Run, Storage, turn
from hoirefine.motion.body import human_with
from hoirefine.tracking.limits import Limits

REVISION = 1
AHEAD = (1, 16)

# Courses with one number of objects, those of a scene together, and few enough to hold in memory.
Page = Callable[[], Sequence[Course]]


@dataclass(frozen=True)
class Term:
    """Training ends at the `time.monotonic()` of `deadline`, and unless `patient` also when progress does."""

    deadline: float = float("inf")
    patient: bool = False


class Teaching:
    """`sample` has the clips on which the teacher is checked."""

    def __init__(
        self, pages: Sequence[Page], sample: Sequence[Page], config: TeacherConfig, limits: Limits, machine: Machine
    ) -> None:
        self.pages, self.config, self.limits, self.machine = pages, config, limits, machine
        self.body = human_with(config.hands)
        self.sample = [Goals(page(), self.body) for page in sample]

    def train(self, storage: Storage, seed: int, term: Term) -> Run:
        config, machine = self.config, self.machine
        torch.manual_seed(seed)
        policy = Policy(shape_for(self.sample[0], "mlp", config.widths, AHEAD))
        with closing(Run(storage, Learner(policy, config.widths, config.ppo, machine.device))) as run:
            torch.manual_seed(seed + run.progress.samples)
            self._check(run, seed)
            while not self._done(run, term):
                page = self.pages[run.next_page(len(self.pages))]
                self._study(Goals(page(), self.body, machine.device), run, seed, term)
            self._check(run, seed)
        return run

    def _check(self, run: Run, seed: int) -> None:
        run.check(self.sample, self.limits, seed, self.machine.threads, shake=True)

    def _done(self, run: Run, term: Term) -> bool:
        late = time.monotonic() + run.progress.check_seconds > term.deadline
        return late or run.progress.finished(self.config.samples, patient=term.patient)

    def _study(self, goals: Goals, run: Run, seed: int, term: Term) -> None:
        config, machine, progress, learner = self.config, self.machine, run.progress, run.learner
        envs, observe = config.ppo.envs or machine.envs, Observer(goals, AHEAD)
        environment = Environment(
            goals, config.episodes, config.reward, self.limits, envs, machine.open, machine.threads
        )
        with closing(environment.simulator):
            if not progress.updates:
                fit_normaliser(environment, observe, learner, term.deadline)
            for _ in turn(goals, len(self.pages)):
                batch, figures = collect(environment, observe, learner, term.deadline - progress.check_seconds)
                figures |= learner.update(batch, 1.0 if progress.updates >= CRITIC_FIRST else None)
                run.record(len(batch.inputs), figures)
                if run.check_is_due(self.sample, len(batch.inputs)):
                    self._check(run, seed)
                if self._done(run, term):
                    return
