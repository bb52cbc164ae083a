"""Tiny extra parts at an object's corners, so that it can rest on a table or on another object.

MuJoCo finds several contacts between a convex part and the floor, but only one between two convex solids. On one
contact, a flat bottom rocks and spins for ever.
"""

import numpy as np
from scipy.spatial import ConvexHull

from hoirefine.motion.arrays import Array
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import cross, unit

MOST_FACES, MOST_STUDS = 6, 16
FLAT, PARALLEL = 0.002, 0.995  # metres off a face, and the cosine between its triangles
SIZE, APART = 0.003, 0.01  # metres


def _frame(normal: Array) -> Array:
    """Two unit vectors across a direction."""
    return np.asarray(np.linalg.svd(normal[None])[2][1:])


def _corners(points: Array) -> list[Array]:
    """Up to four for each of the largest faces of the hull, largest first."""
    hull = ConvexHull(points)
    normals, (first, second, third) = hull.equations[:, :3], points[hull.simplices].swapaxes(0, 1)
    areas, corners = np.linalg.norm(cross(second - first, third - first), axis=1), []
    alike = normals @ normals.T > PARALLEL
    for _ in range(MOST_FACES):
        largest = (areas * alike[(alike @ areas).argmax()]).argmax()
        face = points[points @ normals[largest] + hull.equations[largest, 3] > -FLAT]
        along = face @ _frame(normals[largest]).T
        # Two far ends, and the points farthest to either side of the line between them.
        start = np.linalg.norm(along - along.mean(0), axis=1).argmax()
        end = np.linalg.norm(along - along[start], axis=1).argmax()
        aside = along @ ((along[end] - along[start])[::-1] * [1, -1])
        corners += list(face[[start, end, aside.argmin(), aside.argmax()]])
        areas = areas * ~alike[largest]
    return corners


def with_studs(parts: ConvexParts) -> ConvexParts:
    """Each stud has its tip at a corner, and lies within the part that the corner belongs to."""
    tips: list[Array] = []
    for corner in _corners(parts.vertices):
        if len(tips) < MOST_STUDS and all(np.linalg.norm(corner - tip) > APART for tip in tips):
            tips.append(corner)
    studs, hulls = [], parts.hulls
    for tip in tips:
        inward = unit(hulls[parts.part[np.linalg.norm(parts.vertices - tip, axis=1).argmin()]].mean(0) - tip)
        base = inward + np.array([[1, 0], [-0.5, 0.87], [-0.5, -0.87]]) @ _frame(inward) / 3
        studs += [tip, *(tip + SIZE * base)]
    numbers = np.repeat(len(hulls) + np.arange(len(tips), dtype=np.int32), 4)
    return ConvexParts(np.vstack([parts.vertices, studs]), np.r_[parts.part, numbers])
