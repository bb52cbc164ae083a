"""Cover an object's surface with the convex parts that MuJoCo can collide.

It works on surface samples, so the mesh need not be watertight and a thin wall stays as thin as it is.
Parts are cut until they hug the surface, and then joined again wherever that does no harm.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import ConvexHull

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Mesh
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import cross
from hoirefine.motion.surface import Surface, surface

REVISION = 3
MOST_PIECES = 64
MOST_PARTS = 32
MOST_VERTICES, ROLLING_VERTICES = 40, 400
MOST_CORNERS = 5000  # to choose those vertices from
BULGE = 0.008  # how far a part may stand out from the surface, in metres
SHAVE = 0.001  # how much of a part may be lost to save vertices
CUT_OVERLAP = 0.003
SEARCH_POINTS = 500
CUT_SHARES = (0.06, 0.12, 0.2, 0.35, 0.5, 0.65, 0.8, 0.88, 0.94)
# A flat or straight piece still needs a volume.
_THICKEN = 0.0005 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
_WITHIN_FACE = np.random.default_rng(0).dirichlet(np.ones(3), 300)


def _hull(points: Array) -> ConvexHull:
    return ConvexHull(np.vstack([points, points[0] + _THICKEN]))


def _faces(hull: ConvexHull) -> tuple[Array, Array]:
    triangles = hull.points[hull.simplices]
    return triangles, np.linalg.norm(cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1) / 2


def _probes(hull: ConvexHull) -> Array:
    """Points spread evenly over a hull."""
    triangles, areas = _faces(hull)
    chosen = np.searchsorted(np.cumsum(areas), (np.arange(len(_WITHIN_FACE)) + 0.5) / len(_WITHIN_FACE) * areas.sum())
    return np.asarray((_WITHIN_FACE[:, None] @ triangles[chosen])[:, 0])


@dataclass(frozen=True, eq=False)
class _Piece:
    points: Array
    corners: Array
    bulge: float


def _piece(points: Array, skin: Surface) -> _Piece:
    hull = _hull(points)
    return _Piece(points, hull.points[hull.vertices], float(np.quantile(skin.distance(_probes(hull)), 0.95)))


def _emptiness(points: Array, skin: Surface) -> float:
    """Roughly the volume of air inside the hull of these points."""
    hull = _hull(points)
    probes = _probes(hull)
    gaps = np.linalg.norm(probes - skin.grid.nearest(probes), axis=1) * ~skin.grid.encloses(probes)
    return float(hull.area * np.maximum(gaps - skin.grid.cell / 2, 0).mean())


def _axes(points: Array) -> Array:
    """Directions to cut across: the principal axes, and the normals of the hull's largest faces."""
    hull = _hull(points)
    normals, areas = hull.equations[:, :3], _faces(hull)[1]
    alike = np.abs(normals @ normals.T) > 0.98
    axes = list(np.linalg.eigh(np.cov(points.T))[1].T)
    for _ in range(4):
        largest = (alike @ areas).argmax()
        axes.append(normals[(areas * alike[largest]).argmax()])
        areas = areas * ~alike[largest]
    return np.array(axes)


def _halves(points: Array, axis: Array, level: float) -> tuple[Array, Array]:
    height = points @ axis - level
    return points[height < CUT_OVERLAP], points[height > -CUT_OVERLAP]


def _cut(points: Array, skin: Surface) -> tuple[Array, Array]:
    """The cut that leaves the least air. Even cuts are preferred, since in a ring no single cut helps."""
    few = points[:: max(len(points) // SEARCH_POINTS, 1)]
    cuts = [(axis, level) for axis in _axes(few) for level in np.quantile(few @ axis, CUT_SHARES)]

    def cost(cut: tuple[Array, float]) -> float:
        return float(np.linalg.norm([_emptiness(half, skin) for half in _halves(few, *cut)], 1.2))

    return _halves(points, *min(cuts, key=cost))


def _join(pieces: list[_Piece], skin: Surface) -> list[_Piece]:
    unions: dict[tuple[_Piece, _Piece], _Piece | None] = {}
    while True:
        for a, b in combinations(pieces, 2):
            if (a, b) not in unions:
                apart = np.maximum(a.corners.min(0) - b.corners.max(0), b.corners.min(0) - a.corners.max(0)).max()
                unions[a, b] = _piece(np.vstack([a.corners, b.corners]), skin) if apart < 0.01 else None
        choices = [(union, pair) for pair in combinations(pieces, 2) if (union := unions[pair])]
        if not choices:
            return pieces
        union, pair = min(choices, key=lambda choice: choice[0].bulge)
        if union.bulge > BULGE and len(pieces) <= MOST_PARTS:
            return pieces
        pieces = [piece for piece in pieces if piece not in pair] + [union]


def few_vertices(corners: Array, most: int) -> Array:
    """Add the corner that stands out most, until none does."""
    corners = corners[:: -(-len(corners) // MOST_CORNERS)]
    along = corners @ np.linalg.eigh(np.cov(corners.T))[1]
    kept = corners[np.unique(np.r_[along.argmin(0), along.argmax(0)])]
    while True:
        hull = _hull(kept)
        outside = (corners @ hull.equations[:, :3].T + hull.equations[:, 3]).max(1)
        if outside.max() < SHAVE or len(kept) == most:
            return np.asarray(hull.points[hull.vertices])
        kept, corners = np.vstack([kept, corners[outside.argmax()]]), corners[outside >= SHAVE]


def decompose(mesh: Mesh) -> ConvexParts:
    """Takes a few seconds, so callers cache it."""
    skin = surface(mesh)
    # A coarse mesh has corners that samples would round off.
    points = np.vstack([skin.points, mesh.vertices[np.unique(mesh.faces)][: len(skin.points)]])
    pieces = [_piece(points, skin)]
    while len(pieces) < MOST_PIECES and (worst := max(pieces, key=lambda piece: piece.bulge)).bulge > BULGE:
        pieces.remove(worst)
        pieces += [_piece(half, skin) for half in _cut(worst.points, skin)]
    most = ROLLING_VERTICES if len(skin.spin_axes) else MOST_VERTICES
    hulls = [few_vertices(piece.corners, most) for piece in _join(pieces, skin)]
    part = np.repeat(np.arange(len(hulls), dtype=np.int32), [len(hull) for hull in hulls])
    return ConvexParts(np.concatenate(hulls), part)
