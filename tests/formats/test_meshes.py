"""A mesh as people bring it gives the surface that was meant, or a message that names the cause."""

import os
import struct

import numpy as np
import pytest
import trimesh
from published import layouts

from hoirefine.errors import ClipError
from hoirefine.formats import mesh_files
from hoirefine.formats.meshes import MeshFolder, estimate_mass, read_mesh

BOX = trimesh.creation.box([0.2, 0.3, 0.4])
ABOVE = BOX.copy().apply_translation([0, 0, 0.5])
QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
CORNER = [(0.4, 0, 0), (0.4, 0.1, 0), (0.1, 0.1, 0), (0.1, 0.4, 0), (0, 0.4, 0), (0, 0, 0)]


def lines(start, rows):
    return "".join(f"{start}{' '.join(map(str, row))}\n" for row in rows)


def obj(vertices=BOX.vertices, faces=BOX.faces, first=1):
    return lines("v ", vertices) + lines("f ", (np.add(face, first) for face in faces))


def ply(vertices=BOX.vertices, faces=BOX.faces):
    header = f"ply\nformat ascii 1.0\nelement vertex {len(vertices)}\n" + lines("property float ", "xyz")
    header += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    return header + lines("", vertices) + lines("", ([len(face), *face] for face in faces))


def saved(mesh, kind, **options):
    return mesh.export(file_type=kind, **options)


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_mesh(tmp_path / name)


def instanced():
    scene = trimesh.Scene({"box": BOX})
    scene.graph.update("above", geometry="box", matrix=trimesh.transformations.translation_matrix([0, 0, 0.5]))
    return scene


ONE_BOX = {
    "byte order mark.obj": "\ufeff" + obj([*BOX.vertices, (0, 0, 0)]),
    "old line ends.obj": obj().replace("\n", "\r"),
    "tabs.obj": obj().replace(" ", "\t"),
    "indented.obj": obj().replace("f ", "  f ", 5),
    "decimal commas.obj": obj().replace(".", ","),
    "comments.obj": ("# Stühle\n" + obj().replace("\n", " # a, b\n")).encode("latin1"),
    "quads.obj": obj(faces=QUADS),
    "quads.ply": ply(faces=[*QUADS[1:], (0, 1, 3), (0, 3, 2)]),
    "comment.ply": ply().replace("element v", "comment Stühle\nelement v").encode("latin1"),
    "stray vertex.ply": ply([*BOX.vertices, (100, 0, 0)]),
    "binary.PLY": saved(BOX, "ply"),
    "padded.stl": b"solid" + saved(BOX, "stl")[5:] + b"\0\0",
    "text.STL": saved(BOX, "stl_ascii").upper(),
    "plain.off": saved(BOX, "off"),
}
TWO_BOXES = {
    "relative.obj": obj(first=-8) + obj(ABOVE.vertices, first=-8),
    "materials.obj": "usemtl a\n" + obj() + "usemtl b\n" + obj(ABOVE.vertices, first=9),
    "solids.stl": saved(BOX, "stl_ascii") + saved(ABOVE, "stl_ascii"),
    "instances.glb": saved(instanced(), "glb"),
}


@pytest.mark.parametrize("name", ONE_BOX | TWO_BOXES)
def test_every_form_gives_the_same_surface(tmp_path, name):
    mesh, meant = read(tmp_path, name, (ONE_BOX | TWO_BOXES)[name]), BOX if name in ONE_BOX else BOX + ABOVE
    found = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert (found.area, found.bounds) == (pytest.approx(meant.area), pytest.approx(meant.bounds, abs=1e-6))


BAD = {
    "millimetres.stl": (saved(BOX.copy().apply_scale(1000), "stl"), "400 m long.*millimetres"),
    "points.obj": (obj(faces=[]), "point cloud"),
    "points.ply": (saved(trimesh.PointCloud(BOX.vertices), "ply"), "point cloud"),
    "from zero.obj": (obj(first=0), "line 9.*from 1"),
    "beyond.ply": (ply(faces=[*BOX.faces, (0, 1, 99)]), "not among its 8 vertices"),
    "negative.ply": (ply(faces=[*BOX.faces, (0, 1, -1)]), "not among its 8 vertices"),
    "cut.ply": (ply()[:-40], "7 whole faces of its 12"),
    "cut.off": (saved(BOX, "off")[:-40], "of its 12"),
    "cut.stl": (saved(BOX, "stl")[:-70], "of its 12"),
    "nan.obj": (obj().replace("0.2", "nan", 1), "NaN"),
    "far.ply": (ply(BOX.vertices * 1e30), "far away"),
    "two values.obj": (obj(BOX.vertices[:, :2]), "too few values"),
    "concave.obj": (obj(CORNER, [range(6)]), "concave polygons"),
    "concave.ply": (ply(CORNER, [range(6)]), "concave polygons"),
    "line.obj": (obj([(0, 0, 0), (1, 0, 0), (0.5, 0, 0)], [(0, 1, 2)]), "no surface"),
    "draco.glb": (b'glTF {"extensionsRequired":["KHR_draco_mesh_compression"]}', "compressed"),
    "many.stl": (bytes(80) + struct.pack("<I", 4_000_000), "4,000,000 faces"),
    "many.ply": (ply().replace("face 12", "face 4000000"), "4,000,000 faces"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_mesh_that_cannot_serve_says_why(tmp_path, name):
    with pytest.raises(ClipError, match=BAD[name][1]) as caught:
        read(tmp_path, name, BAD[name][0])
    assert caught.value.cause == "bad mesh"


def test_a_huge_file_is_refused_unread(tmp_path):
    (path := tmp_path / "huge.obj").touch()
    os.truncate(path, mesh_files.MAX_BYTES + 1)
    with pytest.raises(ClipError, match="larger than 500 MB"):
        read_mesh(path)


@pytest.mark.parametrize("faces", [[(0, 1, 2)], [(0, 1, 2), (0, 2, 1)]], ids=["one side", "both sides"])
def test_a_single_triangle_has_a_mass(tmp_path, faces):
    assert estimate_mass(read(tmp_path, "a.obj", obj([(0, 0, 0), (1, 0, 0), (0, 1, 0)], faces))) == 2


def test_a_copy_in_another_folder_is_not_taken_for_the_mesh(tmp_path):
    for name in ("box/box.ply", "old/box.obj", "old/mug.obj", "new/mug.obj"):
        layouts.save_text(tmp_path / name, "")
    assert MeshFolder(tmp_path)["Box"] == tmp_path / "box" / "box.ply"
    with pytest.raises(ClipError, match="may both be the mesh of 'mug'"):
        MeshFolder(tmp_path)["mug"]


def test_own_captures_name_the_unit_of_their_meshes(download, standing):
    layouts.arrays(download.root, "take", standing, joints=standing.joints(), mesh_unit="MM")
    BOX.copy().apply_scale(1000).export(download.root / "objects" / "box.obj")
    assert np.ptp(download.only("arrays").objects[0].mesh.vertices, axis=0) == pytest.approx([0.2, 0.3, 0.4])


def test_a_mug_in_centimetres_is_pointed_out(download, tensors):
    tensors.add("sub1_mug_000")
    tensors.add_mesh("mug", 8)
    assert "The mug is 8.0 m long" in download.only("intermimic", folder=tensors.raw).notes[0]
