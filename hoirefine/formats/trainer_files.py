"""The files of the InterMimic trainer: `motions/sub<N>_<object>_<take>.pt`, and a mesh and a URDF for each object."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats import intermimic as columns
from hoirefine.formats.catalog import Names, plain
from hoirefine.formats.meshes import write_mesh
from hoirefine.formats.smpl import local_rotations
from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture, Mesh
from hoirefine.motion.clip import PROMOTE
from hoirefine.motion.rotations import rotate, to_rotvec, to_xyzw
from hoirefine.store.disk import write_atomically
from hoirefine.store.manifest import Entry

WRITES = ("motions", "objects")
STRETCH = "{}f{}t{}"
# Subjects that are not OMOMO's sub1 to sub17 are numbered from here.
OTHER_SUBJECTS = 101
URDF = """<?xml version="1.0"?>
<robot name="{name}">
  <link name="{name}">
    <visual><geometry><mesh filename="objects/{name}/{name}.obj" scale="1 1 1"/></geometry></visual>
    <collision><geometry><mesh filename="objects/{name}/{name}.obj" scale="1 1 1"/></geometry></collision>
  </link>
</robot>
"""


def clip_names(entry: Entry, objects: Sequence[str], subjects: Names) -> Iterator[str]:
    """The trainer splits a name at underscores, so no field may hold one."""
    own = re.findall(r"^sub[1-9][0-9]{0,2}$", entry.subject)
    subject = subjects.claim(f"{entry.source}/{entry.subject}", chain(own, map("sub{}".format, count(OTHER_SUBJECTS))))
    start = f"{subject}_{objects[0]}"
    takes = chain(re.findall(r"_([0-9]{3})$", entry.name), map("{:03}".format, subjects.numbers[start]))
    return (f"{start}_{take}" for take in takes)


def object_name(name: str) -> str:
    return plain(name)


def write_object(folder: Path, name: str, mesh: Mesh) -> None:
    """The trainer takes the mesh to be centred on its vertex mean."""
    write_mesh(folder / "objects" / "objects" / name, Mesh(mesh.vertices - mesh.vertices.mean(0), mesh.faces))
    write_atomically(folder / "objects" / f"{name}.urdf", URDF.format(name=name).encode(), sync=False)


def write_clip(folder: Path, name: str, capture: Capture, labels: Array) -> None:
    import torch

    if len(capture.objects) != 1 or capture.supports:
        raise ClipError("The trainer's scene has one object and the floor, and this clip has more.", "does not fit")
    (item,), person, rows = capture.objects, capture.human, np.zeros((capture.frames, columns.WIDTH), np.float32)
    for place, values in (
        (columns.ROOT_POSITION, person.positions[:, 0]),
        (columns.ROOT_ROTATION, to_xyzw(person.rotations[:, 0])),
        (columns.LOCAL_ROTATIONS, to_rotvec(local_rotations(person.rotations.astype(float))[:, 1:])),
        (columns.JOINT_POSITIONS, person.positions),
        (columns.OBJECT_POSITION, item.positions + rotate(item.rotations, item.mesh.vertices.mean(0))),
        (columns.OBJECT_ROTATION, to_xyzw(item.rotations)),
        (columns.IN_CONTACT, (labels == PROMOTE).any(1)),
        (columns.LABELS, labels),
        (columns.JOINT_ROTATIONS, to_xyzw(person.rotations)),
    ):
        rows[:, place] = values.reshape(len(rows), -1)
    content = io.BytesIO()
    torch.save(torch.from_numpy(rows), content)
    write_atomically(folder / "motions" / f"{name}.pt", content.getvalue(), sync=False)


def remove_clip(folder: Path, name: str) -> None:
    (folder / "motions" / f"{name}.pt").unlink(missing_ok=True)
