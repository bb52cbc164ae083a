"""Compile the robot in an MJCF file, without the scene, the sensors and the decoration that come with it."""

import math
import re
from pathlib import Path

import mujoco

from hoirefine.errors import ConfigError

MOST_LINKS, MOST_BYTES = 200, 64 << 20
_UNUSED = ("pairs", "sensors", "actuators", "keys", "skins", "tuples", "lights", "cameras", "sites", "hfields")
_GEOMS, _JOINTS = mujoco.mjtGeom, mujoco.mjtJoint
_NO_SOLIDS = _GEOMS.mjGEOM_PLANE, _GEOMS.mjGEOM_HFIELD, _GEOMS.mjGEOM_SDF


def compiled(path: Path, hands: tuple[str, ...]) -> mujoco.MjModel:
    """Its geoms have a `contype` if they are solid. Files that are only for show are not read."""
    if not path.is_file():
        raise ConfigError(f"There is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise ConfigError(f"{path} has over {MOST_BYTES >> 20} MB, too much for a robot's MJCF.")
    name = f"{path.absolute()}.xml"  # MuJoCo goes by the ending, and would refuse `.XML` or `.mjcf`
    try:
        spec = mujoco.MjSpec.from_file(name, include={name: path.read_bytes()})
        if fault := _unsupported(spec):
            raise ConfigError(f"{path} {fault}.")
        _mark_solids(spec, hands)
        _strip(spec)
        model = spec.compile()
    except (OSError, ValueError) as error:
        said = " ".join(str(error).replace(name, str(path)).split())
        raise ConfigError(f"MuJoCo cannot load {path}: {said}") from error
    if not model.geom_contype.any():
        raise ConfigError(f"{path} has no geom that collides. If a scene file includes it and names pairs, give that.")
    return model


def _unsupported(spec: mujoco.MjSpec) -> str | None:
    roots, links = spec.worldbody.bodies, spec.bodies[1:]
    if len(roots) != 1 or [joint.type for joint in roots[0].joints] != [_JOINTS.mjJNT_FREE]:
        return "must be MJCF of one robot and no other body, and the robot's root needs a free joint"
    hinges = [joint for link in links[1:] for joint in link.joints]
    names = [part.name for part in (*links, *hinges)]
    faults = {
        f"has over {MOST_LINKS} links": len(links) > MOST_LINKS,
        "has a joint that is no hinge, or has a `ref`": any(j.type != _JOINTS.mjJNT_HINGE or j.ref for j in hinges),
        "has tendons or equality constraints, which the planner cannot follow": spec.tendons or spec.equalities,
        "has a link that is a plane, a height field or an SDF": any(
            geom.type in _NO_SOLIDS for link in links for geom in link.geoms
        ),
        "has a link or a joint without a name": not all(names),
        "has a link or a joint named `floor` or `object`, which the scene needs": any(
            re.fullmatch(r"floor|object(_\d+)?", name) for name in names
        ),
    }
    return next((fault for fault, found in faults.items() if found), None)


def _mark_solids(spec: mujoco.MjSpec, hands: tuple[str, ...]) -> None:
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
    for geom in spec.geoms:
        geom.contype = geom.conaffinity = int(bool(geom.contype or geom.conaffinity or geom.name in paired))
    # Unitree's own G1 collides with the meshes that it shows, but for the hand beyond its wrist.
    for hand in (link for link in spec.bodies if link.name in hands):
        for link in (hand, *hand.find_all("body")):
            meshes = [geom for geom in link.geoms if geom.type == _GEOMS.mjGEOM_MESH]
            solid = {geom.meshname for geom in meshes if geom.contype}
            if any(geom.meshname in solid and not geom.contype for geom in meshes):
                for geom in meshes:
                    geom.contype = geom.conaffinity = geom.contype or geom.meshname not in solid


def _weighs(spec: mujoco.MjSpec, geom: mujoco.MjsGeom) -> bool:
    forced = spec.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
    return bool((forced or not geom.parent.explicitinertial) and (geom.density if math.isnan(geom.mass) else geom.mass))


def _strip(spec: mujoco.MjSpec) -> None:
    spec.compiler.fusestatic = False  # the map may name a link that has no joint
    spec.memory = -1
    for geom in spec.geoms:
        geom.material = ""
        if geom.parent.name == spec.worldbody.name or not (geom.contype or _weighs(spec, geom)):
            spec.delete(geom)
    used = {geom.meshname for geom in spec.geoms}
    for mesh in spec.meshes:
        mesh.material = ""
        if (mesh.name or Path(mesh.file).stem) not in used:
            spec.delete(mesh)
    for kind in (*_UNUSED, "materials", "textures"):
        for element in getattr(spec, kind):
            spec.delete(element)
