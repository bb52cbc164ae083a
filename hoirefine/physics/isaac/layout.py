"""Between MuJoCo's qpos and qvel, and Isaac Gym's rows.

A root's row is its position, its x, y, z, w quaternion, the velocity of its centre of mass, and its spin in world axes.
A joint's rows are an angle and a speed for each actuator; a ball joint's three angles are a rotation vector.
"""

from collections.abc import Sequence

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import cross, from_rotvec, from_xyzw, rotate, to_xyzw, unit, unrotate
from hoirefine.physics.isaac.gimbals import rotation_vectors, to_hinges, to_spherical
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene

ROOT_WIDTH, VELOCITY = 13, slice(7, 10)


class Layout:
    def __init__(self, scenes: Sequence[Scene], scene_of_env: Sequence[int]) -> None:
        self.kinematics = Kinematics(scenes[0])
        model, driven = self.kinematics.model, self.kinematics.driven
        free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
        self._poses = model.jnt_qposadr[free, None] + np.arange(7)
        self._twists = model.jnt_dofadr[free, None] + np.arange(6)
        self._centres = np.array([scene.model.body_ipos[model.jnt_bodyid[free]] for scene in scenes])[[*scene_of_env]]
        self._on_ball = model.jnt_type[driven] == mujoco.mjtJoint.mjJNT_BALL
        self._balls = model.jnt_qposadr[driven[self._on_ball][::3], None] + np.arange(4)
        self._hinges = model.jnt_qposadr[driven[~self._on_ball]]
        links = model.jnt_bodyid[driven]
        own = (np.flatnonzero(links == link) for link in np.unique(links))
        gimbals = [rows for rows in own if np.array_equal(model.jnt_axis[driven[rows]], np.eye(3))]
        self._gimbals = np.array(gimbals, int).reshape(-1, 3)

    def targets(self, ctrl: Array) -> Array:
        targets = ctrl.copy()
        targets[:, self._gimbals] = rotation_vectors(ctrl[:, self._gimbals])
        return targets

    def to_isaac(self, qpos: Array, qvel: Array, envs: Array) -> tuple[Array, Array]:
        """Roots (envs, 1 + objects, 13) and joints (envs, nu, 2)."""
        poses, twists = qpos[:, self._poses], qvel[:, self._twists]
        turn, spin = unit(poses[..., 3:]), twists[..., 3:]
        velocity = twists[..., :3] + rotate(turn, cross(spin, self._centres[envs]))
        roots = np.concatenate([poses[..., :3], to_xyzw(turn), velocity, rotate(turn, spin)], axis=-1)
        dofs = np.stack([self.kinematics.joint_angles(qpos), qvel[:, self.kinematics.driven_dofs]], axis=-1)
        dofs[:, self._gimbals] = to_spherical(dofs[:, self._gimbals])
        return roots, dofs

    def to_mujoco(self, roots: Array, dofs: Array) -> tuple[Array, Array]:
        model, envs = self.kinematics.model, len(roots)
        qpos, qvel = np.empty((envs, model.nq)), np.empty((envs, model.nv))
        turn = from_xyzw(roots[..., 3:7])
        spin = unrotate(turn, roots[..., 10:])
        velocity = roots[..., VELOCITY] - rotate(turn, cross(spin, self._centres))
        qpos[:, self._poses] = np.concatenate([roots[..., :3], turn], axis=-1)
        qvel[:, self._twists] = np.concatenate([velocity, spin], axis=-1)
        dofs = dofs.copy()
        dofs[:, self._gimbals] = to_hinges(dofs[:, self._gimbals])
        qpos[:, self._balls] = from_rotvec(dofs[:, self._on_ball, 0].reshape(envs, -1, 3))
        qpos[:, self._hinges], qvel[:, self.kinematics.driven_dofs] = dofs[:, ~self._on_ball, 0], dofs[..., 1]
        return qpos, qvel
