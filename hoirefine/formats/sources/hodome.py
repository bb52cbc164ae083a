"""HODome, at 60 Hz: the ground-aligned npz files of 2026, the interim ones, and the JSON frames of 2024."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats.faults import WRONG_LAYOUT
from hoirefine.formats.fields import read_fields
from hoirefine.formats.folders import matching, near
from hoirefine.formats.meshes import MeshFolder, mesh_centre, read_mesh
from hoirefine.formats.sources import hodome_frames
from hoirefine.formats.take import Y_UP, BodyKind, Labels, Listing, Motion, Take, Track, World, add_take, steady

# Where a sequence is there in several layouts, the earliest here is read.
MARKERS = (
    "smplx/subject*.npz",
    "smplh/subject*.npz",
    "mocap_ground_new/*.npz",
    "mocap_ground/*.npz",
    "mocap/subject*",
    "object/subject*.npz",
)
ALIASES = {"tabletall": "talltable"}
TEST_SUBJECTS = ("subject01", "subject02")
SOFT = ("pillow",)
GROUND = World(Y_UP, floor=0.0)
# The publisher's viewers use the neutral models, whatever gender a file names.
SMPLH, SMPLX = BodyKind("smplh", "neutral", 16), BodyKind("smplx", "neutral", 10)


def find(files: list[Path], objects: Path | None) -> Listing:
    listing: Listing = {}
    for root in sorted({path.parents[1] for path in files}):
        meshes, best = MeshFolder(objects or near(root, "scaned_object")), dict[str, Path]()
        for path in (path for marker in MARKERS for path in matching(root, marker) if path.suffix != ".tar"):
            best.setdefault(path.stem.removesuffix("_human").removesuffix("_object"), path)
        for name, path in best.items():
            add_take(listing, name, partial(_take, root, name, path, meshes))
    return listing


def _take(root: Path, name: str, path: Path, meshes: MeshFolder) -> Take:
    subject, _, item = name.partition("_")
    if not subject.lower().startswith("subject"):
        raise ClipError(
            f"{path} is not named subject<N>_<object>. HOI-M3 files look so, and are not read.", WRONG_LAYOUT
        )
    item, layout = ALIASES.get(item, item), path.parent.name.lower()
    mesh, body, world = meshes[f"{item}_face1000"], SMPLH, GROUND
    read: Callable[[], Motion]
    if layout == "mocap":
        frames = hodome_frames.frame_files(root, path)
        files, world = [*frames[0].values(), *frames[1].values()], hodome_frames.world(root, name)
        read = partial(hodome_frames.read, *frames, item, mesh)
    else:
        if layout.startswith("mocap_ground"):
            files = [path.with_name(f"{name}_{part}.npz") for part in ("human", "object")]
        else:
            files = [path if layout == "smplh" else near(root, "smplx") / path.name, near(root, "object") / path.name]
        if "global_orient" in read_fields(files[0]):
            body = SMPLX
        read = partial(_read, files[0], files[1], item, mesh, centred=layout != "mocap_ground")
    labels = Labels(subject, f"{layout}/{path.name}", "test" if subject.lower() in TEST_SUBJECTS else "train")
    return Take(name, read, (*files, mesh), (item,), body, world, labels, soft=SOFT)


def _read(person: Path, poses: Path, item: str, mesh: Path, *, centred: bool) -> Motion:
    file, moving = read_fields(person), read_fields(poses)
    positions, triangles = moving.rows("object_T", 3), read_mesh(mesh, mesh_centre(mesh) if centred else (0, 0, 0))
    tracks = (Track(item, triangles, positions, moving.rotations("object_R"), np.arange(len(positions))),)
    if "global_orient" not in file:
        return hodome_frames.smplh_motion(file, "betas", tracks)
    return Motion(
        poses=file.joined(("global_orient", 3), ("body_pose", 63)),
        hands=file.joined(("left_hand_pose", 45), ("right_hand_pose", 45)),
        trans=file.rows("transl", 3),
        frames=file.rows("frame_ids", 1)[:, 0].astype(int),
        tracks=tracks,
        fps=hodome_frames.FPS,
        betas=steady(file.array("betas")),
    )
