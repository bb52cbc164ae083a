"""Tell, as frames are planned, when an attempt has gone wrong and since when."""

import numpy as np

from hoirefine.physics.trace import Trace
from hoirefine.repair.objective import Objective
from hoirefine.motion.rotations import angle_between
from hoirefine.tune import P


class Watch:
    """`strain` has a value for each frame: the worst of several errors, each over what it may be. Over 1 is too much."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.errors = np.zeros((objective.frames, 4))
        self.touching = np.zeros_like(objective.goal.required)

    def see(self, trace: Trace, start: int) -> None:
        objective, contacts, now = self.objective, trace.contacts, slice(start, start + len(trace.ctrl))
        kinematics, objects = objective.kinematics, objective.kinematics.scene.objects
        off = np.linalg.norm(objective.tracked_points(trace.poses) - objective.points[now], axis=-1)
        turns = angle_between(trace.poses.rotations[:, objects], objective.poses.rotations[now, objects])
        low, high = np.moveaxis(np.sort(contacts.bodies, -1), -1, 0)
        for side, hand in enumerate(kinematics.hands):
            self.touching[now, side] = (np.isin(low, hand)[..., None] & (high[..., None] == objects)).any(1)
        self.errors[now, 0] = (off[:, objective.is_object] + turns * objective.radii).max(1, initial=0)
        self.errors[now, 1] = off[:, ~objective.is_object].mean(1)
        self.errors[now, 2] = np.where(low > 0, -contacts.distances, 0).max(1)
        for frame in range(now.start, now.stop):
            earlier = slice(max(frame - 15, 0), frame + 1)
            missing = (objective.goal.required[earlier] & ~self.touching[earlier])[::-1]
            self.errors[frame, 3] = missing.cumprod(0).sum(0).max(initial=0)

    def strain(self, limits: tuple[float, ...], end: int):
        return (self.errors[:end] / limits).max(1)
