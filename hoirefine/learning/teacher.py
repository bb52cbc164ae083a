"""Train one teacher with PPO, a page of clips at a time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from hoirefine.learning.config import TeacherConfig
from hoirefine.learning.ppo import Experience
from hoirefine.learning.records import CRITIC_FIRST
from hoirefine.learning.run import Run, Storage
from hoirefine.learning.study import Page, Study

REVISION = 2
AHEAD = (1, 16)


@dataclass
class Teaching(Study[TeacherConfig]):
    """Training ends at the `time.monotonic()` of `deadline`, and unless `patient` also when progress does."""

    pages: Sequence[Page]
    deadline: float = float("inf")
    patient: bool = False

    ahead, shake = AHEAD, True

    def train(self, storage: Storage) -> Run:
        return self._train(storage, "mlp")

    def _start(self, run: Run) -> None:
        self._check(run)

    def _turn(self, run: Run) -> None:
        self._study(run, self.pages[run.next_page(len(self.pages))](), len(self.pages))

    def _learn(self, run: Run, batch: Experience) -> dict[str, float]:
        return run.learner.update(batch, 1.0 if run.progress.updates >= CRITIC_FIRST else None)

    def _deadline(self, run: Run) -> float:
        return self.deadline - run.progress.check_seconds

    def _done(self, run: Run) -> bool:
        late = time.monotonic() > self._deadline(run)
        return late or run.progress.finished(self.config.samples, patient=self.patient)
