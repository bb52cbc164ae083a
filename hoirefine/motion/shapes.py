"""The solid of each link, as spheres: enough to measure distances without a simulator."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from xml.etree import ElementTree

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.rotations import rotate, unit


@dataclass(frozen=True, eq=False)
class Spheres:
    """Sphere i belongs to link `links[i]`, and has its centre in that link's frame."""

    links: Array
    centres: Array
    radii: Array

    def posed(self, positions: Array, rotations: Array) -> Array:
        """World centres (..., spheres, 3) from link positions (..., links, 3) and rotations."""
        return np.asarray(positions[..., self.links, :] + rotate(rotations[..., self.links, :], self.centres))


def _numbers(element: ElementTree.Element, name: str, default: str = "") -> Array:
    return np.array(element.get(name, default).split(), float)


def _inside(geom: ElementTree.Element, meshes: dict[str, Array]) -> tuple[Array, float]:
    """In the geom's own frame. A mesh is its corners, and an ellipsoid some points on it."""
    kind, size = geom.get("type"), _numbers(geom, "size")
    if kind == "mesh":
        return meshes[geom.attrib["mesh"]], 0.0
    if kind == "ellipsoid":
        return size * unit(np.array([way for way in product([-1.0, 0, 1], repeat=3) if any(way)])), 0.0
    if kind == "capsule":
        ends = _numbers(geom, "fromto") if "fromto" in geom.attrib else np.outer([-1, 1], [0, 0, size[1]])
        start, end = ends.reshape(2, 3)
        return np.linspace(start, end, int(np.ceil(np.linalg.norm(end - start) / max(size[0], 0.02))) + 1), size[0]
    halves = np.r_[np.full(3 - len(size), size[0]), size]
    steps = [np.unique(np.linspace(halves.min() - half, half - halves.min(), 3)) for half in halves]
    centres = np.array(list(product(*steps)))
    if kind == "cylinder":  # it has no corners, so the spheres that would fill them move in
        centres[centres[:, :2].all(1), :2] /= np.sqrt(2)
    return centres, halves.min()


def _fill(geom: ElementTree.Element, meshes: dict[str, Array]) -> tuple[Array, float]:
    centres, radius = _inside(geom, meshes)
    return _numbers(geom, "pos", "0 0 0") + rotate(_numbers(geom, "quat", "1 0 0 0"), centres), radius


@cache
def spheres(body: Body) -> Spheres:
    """Spheres inside the body's geoms, in link order."""
    tree = ElementTree.fromstring(body.mjcf)
    meshes = {mesh.attrib["name"]: _numbers(mesh, "vertex").reshape(-1, 3) for mesh in tree.iter("mesh")}
    filled = [
        (index, centre, radius)
        for index, link in enumerate(tree.iter("body"))
        for centres, radius in (_fill(geom, meshes) for geom in link.findall("geom"))
        for centre in centres
    ]
    return Spheres(*map(np.array, zip(*filled, strict=True)))
