"""The job of one teacher: train for a while, and store its best weights."""

import time
from dataclasses import dataclass
from functools import partial

from hoirefine.learning import teacher
from hoirefine.learning.bodies import with_hands
from hoirefine.learning.config import TeacherConfig
from hoirefine.stages.guiding import played_from
from hoirefine.stages.ledger import Ledger
from hoirefine.stages.pages import load_page, paged, sampled
from hoirefine.stages.settings import as_json
from hoirefine.stages.training import Site, Trained, storage, store_best
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits


@dataclass(frozen=True)
class Tutor:
    workspace: Workspace
    name: str
    entries: list[Entry]
    guides: dict[str, str]
    config: TeacherConfig
    limits: Limits
    seed: int

    @property
    def key(self) -> str:
        """The budget is no part of it, so that a larger one continues the run."""
        clips = [(entry.id, played_from(entry), self.guides[entry.id]) for entry in self.entries]
        settings = as_json(self.config) | {"samples": 0}
        return result_key("teacher", teacher.REVISION, clips, settings, as_json(self.limits), self.seed)

    def train(self, site: Site, threads: int, seconds: float, ledger: Ledger, patient: bool) -> Trained:
        """For so many seconds, if the ledger has them."""
        config, deadline = self.config, time.monotonic() + min(seconds, ledger.left)
        body = with_hands(self.workspace.body(self.entries[0]), config.hands)
        pages, sample = (
            [partial(load_page, self.workspace, page, self.guides) for page in shared(self.workspace, self.entries)]
            for shared in (paged, sampled)
        )
        with storage(self.workspace, f"teacher {self.name}", self.key, ledger.note) as place:
            settings = config, self.limits, site.machine(threads), self.seed
            run = teacher.Teaching(sample, body, *settings, pages, deadline, patient).train(place)
        return store_best(self.workspace, self.key, run, "teacher", config.hands, config.randomise, self.entries)
