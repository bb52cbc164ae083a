"""The solid of any body, from the MJCF text that was simulated."""

from dataclasses import dataclass

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Mesh
from hoirefine.motion.rotations import to_matrix, unit
from hoirefine.viewing.meshes import Solid, box, halves, merged, simplified, solid
from hoirefine.viewing.reels import Reel

# Round shapes thinner than this radius, such as fingers, get fewer sides.
THIN = 0.025


@dataclass(frozen=True, eq=False)
class Shape:
    """A geom in its link's frame. `kind` and `size` are as in MJCF."""

    link: int
    kind: str
    size: Array
    position: Array
    matrix: Array
    mesh: Mesh | None


def shapes(reel: Reel) -> list[Shape]:
    """The geoms that collide. A link that has none shows those that it has, and a round limb gets its bones."""
    model, found = mujoco.MjModel.from_xml_string(reel.mjcf), []
    collides = (model.geom_contype | model.geom_conaffinity) > 0
    matrices = to_matrix(model.geom_quat)
    ids = np.array([model.body(name).id for name in reel.links])
    offsets = model.body_pos[ids] if reel.offsets is None else reel.offsets.astype(float)
    for link, own in enumerate(model.geom_bodyid == ids[:, None]):
        for geom in np.flatnonzero(own & collides if (own & collides).any() else own):
            kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
            mesh = _mesh(model, model.geom_dataid[geom]) if kind == "mesh" else None
            size, position = model.geom_size[geom].copy(), model.geom_pos[geom].copy()
            found.append(Shape(link, kind, size, position, matrices[geom], mesh))
        if own.any() and found[-1].kind in ("sphere", "capsule") and found[-1].size[0] > THIN:
            found += (_bone(link, end) for end in offsets[model.body_parentid[ids] == ids[link]] if end.any())
    return found


def body_solid(parts: list[Shape], sides: int) -> Solid:
    """`sides` go round a limb. The owners are the links."""
    placed = [_solid(part, sides).moved(part.position[None], part.matrix[None]) for part in parts]
    return merged(placed, [part.link for part in parts])


def _bone(link: int, end: Array) -> Shape:
    """A rod to the next joint. Without it, a body of capsules looks as if it had come apart."""
    quat = np.zeros(4)
    mujoco.mju_quatZ2Vec(quat, end)
    return Shape(link, "capsule", np.array([THIN, np.linalg.norm(end) / 2, 0]), end / 2, to_matrix(quat), None)


def _mesh(model: mujoco.MjModel, index: int) -> Mesh:
    vertices = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]]
    return Mesh(
        vertices.astype(float), model.mesh_face[model.mesh_faceadr[index] :][: model.mesh_facenum[index]].copy()
    )


def _solid(shape: Shape, sides: int) -> Solid:
    if shape.mesh:
        return solid(simplified(shape.mesh, 2 * sides**2))
    if shape.kind == "box":
        return box(shape.size)
    radius, half = shape.size[:2]
    sides = sides if radius > THIN else max(4, sides // 2)
    if shape.kind == "cylinder":
        outline = np.array([[0, -half], [radius, -half], [radius, -half], [radius, half], [radius, half], [0, half]])
        return _turned(outline, np.array([[0, -1], [0, -1], [1, 0], [1, 0], [0, 1], [0, 1]]), sides)
    quarter = np.linspace(0, np.pi / 2, max(1, sides // 4) + 1)
    latitudes = np.r_[-quarter[::-1], quarter]
    normals = np.c_[np.cos(latitudes), np.sin(latitudes)]
    if shape.kind == "ellipsoid":
        ball = _turned(normals, normals, sides)
        return Solid(ball.corners * shape.size, unit(ball.normals / shape.size), ball.owner)
    ends = np.repeat([[0, -half], [0, half]], len(quarter), axis=0) * (shape.kind == "capsule")
    return _turned(radius * normals + ends, normals, sides)


def _turned(outline: Array, normals: Array, sides: int) -> Solid:
    """An outline of radii and heights (points, 2), turned about z."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    ring = np.c_[np.cos(angles), np.sin(angles), np.ones_like(angles)]

    def triangles(profile: Array) -> Array:
        grid = profile[:, None, [0, 0, 1]] * ring
        return halves(np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], 2).reshape(-1, 4, 3))

    corners = triangles(outline)
    has_area = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=-1).min(1) > 1e-9
    return Solid(corners, triangles(normals), np.zeros(len(corners), int)).only(has_area)
