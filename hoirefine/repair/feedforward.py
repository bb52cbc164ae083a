"""Controls that would hold the body on the reference, from inverse dynamics with the forces of grasps and feet."""

import mujoco
import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.physics.kinematics import Kinematics, Poses, wrench
from hoirefine.repair.tracks import closeness, rate, smooth

SOLE_LEVER = 0.08  # trades a foot's torque against its force
PRESSURE_RANGE = 0.05  # how far the centre of pressure may be from the middle of the sole
WEIGHT_SHIFT_FRAMES = 5


def _unsupported(kinematics: Kinematics, qpos: Array, qvel: Array) -> Array:
    """The forces (frames, nv) that the motion needs when nothing touches."""
    model, data, needed = kinematics.model, kinematics.data, np.empty_like(qvel)
    for row, data.qpos, data.qvel, data.qacc in zip(needed, qpos, qvel, rate(smooth(qvel, 1)), strict=True):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, row)
    return needed


def _support(kinematics: Kinematics, poses: Poses, stance: Array, needed: Array) -> Array:
    """The forces (frames, nv) of the feet that balance the root, with as little torque at each sole as can be."""
    scene = kinematics.scene
    feet = scene.links[scene.body.indices(*scene.body.feet)]
    pushes = np.zeros((len(stance), len(feet), 6, 6))
    pushes[:, :, :3], pushes[:, :, 3:, :3] = wrench(poses.centres[:, feet, None], np.eye(3)), SOLE_LEVER * np.eye(3)
    shares = np.stack([1.02 - closeness(~flags, WEIGHT_SHIFT_FRAMES) for flags in stance.T], axis=1)
    pushes *= np.sqrt(shares)[..., None, None]
    forces = poses.twists @ pushes.reshape(len(stance), -1, 6).mT * np.repeat(kinematics.moves[feet], 6, axis=0).T
    amounts = np.linalg.pinv(forces[:, :6]) @ needed[:, :6, None]
    # A foot cannot bear much torque, whatever the reference would need.
    amounts = amounts.reshape(len(stance), -1, 6)
    limit = np.abs(amounts[..., 2:3]) * PRESSURE_RANGE / SOLE_LEVER
    amounts[..., 3:] = np.clip(amounts[..., 3:], -limit, limit)
    return np.asarray(forces @ amounts.reshape(len(stance), -1, 1))[..., 0]


def base_controls(kinematics: Kinematics, poses: Poses, qvel: Array, stance: Array, grips: Array) -> Array:
    """`grips` (frames, bodies, 6) is the wrench with which each link should push on the objects."""
    needed = _unsupported(kinematics, poses.qpos, qvel) + (poses.twists * (kinematics.moves.T @ grips)).sum(-1)
    torques = (needed - _support(kinematics, poses, stance, needed))[:, kinematics.driven_dofs]
    angles = kinematics.joint_angles(poses.qpos)
    ahead = np.vstack([angles[1:], angles[-1:]]) - angles
    return np.asarray(angles + ahead * (0.25 + FPS * kinematics.kd / kinematics.kp) + torques / kinematics.kp)
