"""Weighted errors of a pose, each with the push that reduces it. Fitting and planning share them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import turn_between
from hoirefine.physics.kinematics import Kinematics, Poses, wrench
from hoirefine.physics.nearness import Gaps

AXES = np.eye(3)


class Rows(NamedTuple):
    """Errors (frames, n) at k places, m at each.

    `points` (frames, k, 3), or None for a rotation, and `directions` (frames, k, m, 3) say what each error measures.
    `moved` (..., k, nv) says which degrees of freedom carry each place.
    """

    errors: Array
    points: Array | None
    directions: Array
    moved: Array

    def jacobian(self, poses: Poses) -> Array:
        frames, nv = poses.twists.shape[:2]
        if self.points is None:
            pushes, twists = self.directions, poses.twists[..., :3]
        else:
            pushes, twists = wrench(self.points[:, :, None], self.directions), poses.twists
        rows = pushes.reshape(frames, -1, pushes.shape[-1]) @ twists.mT
        return np.asarray((rows.reshape(*pushes.shape[:3], nv) * self.moved[..., None, :]).reshape(frames, -1, nv))


def _vector_rows(errors: Array, points: Array | None, weights: Array | float, moved: Array) -> Rows:
    scale = np.broadcast_to(weights, errors.shape[:2])[..., None]
    return Rows((errors * scale).reshape(len(errors), -1), points, scale[..., None] * AXES, moved)


def position_rows(points: Array, targets: Array, weights: Array | float, moved: Array) -> Rows:
    return _vector_rows(points - targets, points, weights, moved)


def rotation_rows(rotations: Array, targets: Array, weights: Array | float, moved: Array) -> Rows:
    return _vector_rows(turn_between(targets, rotations), None, weights, moved)


def gap_rows(kinematics: Kinematics, gaps: Gaps, wanted: Array | float, weights: Array) -> Rows:
    """Lead the pairs that have a weight to the wanted distance."""
    order = np.argsort(weights == 0, axis=1, kind="stable")[:, : max((weights != 0).sum(1).max(), 1)]
    chosen = np.arange(len(order))[:, None], order
    errors = np.where(weights != 0, gaps.distances - wanted, 0) * weights
    moved = kinematics.between(gaps.bodies[chosen])
    return Rows(errors[chosen], gaps.points[chosen], (gaps.normals * weights[..., None])[chosen][:, :, None], moved)


def normal_equations(rows: Sequence[Rows], poses: Poses, dtype: DTypeLike = float) -> tuple[Array, Array]:
    """The Gauss-Newton Hessian (frames, nv, nv) and gradient (frames, nv) of half the squared errors."""
    errors = np.concatenate([term.errors for term in rows], axis=1, dtype=dtype)
    jacobian = np.concatenate([term.jacobian(poses) for term in rows], axis=1, dtype=dtype)
    return jacobian.mT @ jacobian, (errors[:, None] @ jacobian)[:, 0]
