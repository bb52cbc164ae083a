"""Contacts of objects with the floor, where CPU MuJoCo puts them.

Warp's own routine ignores the margin and takes only the lowest millimetre, so that a cushioned object would rock.
"""

from typing import Any

import warp as wp
from mujoco_warp._src.math import make_frame
from mujoco_warp._src.types import ContactType, vec5

wp.set_module_options({"enable_backward": False})
_CORNERS, _FLOOR = 4, 0


@wp.struct
class Hulls:
    vertadr: wp.array[int]
    vertnum: wp.array[int]
    vert: wp.array[wp.vec3]
    polyadr: wp.array[int]
    polynormal: wp.array[wp.vec3]
    polyvertadr: wp.array[int]
    polyvertnum: wp.array[int]
    polyvert: wp.array[int]
    polymapadr: wp.array[int]
    polymapnum: wp.array[int]
    polymap: wp.array[int]


@wp.struct
class Contacts:
    dist: wp.array[float]
    pos: wp.array[wp.vec3]
    frame: wp.array[wp.mat33]
    includemargin: wp.array[float]
    friction: wp.array[vec5]
    solref: wp.array[wp.vec2]
    solimp: wp.array[vec5]
    dim: wp.array[int]
    geom: wp.array[wp.vec2i]
    worldid: wp.array[int]
    type: wp.array[int]


@wp.func
def _underside(hulls: Hulls, hull: int, up: wp.vec3) -> wp.vec2i:
    """Of the faces at the lowest vertex, the one that points down most, and that vertex's place in it."""
    first = hulls.vertadr[hull]
    lowest = wp.int32(first)
    for vertex in range(first, first + hulls.vertnum[hull]):
        if wp.dot(hulls.vert[vertex] - hulls.vert[lowest], up) < 0.0:
            lowest = vertex
    face = wp.int32(-1)
    for entry in range(hulls.polymapadr[lowest], hulls.polymapadr[lowest] + hulls.polymapnum[lowest]):
        other = hulls.polyadr[hull] + hulls.polymap[entry]
        if face < 0 or wp.dot(hulls.polynormal[other] - hulls.polynormal[wp.max(face, 0)], up) < 0.0:
            face = other
    place = wp.int32(0)
    if face >= 0:
        for corner in range(hulls.polyvertnum[face]):
            if first + hulls.polyvert[hulls.polyvertadr[face] + corner] == lowest:
                place = corner
    return wp.vec2i(face, place)


@wp.kernel
def _touch(
    hulls: Hulls,
    hull_of_geom: wp.array2d[int],
    radii: wp.array2d[float],
    margins: wp.array2d[float],
    frictions: wp.array2d[wp.vec3],
    solref: wp.array2d[wp.vec2],
    solimp: wp.array2d[vec5],
    positions: wp.array2d[wp.vec3],
    rotations: wp.array2d[wp.mat33],
    count: wp.array[int],
    contacts: Contacts,
) -> None:
    env, geom = wp.tid()
    hull = hull_of_geom[env, geom]
    centre = positions[env, geom]
    margin = margins[0, geom] + margins[0, _FLOOR]
    if hull < 0 or not centre[2] < radii[env, geom] + margin:
        return
    rotation = rotations[env, geom]
    grip = frictions[env % frictions.shape[0], geom]
    normal = wp.vec3(0.0, 0.0, 1.0)
    underside = _underside(hulls, hull, rotation[2])
    if underside[0] < 0:
        return
    sides = hulls.polyvertnum[underside[0]]
    corners = wp.min(sides, _CORNERS)
    for corner in range(corners):
        vertex = hulls.polyvert[hulls.polyvertadr[underside[0]] + (underside[1] + corner * sides // corners) % sides]
        point = centre + rotation @ hulls.vert[hulls.vertadr[hull] + vertex]
        if point[2] < margin and point[2] <= centre[2]:
            slot = wp.atomic_add(count, 0, 1)
            if slot < contacts.dist.shape[0]:
                contacts.dist[slot] = point[2]
                contacts.pos[slot] = point - 0.5 * point[2] * normal
                contacts.frame[slot] = make_frame(normal)
                contacts.includemargin[slot] = margin
                contacts.friction[slot] = vec5(grip[0], grip[0], grip[1], grip[2], grip[2])
                contacts.solref[slot] = solref[0, geom]
                contacts.solimp[slot] = solimp[env, geom]
                contacts.dim[slot] = 3
                contacts.geom[slot] = wp.vec2i(_FLOOR, geom)
                contacts.worldid[slot] = env
                contacts.type[slot] = ContactType.CONSTRAINT


def _filled(kind: Any, source: Any, prefix: str = "") -> Any:
    filled = kind()
    for name in kind.vars:
        setattr(filled, name, getattr(source, prefix + name))
    return filled


def add_floor_contacts(model: Any, data: Any) -> None:
    surfaces = model.geom_margin, model.geom_friction, model.geom_solref, model.geom_solimp
    geoms = model.geom_dataid, model.geom_rbound, *surfaces, data.geom_xpos, data.geom_xmat
    arguments = [_filled(Hulls, model, "mesh_"), *geoms, data.nacon, _filled(Contacts, data.contact)]
    wp.launch(_touch, (data.nworld, model.ngeom), arguments)
