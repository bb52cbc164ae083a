"""The Gauss-Newton model of the objective about one trace."""

from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.physics.kinematics import Poses
from hoirefine.physics.linear import F32, Linear
from hoirefine.repair.objective import ACCELERATION, FALL_TIME, OVERTRAVEL, Errors, Objective
from hoirefine.repair.residuals import AXES, Rows, normal_equations


@dataclass(frozen=True, eq=False)
class Quadratic:
    """For each frame, over the columns of `Linear`. The Hessian is the two blocks, the diagonal and rows^T rows."""

    gradient: Array
    pose: Array
    velocity: Array
    diagonal: Array
    rows: Array


def _balance_rows(objective: Objective, poses: Poses, columns: int) -> Array:
    centre = objective.kinematics.centre_jacobian(poses)
    rows = np.concatenate([centre, FALL_TIME * centre], 2) * objective.balancing(len(centre))[..., None]
    return np.pad(rows, [(0, 0), (0, 0), (0, columns - rows.shape[-1])]).astype(F32)


def quadratic(objective: Objective, poses: Poses, start: int, errors: Errors, linear: Linear) -> Quadratic:
    kinematics, (frames, nv), width = objective.kinematics, errors.joint_speeds.shape, linear.next_state.shape[-1]
    gradient, diagonal, speeds = np.zeros((frames, width), F32), np.zeros(width, F32), slice(nv, 2 * nv)
    pose, gradient[:, :nv] = normal_equations(errors.pose, poses, F32)
    for columns, weights, values in (
        (kinematics.driven_dofs, objective.bending, errors.angles),
        (speeds, objective.spinning, errors.joint_speeds),
        (slice(2 * nv, None), objective.steering, errors.controls),
    ):
        gradient[:, columns] += weights * values
        diagonal[columns] = weights**2
    driven = kinematics.driven_dofs
    gradient[:, driven] += OVERTRAVEL * errors.overtravel
    pose[:, driven, driven] += OVERTRAVEL**2 * (errors.overtravel != 0)

    points = objective.tracked_points(poses)
    axes = np.broadcast_to(AXES, (*points.shape, 3))
    jacobian = Rows(errors.velocities, points, axes, kinematics.moves[objective.placed]).jacobian(poses).astype(F32)
    moving = jacobian * np.repeat(objective.moving[start : start + frames], 3, axis=1)[..., None].astype(F32)
    gradient[:, speeds] += (errors.velocities[:, None].astype(F32) @ moving)[:, 0]
    jacobian *= F32(ACCELERATION * FPS)
    jacobian[-1] = 0
    jolts = jacobian @ linear.next_state[:, nv:]
    jolts[..., speeds] -= jacobian

    force_errors, force_rows = errors.contacts.force_rows(linear)
    rows = np.concatenate([jolts, _balance_rows(objective, poses, width), force_rows], axis=1)
    values = np.concatenate([errors.accelerations, errors.balance, force_errors], axis=1, dtype=F32)
    gradient += (values[:, None] @ rows)[:, 0]
    return Quadratic(gradient, pose, moving.mT @ moving, diagonal, rows)
