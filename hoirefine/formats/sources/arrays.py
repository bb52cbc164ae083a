"""One npz file a clip, with SMPL-H or SMPL-X parameters and object poses, for anyone's own motion."""

from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from pathlib import Path

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats.faults import WRONG_LAYOUT
from hoirefine.formats.fields import Fields, read_fields
from hoirefine.formats.folders import below, near
from hoirefine.formats.meshes import MeshFolder, read_mesh
from hoirefine.formats.take import FPS_RANGE, BodyKind, Labels, Listing, Motion, Take, Track, World, add_take, steady
from hoirefine.formats.text import folded

MARKERS = ("*.npz",)
AXES = {f"{sign}{name}": tuple(axis * factor + 0.0 for axis in np.eye(3)[index].tolist())
        for index, name in enumerate("xyz") for sign, factor in (("", 1), ("+", 1), ("-", -1))}  # fmt: skip
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
OPTIONAL = {"gender", "betas", "flat_hand_mean", "joints", "up", "floor", "session", "subject", "caption", "split"}
OPTIONAL |= {"soft", "mesh_unit"}


def find(files: list[Path], objects: Path | None) -> Listing:
    listing: Listing = {}
    meshes = {folder: MeshFolder(objects or near(folder, "objects")) for folder in {path.parent for path in files}}
    for path in files:
        add_take(listing, path.stem, partial(_take, path, meshes[path.parent]))
    return listing


def holds_own(folder: Path) -> bool:
    """Whether the folder's first npz file is of this format."""
    with suppress(ClipError):
        return any("object_names" in read_fields(path) for path in below(folder, *MARKERS)[:1])
    return False


def _world(file: Fields, name: str) -> World:
    up, floor = file.text("up", "").lower(), float(file.array("floor", 1)[0]) if "floor" in file else None
    if up not in AXES and (up or floor is not None):
        raise ClipError(f"'up' in {file.where} is {up!r}. Give x, y, z, -x, -y or -z.", WRONG_LAYOUT)
    return World(AXES.get(up), floor, session=f"{up}/{file.text('session', '/' + name)}")


def _refuse_misspelt(file: Fields) -> None:
    """Other keys are passed over, but the default in place of one that was meant would be a wrong body or world."""
    for key in set(file.keys) - OPTIONAL:
        if meant := get_close_matches(str(key).lower(), OPTIONAL - set(file.keys), 1, cutoff=0.88):
            raise ClipError(f"{file.where} has the key {key!r}. Call it {meant[0]!r}, or remove it.", WRONG_LAYOUT)


def _take(path: Path, meshes: MeshFolder) -> Take:
    _refuse_misspelt(file := read_fields(path))
    items = [(item, meshes[item]) for item in file.texts("object_names")]
    if not items:
        raise ClipError(f"'object_names' in {path} is empty.", WRONG_LAYOUT)
    model = file.text("model").lower().replace("-", "").replace("+", "")
    subject = file.text("subject", path.stem.split("_")[0])
    return Take(
        name=path.stem,
        read=partial(_read, path, items),
        files=(path, *(mesh for _, mesh in items)),
        objects=tuple(item for item, _ in items),
        body=BodyKind(
            model, file.text("gender", "neutral").lower(), file.array("betas").shape[-1] if "betas" in file else 0
        ),
        world=_world(file, path.stem),
        labels=Labels(subject, path.name, file.text("split", ""), caption=file.text("caption", "")),
        needs_model="joints" not in file,
        soft=tuple(map(folded, file.texts("soft"))) if "soft" in file else (),
    )


def _read(path: Path, items: list[tuple[str, Path]]) -> Motion:
    file, count = read_fields(path), len(items)
    poses, fps = file.poses("poses", 66, 156, 165), float(file.array("fps", 1)[0])
    if not FPS_RANGE[0] <= fps <= FPS_RANGE[1]:
        raise ClipError(f"'fps' in {path} is {fps:g}, not {FPS_RANGE[0]} to {FPS_RANGE[1]}.", WRONG_LAYOUT)
    if not (scale := METRES.get(file.text("mesh_unit", "m").lower())):
        raise ClipError(f"'mesh_unit' in {path} is not one of {', '.join(METRES)}.", WRONG_LAYOUT)
    positions = np.hsplit(file.rows("object_positions", 3 * count), count)
    rotations = np.hsplit(file.rows("object_rotations", 3 * count, 9 * count), count)
    tracks = tuple(
        Track(item, read_mesh(mesh, scale=scale), own, Fields.of(file.where, {item: turns}).rotations(item))
        for (item, mesh), own, turns in zip(items, positions, rotations, strict=True)
    )
    return Motion(
        poses=poses[:, :66],
        hands=poses[:, -90:] if poses.shape[1] > 66 else None,
        trans=file.rows("trans", 3),
        betas=steady(file.array("betas")) if "betas" in file else None,
        tracks=tracks,
        fps=fps,
        add_hand_mean="flat_hand_mean" in file and not file.array("flat_hand_mean", 1)[0],
        joints=file.array("joints", len(poses), -1, 3) if "joints" in file else None,
    )
