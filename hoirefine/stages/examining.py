"""The job of evaluating a controller on one clip."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from msgspec import Struct

from hoirefine.formats import mujoco
from hoirefine.judging.judge import judge
from hoirefine.learning.attempts import ATTEMPTS, Played, play, pushes
from hoirefine.learning.control import Controller, controller
from hoirefine.learning.goals import Goals
from hoirefine.learning.joints import sources
from hoirefine.learning.scoring import Score, best_attempt, every_attempt, share_passing
from hoirefine.learning.weights import load_policy
from hoirefine.motion.body import human_with
from hoirefine.motion.rollout import Rollout
from hoirefine.physics.scene import Scene
from hoirefine.stages.guiding import heavier
from hoirefine.stages.pages import load_course
from hoirefine.store.disk import checksum
from hoirefine.store.manifest import Entry, Fault
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.verdict import verdict

REVISION = 1
SECONDS_PER_FRAME = 0.1


class Result(Struct, frozen=True):
    """`score` counts every attempt, and `passing` is the share that also pass the filter.

    `baselines` are the plan's controls in `open loop`, and the teacher's `base alone`, without its network.
    """

    frames: float
    score: Score
    passing: float
    best_of_many: Score
    baselines: dict[str, Score] = {}

    @property
    def files(self) -> list[str]:
        return []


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

    def _prepared(self) -> tuple[Goals, Controller, str]:
        (policy, card), course = load_policy(self.weights), load_course(self.workspace, self.entry, self.guide)
        goals = Goals([replace(course, capture=heavier(course.capture, self.mass_scale))], human_with(card.hands))
        return goals, controller(goals, policy), card.role

    def _play(self, goals: Goals, control: Controller) -> Played:
        return play(goals, control, pushes(self.seed, ATTEMPTS), self.limits)

    def _open_loop(self, goals: Goals, plan: str) -> Controller:
        """A plan that ends early holds its last controls."""
        played = self.workspace.files.get(plan, Rollout).trajectory
        rows = np.minimum(np.arange(len(goals)), len(played.ctrl) - 1)
        actuators = sources(Scene(played.scene_xml, goals.body), goals.scenes[0])[2]
        ctrl = torch.as_tensor(played.ctrl[rows][:, actuators] * (actuators >= 0))
        return lambda _, frames: ctrl[frames]

    def take(self) -> Result:
        goals, control, _ = self._prepared()
        baselines = {"open loop": self._open_loop(goals, self.plan), "base alone": goals.base} if self.plan else {}
        scores = {name: every_attempt(self._play(goals, each)) for name, each in baselines.items()}
        played = self._play(goals, control)
        return Result(
            len(goals), every_attempt(played), share_passing(played, self.limits), best_attempt(played), scores
        )

    def export(self, folder: Path) -> None:
        """The first attempt, marked as failed if it is."""
        (goals, control, maker), entry = self._prepared(), self.entry
        course, trajectory = goals.courses[0], next(self._play(goals, control).trajectories(0, maker))
        rollout = judge(course.capture, course.zones, goals.body, trajectory)
        said = verdict(course.capture, course.zones, rollout, self.limits)
        fault = (
            None
            if said.kept
            else Fault(said.cause, said.message, (int(said.frames[0]), int(said.frames[1])), said.rule)
        )
        facts = entry.subject, entry.objects, entry.assumed_masses, entry.approximate_body
        mujoco.write_clip(
            folder, mujoco.Card(entry.id, said.kept, fault, checksum(trajectory.qpos.tobytes()), *facts), rollout
        )
