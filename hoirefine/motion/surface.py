"""Nearest points on an object's surface. Meshes need not be watertight."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np
from array_api_compat import array_namespace, device
from scipy import ndimage
from scipy.spatial import KDTree
from trimesh import Trimesh
from trimesh.sample import sample_surface

from hoirefine.motion.arrays import AnyArray, Array
from hoirefine.motion.capture import Mesh
from hoirefine.motion.rotations import cross, from_rotvec, rotate

SAMPLES = 40_000
LANDMARKS = 1024
OUTLINE_DIRECTIONS = 160
GRID_CELLS = 200_000
GRID_MARGIN = 0.12
# Nearer than this, a cell's width would matter, so `distance` asks the tree. Farther, the tree is slow.
EXACT_WITHIN = 0.06
SYMMETRIC, NEARLY_SYMMETRIC, FAR_OFF = 0.04, 0.16, 0.025  # two shares of the girth, and metres
SYMMETRY_PROBES, SYMMETRIC_SHARE, TRIED_TURNS = 600, 0.995, np.array([0.7, 1.7, 2.9])


@dataclass(frozen=True, eq=False)
class Grid:
    """A surface point near each cubic cell. `enclosed` cells cannot be reached from outside."""

    corner: AnyArray
    cell: float
    points: AnyArray
    enclosed: AnyArray

    def _cells(self, query: AnyArray) -> tuple[AnyArray, ...]:
        xp = array_namespace(query)
        steps = (query - xp.asarray(self.corner, device=device(query))) / self.cell
        return tuple(xp.astype(xp.clip(steps[..., i], 0, n - 1), xp.int64) for i, n in enumerate(self.enclosed.shape))

    def nearest(self, query: AnyArray) -> AnyArray:
        """Surface points (..., 3) for NumPy or torch queries in the mesh's frame, in constant time each."""
        return array_namespace(query).asarray(self.points, device=device(query))[self._cells(query)]

    def encloses(self, query: Array) -> Array:
        return np.asarray(self.enclosed[self._cells(query)])


@dataclass(frozen=True, eq=False)
class Surface:
    """Random points, even by area, with their faces' normals. Everything is in the mesh's frame."""

    points: Array
    normals: Array

    @cached_property
    def landmarks(self) -> Array:
        """The points by which an object's pose error is measured. A symmetric one has them where no spin moves them.

        That is a ball's centre, or else the axis, as far out as makes a tilt count as it does on the surface.
        """
        if not len(self.spin_axes):
            return self.points[:LANDMARKS]
        arms = self.points[:LANDMARKS] - self.centre
        heights = arms @ self.spin_axes[0]
        reaches = np.copysign(np.sqrt(((arms**2).sum(1) + heights**2) / 2), heights) * (len(self.spin_axes) == 1)
        return np.asarray(self.centre + reaches[:, None] * self.spin_axes[0])

    @cached_property
    def _asymmetry(self) -> tuple[Array, Array]:
        """Three axes, and how far a turn about each takes the surface off itself, over its distance from that axis."""
        # Normals of a surface of revolution have no moment about its axis.
        moments = cross(self.points - self.centre, self.normals)
        axes, some = np.linalg.eigh(moments.T @ moments)[1].T, self.points[:SYMMETRY_PROBES]
        turned = self.centre + rotate(from_rotvec(axes[:, None, None] * TRIED_TURNS[:, None, None]), some - self.centre)
        girths = np.sqrt((cross(axes[:, None], some - self.centre) ** 2).sum(-1).mean(1))
        spacing = np.quantile(self._tree.query(some, k=[2])[0], SYMMETRIC_SHARE)
        off = self._tree.query(turned, distance_upper_bound=spacing + FAR_OFF)[0].reshape(3, -1)
        return axes, (np.quantile(off, SYMMETRIC_SHARE, axis=1, method="nearest") - spacing) / girths

    def _spin_axes(self, tolerance: float) -> Array:
        axes, asymmetry = self._asymmetry
        return np.asarray(axes[: 3 if (asymmetry < tolerance).all() else int(asymmetry[0] < tolerance)])

    @property
    def spin_axes(self) -> Array:
        """The axes through the centre, (0, 1 or 3, 3), about which the object looks the same however it is turned."""
        return self._spin_axes(SYMMETRIC)

    @property
    def nearly_spin_axes(self) -> Array:
        return self._spin_axes(NEARLY_SYMMETRIC)

    @cached_property
    def centre(self) -> Array:
        """The centre of mass of a thin shell."""
        return np.asarray(self.points.mean(0))

    @cached_property
    def spread(self) -> Array:
        """The covariance of the points, (3, 3)."""
        return np.cov(self.points.T)

    @property
    def radius(self) -> float:
        """The root mean square distance of the points from their centre."""
        return float(np.sqrt(np.trace(self.spread)))

    @cached_property
    def outline(self) -> Array:
        """A few points that include the outermost ones, such as the tips of legs: what the object can stand on."""
        directions = np.random.default_rng(0).standard_normal((OUTLINE_DIRECTIONS, 3))
        outermost = [(self.points @ direction).argmax() for direction in directions]
        return np.asarray(self.points[np.unique(np.r_[outermost, :OUTLINE_DIRECTIONS])])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, leafsize=32, balanced_tree=False, compact_nodes=False)

    @cached_property
    def grid(self) -> Grid:
        corner = self.points.min(0) - GRID_MARGIN
        extent = self.points.max(0) + GRID_MARGIN - corner
        cell = float(np.cbrt(extent.prod() / GRID_CELLS))
        sample = np.full(np.ceil(extent / cell).astype(int), -1)
        sample[tuple(((self.points - corner) / cell).astype(int).T)] = np.arange(len(self.points))
        empty = sample < 0
        occupied = ndimage.distance_transform_edt(empty, return_distances=False, return_indices=True)
        # Samples miss some cells of a wall, so it is thickened before the flood from outside.
        outside = ~ndimage.binary_fill_holes(ndimage.binary_dilation(~empty))
        outside = ndimage.binary_dilation(outside, iterations=3, mask=empty)
        points = self.points.astype(np.float32)[sample[tuple(occupied)]]
        return Grid(corner.astype(np.float32), cell, points, enclosed=empty & ~outside)

    def closest(self, query: Array) -> tuple[Array, Array]:
        """The nearest sample to each query (..., 3), and its normal. Slower than the grid, and finer."""
        index = self._tree.query(query)[1]
        return self.points[index], self.normals[index]

    def distance(self, query: Array) -> Array:
        """Negative inside a closed part of the mesh. A hole wider than two grid cells leaves that part hollow."""
        distance = np.linalg.norm(query - self.grid.nearest(query), axis=-1)
        near = distance < EXACT_WITHIN
        distance[near] = self._tree.query(query[near])[0]
        return np.asarray(np.where(self.grid.encloses(query), -distance, distance))


@dataclass(frozen=True)
class _ByContent:
    digest: bytes
    mesh: Mesh = field(compare=False)


@lru_cache(maxsize=24)
def _sample(key: _ByContent) -> Surface:
    triangles = Trimesh(key.mesh.vertices, key.mesh.faces, process=False)
    points, faces = sample_surface(triangles, SAMPLES, seed=0)[:2]
    return Surface(np.asarray(points), np.asarray(triangles.face_normals[faces]))


@lru_cache(maxsize=4)
def surface(mesh: Mesh) -> Surface:
    """Cached by the mesh's content, since many clips share one object."""
    return _sample(_ByContent(blake2b(mesh.vertices.tobytes() + mesh.faces.tobytes()).digest(), mesh))
