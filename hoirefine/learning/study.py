"""The loop by which teachers and the student train: play a page of clips, learn, record, and now and then check."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import ClassVar, Generic, Literal, TypeVar

import torch

from hoirefine.learning.config import StudentConfig, TeacherConfig
from hoirefine.learning.control import shape_for
from hoirefine.learning.environment import Environment
from hoirefine.learning.experience import Coaching, collect, fit_normaliser
from hoirefine.learning.goals import Course, Goals
from hoirefine.learning.networks import Policy
from hoirefine.learning.observation import Observer
from hoirefine.learning.ppo import Experience, Learner
from hoirefine.learning.run import Machine, Run, Storage
from hoirefine.motion.body import Body
from hoirefine.tracking.limits import Limits

FRAMES_PER_UPDATE, SHORTEST_TURN = 200, 3

# Courses with one number of objects, those of a scene together, and few enough to hold in memory.
Page = Callable[[], Sequence[Course]]
Config = TypeVar("Config", TeacherConfig, StudentConfig)


@dataclass
class Study(ABC, Generic[Config]):
    """`sample` has the clips on which the network is checked."""

    sample: Sequence[Page]
    body: Body
    config: Config
    limits: Limits
    machine: Machine
    seed: int

    ahead: ClassVar[tuple[int, ...]]
    shake: ClassVar[bool]

    @abstractmethod
    def _start(self, run: Run) -> None:
        """Before the first page."""

    @abstractmethod
    def _turn(self, run: Run) -> None:
        """Load the next page, and `_study` it."""

    @abstractmethod
    def _learn(self, run: Run, batch: Experience) -> dict[str, float]:
        """One update, and its figures."""

    @abstractmethod
    def _deadline(self, run: Run) -> float:
        """The `time.monotonic()` at which play has to stop."""

    @abstractmethod
    def _done(self, run: Run) -> bool: ...

    @property
    def _envs(self) -> int:
        return self.config.ppo.envs or self.machine.envs

    @cached_property
    def _checked(self) -> list[Goals]:
        return [Goals(page(), self.body) for page in self.sample]

    def _train(self, storage: Storage, network: Literal["mlp", "transformer"]) -> Run:
        config = self.config
        torch.manual_seed(self.seed)
        policy = Policy(shape_for(self._checked[0], network, config.widths, self.ahead))
        run = Run(storage, Learner(policy, config.widths, config.ppo, self.machine.device))
        torch.manual_seed(self.seed + run.progress.samples)
        self._start(run)
        while not self._done(run):
            self._turn(run)
        self._check(run)
        return run

    def _check(self, run: Run) -> None:
        run.check(self._checked, self.limits, self.config.randomise, self.seed, self.machine.threads, shake=self.shake)

    def _study(
        self, run: Run, courses: Sequence[Course], pages: int, coaching: Callable[[], Coaching | None] = lambda: None
    ) -> None:
        """A page that is one of several gets updates in proportion to its frames."""
        config, machine, learner = self.config, self.machine, run.learner
        goals = Goals(courses, self.body, machine.device)
        settings = config.episodes, config.reward, self.limits, self._envs, machine.open, machine.threads
        observe, environment = Observer(goals, self.ahead), Environment(goals, *settings, config.randomise)
        with closing(environment.simulator):
            if not run.progress.updates:
                fit_normaliser(environment, observe, learner, self._deadline(run), coaching())
            for _ in count() if pages == 1 else range(max(len(goals) // FRAMES_PER_UPDATE, SHORTEST_TURN)):
                batch, figures = collect(environment, observe, learner, self._deadline(run), coaching())
                run.record(len(batch.inputs), figures | self._learn(run, batch))
                if run.check_is_due(self._checked, len(batch.inputs)):
                    self._check(run)
                if self._done(run):
                    return
