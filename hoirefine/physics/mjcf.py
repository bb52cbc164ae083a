"""Restate a robot's MJCF file without its defaults, files and decoration, so that a scene can carry it as text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import rotate
from hoirefine.physics.convex import few_vertices
from hoirefine.physics.scene import as_text

MOST_CORNERS = 64
_SIZES = {"sphere": 1, "capsule": 2, "cylinder": 2, "ellipsoid": 3, "box": 3}


def _corners(model: mujoco.MjModel, mesh: int) -> Array:
    """Of the hull with which MuJoCo collides it. The mesh's graph lists them after two counts and their edges."""
    graph = model.mesh_graph[model.mesh_graphadr[mesh] :]
    hull: Array = model.mesh_vert[model.mesh_vertadr[mesh] + graph[2 + graph[0] :][: graph[0]]]
    return few_vertices(hull.astype(float), MOST_CORNERS) if len(hull) > MOST_CORNERS else hull


def _add_geom(link: Element, assets: Element, model: mujoco.MjModel, index: int, *, gripping: bool) -> None:
    geom, kind = model.geom(index), mujoco.mjtGeom(model.geom_type[index]).name.removeprefix("mjGEOM_").lower()
    pose = {"type": kind, "pos": as_text(geom.pos), "quat": as_text(geom.quat)}
    if kind == "mesh":
        SubElement(assets, "mesh", name=f"link_part_{index}", vertex=as_text(_corners(model, geom.dataid[0])))
        SubElement(link, "geom", pose, mesh=f"link_part_{index}")
    elif kind == "capsule" and gripping:
        # The solid stays the same. MuJoCo finds a contact for each half, so that the hand can lie flat on an object.
        radius, half = geom.size[0], geom.size[1] / 2
        for middle in geom.pos + rotate(geom.quat, np.outer([-1, 1], [0, 0, half])):
            SubElement(link, "geom", pose, pos=as_text(middle), size=as_text([radius, half]))
    else:
        SubElement(link, "geom", pose, size=as_text(geom.size[: _SIZES[kind]]))


def _add_hinge(link: Element, model: mujoco.MjModel, index: int) -> None:
    joint = model.joint(index)
    hinge = SubElement(link, "joint", name=joint.name, pos=as_text(joint.pos), axis=as_text(joint.axis))
    for name, values in {
        "range": np.degrees(joint.range) * joint.limited,
        "actuatorfrcrange": model.jnt_actfrcrange[index] * model.jnt_actfrclimited[index],
        "armature": joint.armature,
        "damping": joint.damping,
        "frictionloss": joint.frictionloss,
        "stiffness": joint.stiffness,
        "springref": np.degrees(joint.qpos_spring),
    }.items():
        if np.any(values):
            hinge.set(name, as_text(values))


def plain_mjcf(model: mujoco.MjModel, hands: Sequence[str], excluded: Iterable[Sequence[str]] = ()) -> str:
    """Its links with their inertias, joints and the geoms that collide, and its excluded pairs with these others."""
    whole = Element("mujoco")
    assets, world, contact = (SubElement(whole, tag) for tag in ("asset", "worldbody", "contact"))
    elements, gripping = [world], [False]
    for index in range(1, model.nbody):
        own = model.body(index)
        link = SubElement(elements[own.parentid[0]], "body", name=own.name, pos=as_text(own.pos))
        link.set("quat", as_text(own.quat))
        inertia = {"pos": own.ipos, "quat": own.iquat, "mass": own.mass, "diaginertia": own.inertia}
        SubElement(link, "inertial", {name: as_text(values) for name, values in inertia.items()})
        if index == 1:
            SubElement(link, "freejoint", name=model.joint(0).name or own.name)
        for joint in np.flatnonzero(model.jnt_bodyid[1:] == index) + 1:
            _add_hinge(link, model, int(joint))
        gripping.append(own.name in hands or gripping[own.parentid[0]])
        for geom in np.flatnonzero((model.geom_contype > 0) & (model.geom_bodyid == index)):
            _add_geom(link, assets, model, int(geom), gripping=gripping[index])
        elements.append(link)
    own_pairs = ([model.body(link).name for link in divmod(pair, 1 << 16)] for pair in model.exclude_signature)
    for first, second in (*own_pairs, *excluded):
        SubElement(contact, "exclude", body1=first, body2=second)
    indent(whole, " ")
    return tostring(whole, encoding="unicode")
