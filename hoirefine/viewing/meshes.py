"""Triangles to draw. Each has corners of its own, so that an edge can be sharp or smooth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Mesh
from hoirefine.motion.rotations import unit

# Where the normals round a vertex have a shorter mean than this, it is drawn sharp.
CREASE = 0.87
SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
BOX_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
BOX_SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


@dataclass(frozen=True, eq=False)
class Solid:
    """`corners` and their `normals` are (triangles, 3, 3), in the frame of each triangle's `owner`, in its order."""

    corners: Array
    normals: Array
    owner: Array

    def moved(self, positions: Array, matrices: Array) -> "Solid":
        """With each owner at a position (owners, 3) and a rotation (owners, 3, 3)."""
        turns, shifts = matrices.swapaxes(1, 2).astype(np.float32), positions.astype(np.float32)
        both = np.array([self.corners, self.normals], np.float32).reshape(2, -1, 3)
        ends = 3 * np.searchsorted(self.owner, np.arange(len(turns) + 1))
        for start, end, turn in zip(ends[:-1].tolist(), ends[1:].tolist(), turns, strict=True):
            both[:, start:end] = both[:, start:end] @ turn
        both[0] += shifts.repeat(np.diff(ends), axis=0)
        corners, normals = both.reshape(2, -1, 3, 3)
        return Solid(corners, normals, self.owner)

    def only(self, chosen: Array) -> "Solid":
        return Solid(*(each.compress(chosen, axis=0) for each in (self.corners, self.normals, self.owner)))


def merged(solids: Sequence[Solid], owners: Sequence[int]) -> Solid:
    none = np.zeros((0, 3, 3), np.float32)
    return Solid(
        np.concatenate([none, *(solid.corners for solid in solids)], dtype=np.float32),
        np.concatenate([none, *(solid.normals for solid in solids)], dtype=np.float32),
        np.repeat(np.array(owners, int), [len(solid.corners) for solid in solids]),
    )


def halves(quads: Array) -> Array:
    """From quadrilaterals (quads, 4, ...) to triangles (2 quads, 3, ...)."""
    return quads[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, *quads.shape[2:])


def face_normals(corners: Array) -> Array:
    """Twice as long as each triangle's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def box(half_size: Array) -> Solid:
    return solid(Mesh(BOX_CORNERS * half_size, halves(BOX_SIDES)))


def solid(mesh: Mesh) -> Solid:
    corners = mesh.vertices[mesh.faces]
    flat = unit(face_normals(corners))
    means = (
        _sum_at(mesh.faces, flat, len(mesh.vertices))[mesh.faces] / np.bincount(mesh.faces.ravel())[mesh.faces, None]
    )
    normals = np.where(np.linalg.norm(means, axis=-1, keepdims=True) > CREASE, unit(means), flat[:, None])
    return Solid(corners, normals, np.zeros(len(corners), int))


@lru_cache(maxsize=64)
def simplified(mesh: Mesh, triangles: int) -> Mesh:
    """About so many triangles. The vertices in each cell of a grid become the point that best fits their faces."""
    if len(mesh.faces) <= triangles:
        return mesh
    corners = mesh.vertices[mesh.faces]
    areas = face_normals(corners)
    cell = np.sqrt(np.linalg.norm(areas, axis=-1).sum() / triangles)
    steps = ((mesh.vertices - mesh.vertices.min(0)) / cell).astype(int)
    cluster = np.unique(np.ravel_multi_index(tuple(steps.T), steps.max(0) + 1), return_inverse=True)[1]
    faces, members = cluster[mesh.faces], np.bincount(cluster)
    means = _sum_at(cluster[:, None], mesh.vertices, len(members)) / members[:, None]
    planes = areas[:, :, None] * unit(areas)[:, None]
    stiffness = _sum_at(faces, planes.reshape(-1, 9), len(members)).reshape(-1, 3, 3)
    pull = _sum_at(faces, (planes @ corners[:, 0, :, None])[..., 0], len(members))
    # A weak spring to the mean holds the point along the directions that its faces leave free.
    spring = 0.02 * np.trace(stiffness, axis1=1, axis2=2)[:, None] + 1e-18
    points = np.linalg.solve(stiffness + spring[..., None] * np.eye(3), (pull + spring * means)[..., None])[..., 0]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(1)]
    return Mesh(points, faces[np.unique(np.sort(faces), axis=0, return_index=True)[1]])


def _sum_at(places: Array, rows: Array, count: int) -> Array:
    """Add each of the rows (rows, columns) at each of its places (rows, places)."""
    return np.stack([np.bincount(places.ravel(), column.repeat(places.shape[1]), count) for column in rows.T], axis=1)
