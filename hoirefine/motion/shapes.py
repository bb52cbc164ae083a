"""The solid of each link, as spheres: enough to measure distances without a simulator."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from xml.etree import ElementTree

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.rotations import rotate


@dataclass(frozen=True, eq=False)
class Spheres:
    """Sphere i belongs to link `links[i]`, and has its centre in that link's frame."""

    links: Array
    centres: Array
    radii: Array

    def posed(self, positions: Array, rotations: Array) -> Array:
        """World centres (..., spheres, 3) from link positions (..., links, 3) and rotations."""
        return np.asarray(positions[..., self.links, :] + rotate(rotations[..., self.links, :], self.centres))


def _fill(geom: ElementTree.Element) -> tuple[Array, float]:
    size = np.array(geom.attrib["size"].split(), float)
    if "fromto" in geom.attrib:
        start, end = np.array(geom.attrib["fromto"].split(), float).reshape(2, 3)
        count = int(np.ceil(np.linalg.norm(end - start) / max(size[0], 0.02))) + 1
        return np.linspace(start, end, count), size[0]
    centre = np.array(geom.get("pos", "0 0 0").split(), float)
    if geom.get("type") != "box":
        return centre[None], size[0]
    radius = size.min()
    steps = [np.unique(np.linspace(radius - half, half - radius, 3)) for half in size]
    return centre + np.array(list(product(*steps))), radius


@cache
def spheres(body: Body) -> Spheres:
    """Spheres inside the body's sphere, capsule and box geoms, in link order."""
    filled = [
        (index, centre, radius)
        for index, link in enumerate(ElementTree.fromstring(body.mjcf).iter("body"))
        for centres, radius in map(_fill, link.findall("geom"))
        for centre in centres
    ]
    return Spheres(*map(np.array, zip(*filled, strict=True)))
