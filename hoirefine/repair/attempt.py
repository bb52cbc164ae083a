"""The frames planned so far, and how far each is from the reference."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rollout import Trajectory
from hoirefine.motion.rotations import angle_between
from hoirefine.physics.trace import Trace
from hoirefine.repair.objective import Objective

LASTING_RISE = 0.0006  # a frame; a finger that has pierced a thin wall stays deep, and a knock does not


class Strain(NamedTuple):
    """Errors of the worst object and of the mean key joint, and overlap, in metres; frames since a contact was lost.

    `overtravel` is how far a robot's joint is past its range, in radians.
    """

    object_error: float
    body_error: float
    depth: float
    lasting_depth: float
    lost_frames: float
    overtravel: float


class Frame(NamedTuple):
    state: Array
    ctrl: Array
    strain: Strain
    lost: Array  # frames without a required contact, for each hand and then any link, and each object


@dataclass(eq=False)
class Attempt:
    """`frames` are the objective's from `first` on. `start` is the state there, unless it is the reference's own."""

    objective: Objective
    first: int = 0
    start: Array | None = None
    frames: list[Frame] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.first + len(self.frames)

    def rewound(self, end: int, objective: Objective) -> tuple["Attempt", Array]:
        """The frames before `end` as another attempt, and the state from which it goes on."""
        kept, own = max(end - self.first, 0), np.r_[objective.goal.qpos[self.first], objective.qvel[self.first]]
        state = self.frames[kept].state if kept else own if self.start is None else self.start
        return Attempt(objective, self.first, self.start, self.frames[:kept]), state

    def shares(self, limits: Strain, since: int) -> Array:
        """Each frame's strains over their limits, (frames, strains)."""
        strains = [frame.strain for frame in self.frames[since - self.first :]]
        return np.asarray(np.reshape(strains, (-1, len(limits))) / limits)

    def trajectory(self) -> Trajectory:
        scene = self.objective.kinematics.scene
        qpos, qvel = np.split(np.array([frame.state for frame in self.frames]), [scene.model.nq], axis=1)
        ctrl = np.array([frame.ctrl for frame in self.frames])[:-1]
        return Trajectory(self.first, "plan", scene.body.name, scene.xml, qpos, qvel, ctrl)

    def extend(self, trace: Trace) -> None:
        objective, contacts, start = self.objective, trace.contacts, self.end
        now, objects = slice(start, start + len(trace.ctrl)), objective.kinematics.scene.objects
        off = np.linalg.norm(objective.tracked_points(trace.poses) - objective.points[now], axis=-1)
        rotations = objective.unspun(trace.poses, start).rotations
        turns = angle_between(rotations[:, objects], objective.poses.rotations[now, objects])
        low, high = np.moveaxis(np.sort(contacts.bodies, -1), -1, 0)
        errors = np.c_[
            (off[:, objective.is_object] + turns * objective.radii).max(1, initial=0),
            off[:, ~objective.is_object].mean(1),
            np.where(low > 0, -contacts.distances, 0).max(1),
            objective.kinematics.scene.overtravel(trace.poses.qpos),
        ]
        missing = np.concatenate([objective.goal.required[now], objective.goal.leaning[now].any(1, keepdims=True)], 1)
        for group, links in enumerate((*objective.kinematics.hands, objective.kinematics.scene.links)):
            missing[:, group] &= ~(np.isin(low, links)[..., None] & (high[..., None] == objects)).any(1)
        for state, ctrl, error, absent in zip(trace.states.copy(), trace.ctrl.copy(), errors, missing, strict=False):
            lost = ((self.frames[-1].lost if self.frames else 0) + 1) * absent
            object_error, body_error, depth, overtravel = error
            lasting = min(depth, (self.frames[-1].strain.lasting_depth if self.frames else 0) + LASTING_RISE)
            strain = Strain(object_error, body_error, depth, lasting, lost.max(initial=0), overtravel)
            self.frames.append(Frame(state, ctrl, strain, lost))
