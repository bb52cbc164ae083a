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

SAMPLES = 40_000
LANDMARKS = 1024
OUTLINE_DIRECTIONS = 160
GRID_CELLS = 200_000
GRID_MARGIN = 0.12
# Nearer than this, a cell's width would matter, so `distance` asks the tree. Farther, the tree is slow.
EXACT_WITHIN = 0.06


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

    @property
    def landmarks(self) -> Array:
        """The points by which an object's pose error is measured."""
        return self.points[:LANDMARKS]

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
