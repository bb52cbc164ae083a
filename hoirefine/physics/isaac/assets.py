"""A scene's body and objects, as files that Isaac Gym's importers read."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
import trimesh

from hoirefine.motion.capture import Mesh

OBJECT_LINK = "object"
_AXES = {"x": "1 0 0", "y": "0 1 0", "z": "0 0 1"}
_SPACER = {"pos": "0 0 0", "mass": "0.001", "diaginertia": "1e-7 1e-7 1e-7"}


def write_body(root: Element, path: Path) -> None:
    """Plain MJCF, since the importer predates most of the format."""
    document = Element("mujoco", model="body")
    SubElement(document, "compiler", angle="degree")
    _add_link(SubElement(document, "worldbody"), root)
    ElementTree(document).write(path)


def _add_link(parent: Element, link: Element) -> None:
    """The importer makes one spherical joint of all hinges on a link. Others than x, y, z get a link each."""
    element = SubElement(parent, "body", {key: link.attrib[key] for key in ("pos", "quat") if key in link.attrib})
    joints = link.findall("joint")
    spherical = [joint.get("axis") for joint in joints] == list(_AXES.values())
    for rank, joint in enumerate(joints):
        name = joint.attrib["name"]
        if rank and not spherical:
            element.set("name", f"before_{name}")
            SubElement(element, "inertial", _SPACER)
            element = SubElement(element, "body", pos="0 0 0")
        ball = joint.get("type") == "ball"
        axes = {f"{name}_{letter}": axis for letter, axis in _AXES.items()} if ball else {name: joint.attrib["axis"]}
        place = {"pos": joint.get("pos", "0 0 0"), "range": joint.get("range", "-180 180")}
        for hinge, axis in axes.items():
            SubElement(element, "joint", place, name=hinge, type="hinge", axis=axis, limited="true")
    element.set("name", link.attrib["name"])
    element.extend(child for child in link if child.tag in ("freejoint", "inertial", "geom"))
    for child in link.findall("body"):
        _add_link(element, child)


def write_object(hulls: tuple[str, ...], inertial: dict[str, str], path: Path) -> Mesh:
    """URDF with a collision shape for each of MuJoCo's hulls, which are given as text. Returns them as one mesh."""
    document = Element("robot", name=path.stem)
    link = SubElement(document, "link", name=OBJECT_LINK)
    mass = SubElement(link, "inertial")
    SubElement(mass, "origin", xyz=inertial["pos"], rpy="0 0 0")
    SubElement(mass, "mass", value=inertial["mass"])
    entries = zip(("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), inertial["fullinertia"].split(), strict=True)
    SubElement(mass, "inertia", dict(entries))
    parts = [trimesh.convex.convex_hull(np.array(hull.split(), float).reshape(-1, 3)) for hull in hulls]
    for index, part in enumerate(parts):
        part.export(file := path.with_name(f"{path.stem}_{index}.obj"))
        SubElement(SubElement(SubElement(link, "collision"), "geometry"), "mesh", filename=file.name)
    ElementTree(document).write(path)
    return Mesh(*trimesh.util.append_faces([part.vertices for part in parts], [part.faces for part in parts]))
