"""Asset files as MJCF bodies, read as Isaac Gym reads them."""

from xml.etree.ElementTree import Element, SubElement, parse

PLAIN = {"mujoco", "compiler", "worldbody", "body", "freejoint", "joint", "geom", "inertial"}


class Asset:
    """`dofs` holds each degree of freedom's name, joint and axis."""

    def __init__(self, root, options, dofs=(), meshes=()):
        self.root, self.options, self.dofs, self.meshes = root, options, list(dofs), list(meshes)
        self.bodies = list(root.iter("body"))


def from_mjcf(path, options):
    document, dofs = parse(path).getroot(), []
    assert {element.tag for element in document.iter()} <= PLAIN, "the importer knows only plain MJCF"
    assert not any({"class", "childclass"} & set(element.attrib) for element in document.iter()), "no classes"
    (root,) = document.findall("worldbody/body")
    for body in list(root.iter("body")):
        body[:] = [child for child in body if child.tag != "body"] + body.findall("body")[::-1]
    for body in root.iter("body"):
        hinges = body.findall("joint")
        assert all(hinge.get("type") == "hinge" for hinge in hinges), "ball joints are written as hinges"
        assert all(geom.get("type") in ("sphere", "capsule", "box") for geom in body.findall("geom")), "primitives only"
        dofs += [(hinge.get("name"), hinges[0].get("name"), axis) for axis, hinge in enumerate(hinges)]
        if len(hinges) > 1:
            assert [hinge.get("axis") for hinge in hinges] == ["1 0 0", "0 1 0", "0 0 1"], "x, y and z make a ball"
            hinges[0].attrib = {"name": hinges[0].get("name"), "type": "ball"}
            body[:] = [child for child in body if child not in hinges[1:]]
    assert len(list(root.iter("body"))) <= 256, "an asset has at most 256 bodies"
    return Asset(root, options, dofs)


def from_urdf(path, options):
    (link,) = parse(path).getroot().findall("link")
    root, meshes = Element("body", name=link.get("name")), []
    origin, mass, inertia = (link.find(f"inertial/{tag}").attrib for tag in ("origin", "mass", "inertia"))
    entries = " ".join(inertia[f"i{axes}"] for axes in ("xx", "yy", "zz", "xy", "xz", "yz"))
    SubElement(root, "freejoint")
    SubElement(root, "inertial", pos=origin["xyz"], mass=mass["value"], fullinertia=entries)
    for mesh in link.findall("collision/geometry/mesh"):
        lines = (path.parent / mesh.get("filename")).read_text().splitlines()
        vertices = [line[2:] for line in lines if line.startswith("v ")]
        assert len(vertices) <= 64, "the GPU takes hulls of at most 64 vertices"
        meshes.append(Element("mesh", name=mesh.get("filename"), vertex=" ".join(vertices)))
        SubElement(root, "geom", type="mesh", mesh=mesh.get("filename"))
    return Asset(root, options, meshes=meshes)


def from_box(size, options):
    root = Element("body", name="box")
    if not options.fix_base_link:
        SubElement(root, "freejoint")
    SubElement(root, "geom", type="box", size=" ".join(str(edge / 2) for edge in size))
    return Asset(root, options)
