"""MuJoCo turns a link's x, y and z hinges one after another. Isaac Gym makes one spherical joint of them."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import from_rotvec, multiply, to_matrix, to_rotvec


def rotation_vectors(angles: Array) -> Array:
    x, y, z = (from_rotvec(angles * axis) for axis in np.eye(3))
    return np.asarray(to_rotvec(multiply(multiply(x, y), z)))


def to_spherical(hinges: Array) -> Array:
    """Angles and rates (..., 3, 2), as a rotation vector and the spin in the link's frame."""
    (_, y, z), (dx, dy, dz) = np.moveaxis(hinges, (-1, -2), (0, 1))
    level = dx * np.cos(y)
    spin = level * np.cos(z) + dy * np.sin(z), dy * np.cos(z) - level * np.sin(z), dz + dx * np.sin(y)
    return np.stack([rotation_vectors(hinges[..., 0]), np.stack(spin, -1)], -1)


def to_hinges(spherical: Array) -> Array:
    turn, spin = to_matrix(from_rotvec(spherical[..., 0])), spherical[..., 1]
    x, z = np.arctan2(-turn[..., 1, 2], turn[..., 2, 2]), np.arctan2(-turn[..., 0, 1], turn[..., 0, 0])
    y = np.arcsin(turn[..., 0, 2].clip(-1, 1))
    dx = (spin[..., 0] * np.cos(z) - spin[..., 1] * np.sin(z)) / np.cos(y)
    rates = dx, spin[..., 0] * np.sin(z) + spin[..., 1] * np.cos(z), spin[..., 2] - dx * np.sin(y)
    return np.stack([np.stack([x, y, z], -1), np.stack(rates, -1)], -1)
