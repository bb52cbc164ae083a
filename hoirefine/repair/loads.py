"""How hard hands would have to press to move an object as it was captured."""

from typing import NamedTuple

import numpy as np

from hoirefine.motion.arrays import FPS, GRAVITY, UP, Array
from hoirefine.motion.capture import RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import cross, rotate, turn_between, unrotate
from hoirefine.physics.kinematics import wrench
from hoirefine.physics.scene import OBJECT_FRICTION, shell_inertia
from hoirefine.repair.tracks import Track, rate, smooth

ON_FLOOR = 0.012
SLIDING = 0.1  # m/s
FLOOR_STRENGTH = 10  # the floor's pushes come almost free
SHORTFALL = 10  # how many times over a missing force counts
_COMPASS = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])


def friction_edges(normals: Array, friction: float) -> Array:
    """Four edges (..., 4, 3) of the cone around each normal."""
    first = cross(normals, np.eye(3)[np.abs(normals).argmin(-1)])
    first /= np.maximum(np.linalg.norm(first, axis=-1, keepdims=True), 1e-9)
    second = cross(normals, first)
    return np.asarray(normals[..., None, :] + friction * np.stack([first, -first, second, -second], axis=-2))


class Loads:
    """Wrenches are in the object's frame, about its centre of mass, and in units of its weight.

    `needed` (frames, 6) is what the motion takes, and `floor` (frames, 16, 6) what the floor can add.
    """

    def __init__(self, item: RigidObject, parts: ConvexParts, track: Track, heights: Array) -> None:
        """`heights` are over whatever lies under the object, which counts as its floor."""
        self.centre, inertia = shell_inertia(item.mesh, 1.0)
        self.track, self.weight = track, item.mass * GRAVITY
        self.scale = np.repeat([1 / np.sqrt(np.trace(inertia) / 2), 1], 3)
        velocity = rate(smooth(track.place(self.centre), 2))
        turns = turn_between(track.rotations[:-1], track.rotations[1:]) * FPS
        spin = smooth(np.vstack([turns, turns[-1:]]), 2)
        torque = unrotate(track.rotations, rate(spin)) @ inertia
        force = unrotate(track.rotations, rate(velocity) + GRAVITY * UP)
        self.needed = np.hstack([torque, force]) / GRAVITY * self.scale
        self.floor = self._floor(parts.vertices, heights, velocity, spin)

    def pushes(self, points: Array, directions: Array) -> Array:
        return np.asarray(wrench(points - self.centre, directions) * self.scale)

    def in_world(self, wrenches: Array) -> Array:
        """From (frames, n, 6) to newtons and newton metres about the world's origin."""
        pose, wrenches = self.track.at(np.s_[:, None]), wrenches * self.weight / self.scale
        torques, forces = rotate(pose.rotations, wrenches[..., :3]), rotate(pose.rotations, wrenches[..., 3:])
        return np.concatenate([torques + cross(pose.place(self.centre), forces), forces], axis=-1)

    def add(self, wrenches: Array) -> None:
        """Take on another object's load (frames, 6), which is given as by `in_world`."""
        torques, forces = wrenches[:, :3] - cross(self.track.place(self.centre), wrenches[:, 3:]), wrenches[:, 3:]
        own = [unrotate(self.track.rotations, part) for part in (torques, forces)]
        self.needed += np.hstack(own) * self.scale / self.weight

    def _floor(self, vertices: Array, heights: Array, velocity: Array, spin: Array) -> Array:
        rotations = self.track.rotations[:, None]
        rises = unrotate(rotations[:, 0], UP) @ vertices.T
        low = rises - rises.min(1, keepdims=True) + heights[:, None] < ON_FLOOR
        outward = unrotate(rotations, _COMPASS)
        corners = vertices[
            np.stack([np.where(low, way @ vertices.T, -np.inf).argmax(1) for way in outward.swapaxes(0, 1)], 1)
        ]
        slip = (velocity[:, None] + cross(spin[:, None], rotate(rotations, corners - self.centre)))[:, :, None] * (
            1 - UP
        )
        speed = np.linalg.norm(slip, axis=-1, keepdims=True)
        friction = np.maximum(1 - speed / SLIDING, 0) * _COMPASS - slip / np.maximum(speed, SLIDING)
        pushes = self.pushes(corners[:, :, None], unrotate(rotations[:, None], UP + OBJECT_FRICTION * friction))
        return np.asarray(pushes.reshape(len(low), -1, 6) * low.any(1)[:, None, None] * FLOOR_STRENGTH)


class Forces(NamedTuple):
    amounts: Array
    effort: Array


def least_forces(needed: Array, pushes: Array, preload: Array | float = 0.0) -> Forces:
    """Amounts (cases, n), none negative and each near `preload`, of `pushes` (cases, n, 6) that give `needed`.

    The effort is their distance from the preload, plus any shortfall. All cases are solved at once, by Newton's
    method on the six multipliers of the dual problem.
    """
    slack, multipliers = SHORTFALL**-2, np.zeros((len(pushes), 1, 6))
    lengths, cases = 0.3 ** np.arange(5)[:, None], np.arange(len(pushes))
    for _ in range(12):
        amounts = np.maximum(multipliers @ pushes.mT + preload, 0)
        gradient = amounts @ pushes + slack * multipliers - needed[..., None, :]
        hessian = (pushes.mT * ((amounts > 0) | ~multipliers.any(-1, keepdims=True))) @ pushes + slack * np.eye(6)
        tried = multipliers - lengths * np.linalg.solve(hessian, gradient.mT).mT
        squares = (np.maximum(tried @ pushes.mT + preload, 0) ** 2).sum(-1) + slack * (tried**2).sum(-1)
        multipliers = tried[cases, (squares / 2 - (tried * needed[..., None, :]).sum(-1)).argmin(1), None]
    amounts = np.maximum(multipliers @ pushes.mT + preload, 0)[:, 0]
    return Forces(amounts, np.sqrt(((amounts - preload) ** 2).sum(1) + slack * (multipliers**2).sum((1, 2))))
