"""SMPL-X poses and object poses in InterAct's layout, with y up and the floor at 0."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hoirefine.formats.catalog import Names, Row, numbered, plain
from hoirefine.formats.meshes import write_mesh
from hoirefine.formats.smpl import SMPLH_JOINT, smpl_poses
from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import BodyParameters, Capture, Mesh
from hoirefine.motion.rotations import from_rotvec, multiply, rotate, to_rotvec
from hoirefine.store.disk import write_atomically
from hoirefine.store.manifest import Entry

SEQUENCES = "sequences_canonical"
WRITES = (SEQUENCES, "objects", "*_seq.txt")
STRETCH = "{}_frames_{}-{}"
CLIP_FILES = ("human.npz", "object.npz", "object_*.npz", "joints.npy", "contacts.npy", "text.txt")
Y_FROM_Z = from_rotvec(np.array([-np.pi / 2, 0, 0]))


def clip_names(entry: Entry, objects: Sequence[str], subjects: Names) -> Iterator[str]:
    name = plain(entry.name, "_-")
    subjects.claim(f"{entry.source}/{entry.subject}", numbered(f"{entry.source}_{entry.subject}", "_"))
    yield name
    yield from numbered(f"{entry.source}_{name}", "_")


def object_name(name: str) -> str:
    return plain(name, "_-")


def write_object(folder: Path, name: str, mesh: Mesh) -> None:
    write_mesh(folder / "objects" / name, mesh)


def write_clip(
    folder: Path, name: str, capture: Capture, labels: Array, row: Row, shape: BodyParameters | None
) -> None:
    """Without a `shape` there are no betas, and `trans` is the pelvis."""
    remove_clip(folder, name)
    folder, order = folder / SEQUENCES / name, np.argsort(SMPLH_JOINT)
    joints, poses = rotate(Y_FROM_Z, capture.human.positions[:, order]), smpl_poses(capture.human)
    poses[:, :3] = to_rotvec(multiply(Y_FROM_Z, from_rotvec(poses[:, :3])))
    _save(folder / "joints.npy", joints.astype("f4"))
    _save(folder / "contacts.npy", labels[:, order])
    for index, (item, called) in enumerate(zip(capture.objects, row.objects, strict=True)):
        angles, trans = to_rotvec(multiply(Y_FROM_Z, item.rotations)), rotate(Y_FROM_Z, item.positions)
        arrays = {"name": called, "angles": angles.astype("f4"), "trans": trans.astype("f4")}
        _save(folder / (f"object_{index + 1}.npz" if index else "object.npz"), arrays)
    if capture.caption:
        write_atomically(folder / "text.txt", f"{capture.caption}\n".encode(), sync=False)
    rest_pelvis = 0 if shape is None or shape.rest_pelvis is None else shape.rest_pelvis
    person = {"poses": poses.astype("f4"), "trans": (joints[:, 0] - rest_pelvis).astype("f4"), "gender": "neutral"}
    person |= {"betas": shape.betas, "gender": shape.gender} if shape else {}
    soft = np.array([called for item, called in zip(capture.objects, row.objects, strict=True) if item.soft], str)
    facts = {"subject": f"{row.source}_{row.subject}", "split": row.split, "paper_split": row.paper_split, "soft": soft}
    _save(
        folder / "human.npz",
        person | facts | {"model": "smplx", "floor": 0.0, "approximate_body": row.approximate_body},
    )


def remove_clip(folder: Path, name: str) -> None:
    for path in (path for pattern in CLIP_FILES for path in (folder / SEQUENCES / name).glob(pattern)):
        path.unlink()
    with suppress(OSError):
        (folder / SEQUENCES / name).rmdir()


def write_splits(folder: Path, rows: Mapping[str, Row]) -> None:
    """A clip without a split trains, and one that failed is in no list."""
    lists: dict[str, list[str]] = defaultdict(list)
    lists |= {name: [] for name in ("train", "test", "paper_train", "paper_test")}
    for name, row in sorted(rows.items()):
        if row.motion != "failed":
            lists[plain(row.split or "train")].append(name)
            lists[f"paper_{plain(row.paper_split or row.split or 'train')}"].append(name)
    for split, names in lists.items():
        write_atomically(folder / f"{split}_seq.txt", "".join(f"{name}\n" for name in names).encode(), sync=False)


def _save(path: Path, content: Array | dict[str, Any]) -> None:
    buffer = io.BytesIO()
    if isinstance(content, dict):
        np.savez(buffer, **content)
    else:
        np.save(buffer, content)
    write_atomically(path, buffer.getvalue(), sync=False)
