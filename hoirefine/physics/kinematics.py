"""Poses of a scene over many frames, and Jacobians of anything fixed to its bodies."""

from dataclasses import dataclass

import mujoco
import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.rotations import cross
from hoirefine.physics.scene import Scene

SPARE_TRAVEL = 0.08  # radians that a robot keeps from its stops, to have room for corrections


@dataclass(frozen=True, eq=False)
class Poses:
    """Frames come first, then MuJoCo's bodies or degrees of freedom.

    `twists` (frames, nv, 6) is the motion of each degree of freedom: angular, then linear at the world's origin.
    """

    qpos: Array
    positions: Array
    rotations: Array
    centres: Array
    twists: Array


def wrench(points: Array, directions: Array) -> Array:
    """Unit pushes (..., 6). Dotted with a twist, each gives the speed of its point along its direction."""
    return np.concatenate(np.broadcast_arrays(cross(points, directions), directions), axis=-1)


def point_speeds(twists: Array, points: Array) -> Array:
    return np.asarray(twists[..., 3:] + cross(twists[..., :3], points))


class Kinematics:
    """`moves[body, dof]` is 1 where that degree of freedom moves that body."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.model = model = scene.model
        self.data = mujoco.MjData(model)
        self.moves = np.zeros((model.nbody, model.nv))
        for body in range(1, model.nbody):
            self.moves[body] = self.moves[model.body_parentid[body]] + (model.dof_bodyid == body)
        self.driven = model.actuator_trnid[:, 0]
        self.driven_dofs = model.jnt_dofadr[self.driven] + model.actuator_gear[:, :3].argmax(1)
        self.kp, self.kd = model.actuator_gainprm[:, 0], -model.actuator_biasprm[:, 2]
        self.hands = [scene.links[scene.body.subtree(hand)] for hand in scene.body.hands]
        self.feet = [scene.links[scene.body.subtree(foot)] for foot in scene.body.feet]
        self.fingers = np.isin(np.arange(model.nbody), [link for hand in self.hands for link in hand[1:]])
        self.mass_shares = model.body_mass * np.isin(np.arange(model.nbody), scene.links) / model.body_subtreemass[1]
        self.usable_ranges = model.jnt_range + SPARE_TRAVEL * scene.body.is_robot * np.array([1, -1])

    def between(self, pairs: Array) -> Array:
        """How each degree of freedom moves the second of two bodies (..., 2) against the first: 1, 0 or -1."""
        return np.asarray(self.moves[pairs[..., 1]] - self.moves[pairs[..., 0]])

    def about_origin(self, twists: Array, tree_centres: Array, bodies: Array) -> Array:
        """MuJoCo gives twists about the centre of mass of each body's tree."""
        shift = cross(tree_centres[:, self.model.body_rootid[bodies]], twists[..., :3])
        return np.concatenate([twists[..., :3], twists[..., 3:] + shift], axis=-1)

    def poses(self, qpos: Array) -> Poses:
        data, frames = self.data, []
        for row in qpos:
            data.qpos[:] = row
            mujoco.mj_kinematics(self.model, data)
            mujoco.mj_comPos(self.model, data)
            frames.append([field.copy() for field in (data.xpos, data.xquat, data.xipos, data.cdof, data.subtree_com)])
        positions, rotations, centres, twists, trees = map(np.array, zip(*frames, strict=True))
        return Poses(qpos, positions, rotations, centres, self.about_origin(twists, trees, self.model.dof_bodyid))

    def centre_jacobian(self, poses: Poses) -> Array:
        """How the body's centre of mass moves with each degree of freedom, (frames, 3, nv)."""
        carried, twists = self.moves.T * self.mass_shares, poses.twists
        return np.asarray(
            cross(twists[..., :3], carried @ poses.centres) + twists[..., 3:] * carried.sum(1)[:, None]
        ).mT

    def difference(self, start: Array, end: Array) -> Array:
        """The steps (frames, nv) that lead from the poses `start` to the poses `end`."""
        steps = np.empty((len(start), self.model.nv))
        for step, origin, goal in zip(steps, start, end, strict=True):
            mujoco.mj_differentiatePos(self.model, step, 1.0, origin, goal)
        return steps

    def advance(self, qpos: Array, steps: Array) -> Array:
        moved = qpos.copy()
        for row, step in zip(moved, steps, strict=True):
            mujoco.mj_integratePos(self.model, row, step, 1.0)
        return moved

    def velocities(self, qpos: Array) -> Array:
        """Of a motion (frames, nq). A state's velocity is that of the substep that led to it."""
        steps = self.difference(qpos[:-1], qpos[1:]) * FPS
        return np.asarray(0.75 * np.vstack([steps[:1], steps]) + 0.25 * np.vstack([steps, steps[-1:]]))

    def leading_targets(self, qpos: Array) -> Array:
        """Targets (frames, nu) that would move a weightless body through these poses."""
        angles = self.joint_angles(qpos)
        ahead = np.vstack([angles[1:], angles[-1:]]) - angles
        # A target is held for two substeps, and has to lead by as much as the damping would brake.
        return np.asarray(angles + ahead * (0.25 + FPS * self.kd / self.kp))

    def joint_angles(self, qpos: Array) -> Array:
        """What each actuator measures (frames, nu): an exponential map for ball joints."""
        return self.difference(np.tile(self.model.qpos0, (len(qpos), 1)), qpos)[:, self.driven_dofs]
