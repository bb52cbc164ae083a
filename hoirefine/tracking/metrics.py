"""Errors of a motion against its reference, for NumPy and torch, with any leading axes. All are in metres."""

from array_api_compat import array_namespace

from hoirefine.motion.arrays import AnyArray
from hoirefine.motion.rotations import to_matrix, unrotate
from hoirefine.motion.surface import Grid

# Position (..., 3) and rotation (..., 4).
Pose = tuple[AnyArray, AnyArray]

NEAREST_WEIGHTED = 0.1


def _length(vectors: AnyArray) -> AnyArray:
    return array_namespace(vectors).linalg.vector_norm(vectors, axis=-1)


def in_frame(points: AnyArray, pose: Pose) -> AnyArray:
    """World points (..., points, 3) as seen from a pose."""
    return unrotate(pose[1][..., None, :], points - pose[0][..., None, :])


def in_world(points: AnyArray, pose: Pose) -> AnyArray:
    """An object's points (points, 3) in each pose: (..., points, 3)."""
    return points @ array_namespace(points).matrix_transpose(to_matrix(pose[1])) + pose[0][..., None, :]


def body_error(joints: AnyArray, reference: AnyArray) -> AnyArray:
    """E_h: the mean distance between joints (..., joints, 3)."""
    return array_namespace(joints).mean(_length(joints - reference), axis=-1)


def object_error(pose: Pose, reference: Pose, landmarks: AnyArray) -> AnyArray:
    """E_o: the mean distance between an object's points (points, 3) in two poses."""
    return body_error(in_world(landmarks, pose), in_world(landmarks, reference))


def surface_distance(joints: AnyArray, pose: Pose, grid: Grid) -> AnyArray:
    """From world joints (..., joints, 3) to the surface of a posed object."""
    local = in_frame(joints, pose)
    return _length(local - grid.nearest(local))


def _inverse_square_shares(distances: AnyArray) -> AnyArray:
    xp = array_namespace(distances)
    weights = xp.clip(distances, min=NEAREST_WEIGHTED) ** -2
    return weights / xp.sum(weights, axis=-1, keepdims=True)


def nearness_weights(distances: AnyArray, reference: AnyArray) -> AnyArray:
    """Shares (..., joints) that sum to 1. Joints near the object in either motion count most."""
    return (_inverse_square_shares(distances) + _inverse_square_shares(reference)) / 2


def interaction_error(distances: AnyArray, reference: AnyArray) -> AnyArray:
    """How far joint-to-object distances (..., joints) are off."""
    xp = array_namespace(distances)
    return xp.sum(nearness_weights(distances, reference) * xp.abs(distances - reference), axis=-1)
