"""Unit quaternions in w, x, y, z order, for NumPy and torch, with any leading axes."""

from array_api_compat import array_namespace, is_torch_array

from hoirefine.motion.arrays import AnyArray


def unit(vectors: AnyArray) -> AnyArray:
    """Scale the last axis to length 1. A zero vector stays zero."""
    xp = array_namespace(vectors)
    return vectors / (xp.linalg.vector_norm(vectors, axis=-1, keepdims=True) + 1e-20)


def cross(a: AnyArray, b: AnyArray) -> AnyArray:
    """Cross product over the last axis, broadcasting the others."""
    if is_torch_array(a) and a.dtype == b.dtype:  # one operation in place of sixteen, which NumPy's own is not
        return a[(None,) * (b.ndim - a.ndim)].cross(b[(None,) * (a.ndim - b.ndim)], dim=-1)
    x, y, z = a[..., 0], a[..., 1], a[..., 2]
    u, v, w = b[..., 0], b[..., 1], b[..., 2]
    return array_namespace(a, b).stack([y * w - z * v, z * u - x * w, x * v - y * u], axis=-1)


def multiply(a: AnyArray, b: AnyArray) -> AnyArray:
    """The rotation that applies `b`, then `a`."""
    xp = array_namespace(a, b)
    scalar = a[..., :1] * b[..., :1] - xp.sum(a[..., 1:] * b[..., 1:], axis=-1, keepdims=True)
    vector = a[..., :1] * b[..., 1:] + b[..., :1] * a[..., 1:] + cross(a[..., 1:], b[..., 1:])
    return xp.concat([scalar, vector], axis=-1)


def inverse(quat: AnyArray) -> AnyArray:
    return array_namespace(quat).concat([quat[..., :1], -quat[..., 1:]], axis=-1)


def rotate(quat: AnyArray, vector: AnyArray) -> AnyArray:
    twice = 2 * cross(quat[..., 1:], vector)
    return vector + quat[..., :1] * twice + cross(quat[..., 1:], twice)


def unrotate(quat: AnyArray, vector: AnyArray) -> AnyArray:
    """A world vector in the frame that `quat` describes."""
    return rotate(inverse(quat), vector)


def from_rotvec(rotvec: AnyArray) -> AnyArray:
    xp = array_namespace(rotvec)
    angle = xp.sqrt(xp.sum(rotvec * rotvec, axis=-1, keepdims=True) + 1e-24)
    return xp.concat([xp.cos(angle / 2), rotvec * xp.sin(angle / 2) / angle], axis=-1)


def to_rotvec(quat: AnyArray) -> AnyArray:
    """The exponential map, with an angle of at most pi."""
    xp = array_namespace(quat)
    quat = xp.where(quat[..., :1] < 0, -quat, quat)
    sine = xp.sqrt(xp.sum(quat[..., 1:] * quat[..., 1:], axis=-1, keepdims=True) + 1e-24)
    return quat[..., 1:] * 2 * xp.atan2(sine, quat[..., :1]) / sine


def to_matrix(quat: AnyArray) -> AnyArray:
    xp = array_namespace(quat)
    axes = xp.eye(3, dtype=quat.dtype, device=quat.device)
    return xp.matrix_transpose(rotate(quat[..., None, :], axes))


def turn_between(start: AnyArray, end: AnyArray) -> AnyArray:
    """The world rotation vector that takes `start` to `end`."""
    return to_rotvec(multiply(end, inverse(start)))


def angle_between(a: AnyArray, b: AnyArray) -> AnyArray:
    """In radians, from 0 to pi."""
    return array_namespace(a, b).linalg.vector_norm(turn_between(a, b), axis=-1)


def slerp(start: AnyArray, end: AnyArray, share: AnyArray) -> AnyArray:
    """Go `share` (..., 1) of the shortest way from `start` to `end`."""
    return multiply(from_rotvec(share * turn_between(start, end)), start)


def from_xyzw(quat_xyzw: AnyArray) -> AnyArray:
    return quat_xyzw[..., [3, 0, 1, 2]]


def to_xyzw(quat: AnyArray) -> AnyArray:
    return quat[..., [1, 2, 3, 0]]
