"""The job of evaluating a controller on one clip."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from msgspec import Struct, structs

from hoirefine.judging.judge import judge
from hoirefine.learning.attempts import ATTEMPTS, Played, play, pushes
from hoirefine.learning.bodies import body_of
from hoirefine.learning.config import Randomisation
from hoirefine.learning.control import Controller, controller
from hoirefine.learning.goals import Course, Goals
from hoirefine.learning.joints import sources
from hoirefine.learning.scoring import Score, best_attempt, every_attempt, share_passing
from hoirefine.learning.weights import load_policy
from hoirefine.motion.rollout import Rollout
from hoirefine.physics.scene import Scene
from hoirefine.stages.export_rollouts import write_rollout
from hoirefine.stages.filter import as_fault
from hoirefine.stages.guiding import heavier
from hoirefine.stages.pages import load_course
from hoirefine.store.disk import checksum
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.verdict import verdict

REVISION = 2
SECONDS_PER_FRAME = 0.1


class Result(Struct, frozen=True):
    """`score` counts every attempt, and `passing` is the share that also pass the filter, unless randomised.

    `baselines` are the plan's controls in `open loop`, and the teacher's `base alone`, without its network.
    """

    frames: float
    score: Score
    passing: float | None
    best_of_many: Score
    baselines: dict[str, Score] = {}


class Taken(Struct, frozen=True):
    """`first` is the stored rollout of the first attempt, if that was in the true scene."""

    result: Result
    first: str | None

    @property
    def files(self) -> list[str]:
        return [self.first] if self.first else []


@dataclass(frozen=True)
class Exam:
    workspace: Workspace
    entry: Entry
    weights: Path
    guide: str
    plan: str | None
    limits: Limits
    seed: int
    mass_scale: float
    ranges: Randomisation

    def _course(self) -> Course:
        course = load_course(self.workspace, self.entry, self.guide)
        return replace(course, capture=heavier(course.capture, self.mass_scale))

    def _play(self, goals: Goals, control: Controller) -> Played:
        return play(goals, control, pushes(self.seed, ATTEMPTS), self.limits, 1, self.ranges)

    def _open_loop(self, goals: Goals, plan: str) -> Controller:
        """A plan that ends early holds its last controls."""
        played = self.workspace.files.get(plan, Rollout).trajectory
        rows = np.minimum(np.arange(len(goals)), len(played.ctrl) - 1)
        actuators = sources(Scene(played.scene_xml, goals.body), goals.scenes[0])[2]
        ctrl = torch.as_tensor(played.ctrl[rows][:, actuators] * (actuators >= 0))
        return lambda _, frames: ctrl[frames]

    def take(self) -> Taken:
        (policy, card), course = load_policy(self.weights), self._course()
        goals = Goals([course], body_of(card))
        baselines = {"open loop": self._open_loop(goals, self.plan), "base alone": goals.base} if self.plan else {}
        scores = {name: every_attempt(self._play(goals, each)) for name, each in baselines.items()}
        played, passing, first = self._play(goals, controller(goals, policy)), None, None
        if not self.ranges:
            rollout = judge(course.capture, course.zones, goals.body, next(played.trajectories(0, card.role)))
            passing, first = share_passing(played, self.limits), self.workspace.files.put(rollout)
        return Taken(Result(len(goals), every_attempt(played), passing, best_attempt(played), scores), first)

    def export(self, first: str, folder: Path) -> None:
        """The first attempt, marked as failed if it is."""
        course, rollout, entry = self._course(), self.workspace.files.get(first, Rollout), self.entry
        said, trajectory = verdict(course.capture, course.zones, rollout, self.limits), rollout.trajectory
        undecided = structs.replace(entry, decision=None)  # a person's decision is about another rollout
        write_rollout(folder, undecided, rollout, checksum(trajectory.qpos.tobytes()), as_fault(said))
