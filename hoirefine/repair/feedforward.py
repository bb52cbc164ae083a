"""Controls that would hold the body on the reference, from inverse dynamics with the forces of grasps and feet."""

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.physics.kinematics import Kinematics, Poses, wrench
from hoirefine.repair.goal import Goal
from hoirefine.repair.touches import unaided_links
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


def _bearing(kinematics: Kinematics, goal: Goal) -> tuple[Array, Array]:
    """The feet and then any links that sit or lean on an object, and how far each bears the body (frames, bodies)."""
    seated = unaided_links(goal.leaning, goal.holding) | goal.seated
    seats = seated.any(0) & ~np.isin(kinematics.scene.links, np.concatenate(kinematics.feet))
    shares = [1.02 - closeness(~flags, WEIGHT_SHIFT_FRAMES) for flags in goal.stance.T]
    shares += [1 - closeness(~flags, WEIGHT_SHIFT_FRAMES) for flags in seated[:, seats].T]
    return np.r_[[foot[0] for foot in kinematics.feet], kinematics.scene.links[seats]], np.stack(shares, axis=1)


def _support(kinematics: Kinematics, poses: Poses, goal: Goal, needed: Array) -> Array:
    """The forces (frames, nv) of the contacts that balance the root, with as little torque at each as can be."""
    bodies, shares = _bearing(kinematics, goal)
    pushes = np.zeros((*shares.shape, 6, 6))
    pushes[:, :, :3], pushes[:, :, 3:, :3] = wrench(poses.centres[:, bodies, None], np.eye(3)), SOLE_LEVER * np.eye(3)
    pushes *= np.sqrt(shares)[..., None, None]
    forces = poses.twists @ pushes.reshape(len(shares), -1, 6).mT * np.repeat(kinematics.moves[bodies], 6, axis=0).T
    amounts = (np.linalg.pinv(forces[:, :6]) @ needed[:, :6, None]).reshape(len(shares), -1, 6)
    # A contact cannot bear much torque, whatever the reference would need.
    limit = np.abs(amounts[..., 2:3]) * PRESSURE_RANGE / SOLE_LEVER
    amounts[..., 3:] = np.clip(amounts[..., 3:], -limit, limit)
    return np.asarray(forces @ amounts.reshape(len(shares), -1, 1))[..., 0]


def base_controls(kinematics: Kinematics, poses: Poses, qvel: Array, goal: Goal) -> Array:
    grips = (poses.twists * (kinematics.moves.T @ goal.presses.wrenches)).sum(-1)
    needed = _unsupported(kinematics, poses.qpos, qvel) + grips
    torques = (needed - _support(kinematics, poses, goal, needed))[:, kinematics.driven_dofs]
    return np.asarray(kinematics.leading_targets(poses.qpos) + torques / kinematics.kp)
