"""BEHAVE's 30 fps release: SMPL-H fits in a camera's frame, with y down and no floor."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats.faults import WRONG_LAYOUT
from hoirefine.formats.fields import Fields, read_fields
from hoirefine.formats.folders import near
from hoirefine.formats.meshes import MeshFolder, mesh_centre, read_mesh
from hoirefine.formats.take import Y_DOWN, BodyKind, Labels, Listing, Motion, Take, Track, World, add_take, steady
from hoirefine.formats.text import folded
from hoirefine.motion.arrays import Array

PERSON, OBJECT, INFO = "smpl_fit_all.npz", "object_fit_all.npz", "info.json"
MARKERS = (PERSON, f"*/{PERSON}", f"*/{OBJECT}", f"date*_sub*/{INFO}")
NAME = re.compile(r"(?P<date>Date\d+)_(?P<subject>Sub(?P<number>\d+))_(?P<object>[^_]+)", re.IGNORECASE)
FPS = 30
LAST_MALE, TEST_DATE = 5, "date03"
SOFT = ("backpack",)
# Poses refer to the mean of the simplified mesh. InterAct's scripts overwrite the full scan, so that is not used.
MESHES = {
    "chairblack": "chairblack_f2500",
    "chairwood": "chairwood_f2500",
    "tablesquare": "tablesquare_f2000",
    "monitor": "monitor_closed_f1000",
}


def find(files: list[Path], objects: Path | None) -> Listing:
    listing: Listing = {}
    for parent in sorted({path.parents[1] for path in files}):
        meshes, splits = MeshFolder(objects or near(parent, "objects"), ".ply"), _splits(near(parent, "split.json"))
        for folder in sorted({path.parent for path in files if path.parents[1] == parent}):
            add_take(listing, folder.name, partial(_take, folder, meshes, splits.get(folded(folder.name))))
    return listing


def _splits(path: Path) -> dict[str, str]:
    lists = read_fields(path) if path.exists() else None
    return {folded(name): split for split in ("train", "test") for name in lists.texts(split)} if lists else {}


def _take(folder: Path, meshes: MeshFolder, split: str | None) -> Take:
    named = NAME.match(folder.name)
    if not (folder / PERSON).exists() and any(folder.glob("t[0-9]*.[0-9]*")):
        message = "It is from the 1 fps release, which is too sparse. Download behave-30fps-params-v1.tar."
        raise ClipError(message, WRONG_LAYOUT)
    if named and not (folder / INFO).exists():
        info = Fields.of(
            INFO, {"cat": named["object"], "gender": "male" if int(named["number"]) <= LAST_MALE else "female"}
        )
    else:
        info = read_fields(folder / INFO)
    item, (date, subject) = (
        info.text("cat").lower(),
        named.group("date", "subject") if named else (folder.name, folder.name),
    )
    mesh = meshes[MESHES.get(item, f"{item}_f1000")]
    return Take(
        name=folder.name,
        read=partial(_read, folder, item, mesh),
        files=(folder / PERSON, folder / OBJECT, mesh),
        objects=(item,),
        body=BodyKind("smplh", info.text("gender").lower(), 10),
        world=World(Y_DOWN, session=date),
        labels=Labels(
            subject, "/".join(folder.parts[-2:]), split or ("test" if folded(date) == TEST_DATE else "train")
        ),
        soft=SOFT,
    )


def _frames(file: Fields) -> Array:
    """From stamps such as t0003.433, which are seconds rounded to the millisecond."""
    seconds = Fields.of(file.where, {"frame_times": [stamp.lstrip("t") for stamp in file.texts("frame_times")]})
    return np.asarray(np.rint(seconds.array("frame_times") * FPS), int)


def _read(folder: Path, item: str, mesh: Path) -> Motion:
    person, moving = read_fields(folder / PERSON), read_fields(folder / OBJECT)
    poses, centred = person.poses("poses", 156), read_mesh(mesh, mesh_centre(mesh))
    return Motion(
        poses=poses[:, :66],
        hands=poses[:, 66:],
        trans=person.rows("trans", 3),
        betas=steady(person.array("betas")),
        frames=_frames(person),
        tracks=(Track(item, centred, moving.rows("trans", 3), moving.rotations("angles"), _frames(moving)),),
        fps=FPS,
    )
