"""Restate a robot's MJCF file without its defaults, files and decoration, so that a scene can carry it as text."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from hoirefine.errors import ConfigError
from hoirefine.motion.rotations import rotate
from hoirefine.physics.scene import as_text

MOST_LINKS = 200


def compiled(path: Path) -> mujoco.MjModel:
    """Meshes that are only for show are not read, so they need not be there."""
    if not path.is_file():
        raise ConfigError(f"There is no file {path}.")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        for geom in spec.geoms:
            weighs = not geom.parent.explicitinertial and geom.density and geom.mass != 0
            if not (geom.contype or geom.conaffinity or weighs or spec.pairs):
                spec.delete(geom)
        for mesh in spec.meshes:
            if (mesh.name or Path(mesh.file).stem) not in {geom.meshname for geom in spec.geoms}:
                spec.delete(mesh)
        model = spec.compile()
    except ValueError as error:
        raise ConfigError(f"MuJoCo cannot load {path}: {' '.join(str(error).split())}") from error
    if fault := _unsupported(model):
        raise ConfigError(f"{path} {fault}.")
    return model


def _unsupported(model: mujoco.MjModel) -> str | None:
    joints = mujoco.mjtJoint
    names = [model.body(link).name for link in range(1, model.nbody)]
    names += [model.joint(joint).name for joint in range(1, model.njnt)]
    rooted = model.njnt and model.jnt_type[0] == joints.mjJNT_FREE and model.jnt_bodyid[0] == 1
    faults = {
        "must hold one robot, whose root has a free joint": not rooted or (model.body_rootid[1:] != 1).any(),
        f"has over {MOST_LINKS} links": model.nbody > MOST_LINKS + 1,
        "has a joint that is no hinge, or has a `ref`": (model.jnt_type[1:] != joints.mjJNT_HINGE).any()
        or model.qpos0[7:].any(),
        "has tendons or equality constraints, which the planner cannot follow": model.ntendon or model.neq,
        "has a link or a joint without a name": not all(names),
        "has a link or a joint named `floor` or `object`, which the scene needs": {"floor", "object"} & set(names),
    }
    return next((fault for fault, found in faults.items() if found), None)


def _add_geom(link: Element, assets: Element, model: mujoco.MjModel, index: int, *, gripping: bool) -> None:
    geom, kind = model.geom(index), mujoco.mjtGeom(model.geom_type[index]).name.removeprefix("mjGEOM_").lower()
    pose = {"type": kind, "pos": as_text(geom.pos), "quat": as_text(geom.quat)}
    if kind == "mesh":
        mesh = model.mesh(geom.dataid[0])
        points = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        SubElement(assets, "mesh", name=f"link_part_{index}", vertex=as_text(points[ConvexHull(points).vertices]))
        SubElement(link, "geom", pose, mesh=f"link_part_{index}")
    elif kind == "capsule" and gripping:
        # The solid stays the same. MuJoCo finds a contact for each half, so that the hand can lie flat on an object.
        radius, half = geom.size[0], geom.size[1] / 2
        for middle in geom.pos + rotate(geom.quat, np.outer([-1, 1], [0, 0, half])):
            SubElement(link, "geom", pose, pos=as_text(middle), size=as_text([radius, half]))
    else:
        SubElement(link, "geom", pose, size=as_text(np.trim_zeros(geom.size, "b")))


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


def plain_mjcf(model: mujoco.MjModel, hands: Sequence[str]) -> str:
    """Its links with their inertias, joints and the geoms that collide, and the pairs that it excludes."""
    whole = Element("mujoco")
    assets, world, contact = (SubElement(whole, tag) for tag in ("asset", "worldbody", "contact"))
    elements, gripping = [world], [False]
    paired = np.isin(np.arange(model.ngeom), [model.pair_geom1, model.pair_geom2])
    solid = ((model.geom_contype | model.geom_conaffinity) > 0) | paired
    for index in range(1, model.nbody):
        own = model.body(index)
        link = SubElement(elements[own.parentid[0]], "body", name=own.name, pos=as_text(own.pos))
        link.set("quat", as_text(own.quat))
        inertia = {"pos": own.ipos, "quat": own.iquat, "mass": own.mass, "diaginertia": own.inertia}
        SubElement(link, "inertial", {name: as_text(values) for name, values in inertia.items()})
        if index == 1:
            SubElement(link, "freejoint", name=model.joint(0).name or own.name)
        for joint in np.flatnonzero(model.jnt_bodyid[1:] == index) + 1:
            _add_hinge(link, model, joint)
        gripping.append(own.name in hands or gripping[own.parentid[0]])
        for geom in np.flatnonzero(solid & (model.geom_bodyid == index)):
            _add_geom(link, assets, model, geom, gripping=gripping[index])
        elements.append(link)
    for pair in model.exclude_signature:
        SubElement(contact, "exclude", body1=model.body(pair >> 16).name, body2=model.body(pair & 0xFFFF).name)
    indent(whole, " ")
    return tostring(whole, encoding="unicode")
