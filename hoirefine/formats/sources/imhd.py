"""IMHD: pickles of SMPL-H fits at 60 Hz, in a world that changes with the date and has no stated up axis."""

from functools import partial
from pathlib import Path

from hoirefine.errors import ClipError
from hoirefine.formats.faults import WRONG_LAYOUT
from hoirefine.formats.fields import read_fields
from hoirefine.formats.folders import near
from hoirefine.formats.meshes import MeshFolder, mesh_centre, read_mesh
from hoirefine.formats.take import BodyKind, Labels, Listing, Motion, Take, Track, World, add_take, steady

MARKERS = ("ground_truth/*/*/*/gt_*.pkl", "*_*_*/*/gt_*.pkl")
ALIASES = {"bat": "baseball"}


def find(files: list[Path], objects: Path | None) -> Listing:
    listing: Listing = {}
    meshes = {date: MeshFolder(objects or near(date, "object_templates")) for date in {f.parents[2] for f in files}}
    for path in files:
        name = "_".join([path.parents[1].name, path.parent.name, *path.stem.split("_")[1:3]])
        add_take(listing, name, partial(_take, name, path, meshes[path.parents[2]]))
    return listing


def _take(name: str, path: Path, meshes: MeshFolder) -> Take:
    if len(segment := path.parents[1].name.split("_")) < 3:
        raise ClipError(f"{path.parents[1]} is not named <date>_<subject>_<object>.", WRONG_LAYOUT)
    date, subject, item = segment[0], segment[1], ALIASES.get(segment[2], segment[2])
    mesh = meshes[f"{item}_simplified_transformed"]
    return Take(
        name=name,
        read=partial(_read, path, item, mesh),
        files=(path, mesh),
        objects=(item,),
        body=BodyKind("smplh", "neutral", 16),
        world=World(session=date),
        labels=Labels(subject, "/".join(path.parts[-3:])),
    )


def _read(path: Path, item: str, mesh: Path) -> Motion:
    file, centred = read_fields(path), read_mesh(mesh, mesh_centre(mesh, as_listed=True))
    return Motion(
        poses=file.poses("smplPose", 66, 72, 156)[:, :66],
        hands=file.poses("smplHandPose", 90),
        trans=file.rows("smplTrans", 3),
        betas=steady(file.array("smplShape")),
        tracks=(Track(item, centred, file.rows("objectTrans", 3), file.rotations("objectRot")),),
        fps=60,
    )
