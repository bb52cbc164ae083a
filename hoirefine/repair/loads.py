"""How hard hands would have to press to move an object as it was captured."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from hoirefine.motion.arrays import FPS, GRAVITY, Array
from hoirefine.motion.capture import RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import cross, rotate, turn_between, unrotate
from hoirefine.physics.kinematics import wrench
from hoirefine.physics.scene import OBJECT_FRICTION, shell_inertia
from hoirefine.repair.grounding import UP
from hoirefine.repair.tracks import Track, rate, smooth
from hoirefine.tune import P

ON_FLOOR = 0.012
SLIDING = 0.1


def friction_edges(normals: Array, friction: float) -> Array:
    """Four edges (..., 4, 3) of the cone around each normal."""
    first = cross(normals, np.eye(3)[np.abs(normals).argmin(-1)])
    first /= np.maximum(np.linalg.norm(first, axis=-1, keepdims=True), 1e-9)
    second = cross(normals, first)
    return np.asarray(normals[..., None, :] + friction * np.stack([first, -first, second, -second], axis=-2))


@dataclass(frozen=True, eq=False)
class Load:
    """In the object's frame and in units of its weight: the wrench needed, and those (n, 6) that the floor offers."""

    needed: Array
    floor: Array
    frame: int


class Loads:
    def __init__(self, item: RigidObject, parts: ConvexParts, track: Track) -> None:
        self.centre, inertia = shell_inertia(item.mesh, 1.0)
        self.vertices, self.track = parts.vertices, track
        self.scale = np.repeat([1 / np.sqrt(np.trace(inertia) / 2), 1], 3)
        self.velocity = rate(smooth(track.place(self.centre), 2))
        turns = turn_between(track.rotations[:-1], track.rotations[1:]) * FPS
        self.spin = smooth(np.vstack([turns, turns[-1:]]), 2)
        torque = unrotate(track.rotations, rate(self.spin)) @ inertia
        force = unrotate(track.rotations, rate(self.velocity) + GRAVITY * UP)
        self.needed = np.hstack([torque, force]) / GRAVITY * self.scale

    def pushes(self, points: Array, directions: Array) -> Array:
        return np.asarray(wrench(points - self.centre, directions) * self.scale)

    def at(self, frame: int) -> Load:
        pose = self.track.at(frame)
        low = self.vertices[pose.place(self.vertices)[:, 2] < ON_FLOOR]
        if len(low):
            compass = unrotate(pose.rotations, friction_edges(UP, 1)) @ low.T
            low = low[np.unique(np.r_[compass.argmax(1), (compass + np.roll(compass, 2, 0)[[0, 1, 3, 2]]).argmax(1)])]
        slip = (self.velocity[frame] + cross(self.spin[frame], rotate(pose.rotations, low - self.centre))) * [1, 1, 0]
        speed = np.linalg.norm(slip, axis=1)[:, None, None]
        dragged = UP - OBJECT_FRICTION * slip[:, None] / np.maximum(speed, SLIDING)
        directions = dragged + np.maximum(1 - speed / SLIDING, 0) * (friction_edges(UP, OBJECT_FRICTION) - UP)
        floor = self.pushes(low[:, None], unrotate(pose.rotations, directions))
        return Load(self.needed[frame], floor.reshape(-1, 6), frame)


def least_forces(load: Load, hands: Array, preload: float = 0.0) -> tuple[Array, float]:
    """Amounts of the wrenches `hands` (n, 6) that bear the load, each near `preload`, and the effort that takes.

    The effort is their size, in which any shortfall counts many times over.
    """
    columns = np.vstack([hands, load.floor * P.l_floor]).T * P.l_short
    system = np.vstack([columns, np.eye(columns.shape[1])])
    wanted = np.r_[load.needed * P.l_short, np.full(len(hands), preload), np.zeros(len(load.floor))]
    if not columns.size:
        return np.zeros(0), float(np.linalg.norm(wanted))
    amounts, effort = nnls(system, wanted, maxiter=10_000)
    return amounts[: len(hands)], float(effort)
