"""Simple objects, and motion from a few keys."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator
from trimesh import Trimesh, creation

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.capture import Mesh, RigidObject
from hoirefine.motion.rotations import from_rotvec

# Values at times in seconds. Motion between them is smooth, and does not overshoot.
Keys = Mapping[float, float | Sequence[float] | Array]


def play(keys: Keys, seconds: float) -> Array:
    """Shape (frames, values). The first and last key are held."""
    times = np.arange(round(seconds * FPS)) / FPS
    padded = {min(0, *keys) - 1: keys[min(keys)], **keys, max(times[-1], *keys) + 1: keys[max(keys)]}
    return np.asarray(PchipInterpolator(list(padded), list(padded.values()))(times)).reshape(len(times), -1)


def _mesh(solid: Trimesh) -> Mesh:
    return Mesh(np.array(solid.vertices), np.array(solid.faces, np.int32))


def box(*size: float) -> Mesh:
    return _mesh(creation.box(size))


def cylinder(radius: float, height: float) -> Mesh:
    """About the z axis."""
    return _mesh(creation.cylinder(radius, height, sections=32))


def ball(radius: float) -> Mesh:
    return _mesh(creation.icosphere(3, radius))


def prop(name: str, mesh: Mesh, mass: float, positions: Array, turns: Array | float = 0.0) -> RigidObject:
    """`turns` are rotation vectors."""
    return RigidObject(name, mesh, mass, positions, from_rotvec(turns + 0 * positions))
