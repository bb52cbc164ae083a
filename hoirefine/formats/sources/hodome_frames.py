"""HODome's 2024 layout: a JSON file for each frame of the person and of the object, in the dome's own frame."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats.faults import WRONG_LAYOUT, refuse_rows
from hoirefine.formats.fields import Fields, quaternions, read_fields
from hoirefine.formats.folders import near
from hoirefine.formats.meshes import read_mesh
from hoirefine.formats.take import Motion, Track, World, steady
from hoirefine.motion.arrays import Array

FPS = 60
FOLDERS = ("smplh", "smpl"), ("object/refine/json", "object")

Frames = dict[int, Path]


def frame_files(root: Path, sequence: Path) -> tuple[Frames, Frames]:
    """The person's and the object's, by video frame, from the publisher's start frame on."""
    first, found = 0, []
    if (path := near(root, "startframe.json")).exists():
        starts = Fields.of(str(path), read_fields(path)["rgb"])
        first = int(starts.array(sequence.name)[0]) if sequence.name in starts else 0
    for choices in FOLDERS:
        files = next((own for folder in choices if (own := sorted((sequence / folder).glob("[0-9]*.json")))), [])
        found.append({int(file.stem): file for file in files if file.stem.isdecimal() and int(file.stem) >= first})
        if not found[-1]:
            message = f"{sequence / choices[0]} has no JSON files from frame {first} on. Finish the download."
            raise ClipError(message, "unpaired file")
    return found[0], found[1]


def world(root: Path, name: str) -> World:
    """The two calibrations of a date give its floor. Without them it is found from the motion."""
    dates = read_fields(path) if (path := near(root, "dataset_information.json")).exists() else Fields.of("", {})
    date = next((date for date in dates.keys if name in dates.texts(date)), "")
    files = [near(root, folder) / date / "calibration.json" for folder in ("calibration", "calibration_ground")]
    if not date or not all(file.exists() for file in files):
        return World(session=date or name)
    raw, ground = (Fields.of(str(file), read_fields(file)["0"]).array("RT", -1, 4)[:3] for file in files)
    up, height = ground[:, 1] @ raw[:, :3], ground[:, 1] @ (ground[:, 3] - raw[:, 3])
    return World(tuple((up / np.linalg.norm(up)).tolist()), float(height))


def smplh_motion(file: Fields, betas: str, tracks: tuple[Track, ...]) -> Motion:
    """The root is `Rh`, and not the start of `poses`."""
    rows = file.joined(("Rh", 3), ("poses", 156))
    poses = np.hstack([rows[:, :3], rows[:, 6:69]])
    return Motion(poses, file.rows("Th", 3), tracks, FPS, hands=rows[:, 69:], betas=steady(file.array(betas)))


def object_rotations(file: Fields) -> Array:
    """Six numbers are two columns, in row order, of the transposed matrix. They are far from orthonormal."""
    first, second = np.moveaxis(file.rows("object_R", 6).reshape(-1, 3, 2), -1, 0)
    third = np.cross(first, second)
    refuse_rows(~third.any(1), f"'object_R' in {file.where}", "only zeros", "zero frame")
    axes = np.stack([first, np.cross(third, first), third], axis=1)
    return quaternions(axes / np.linalg.norm(axes, axis=-1, keepdims=True), file.where)


def _person(path: Path) -> Fields | None:
    people = read_fields(path)["annots"]
    if not isinstance(people, list):
        raise ClipError(f"'annots' in {path} is not a list.", WRONG_LAYOUT)
    return Fields.of(str(path), people[0]) if people else None


def _stacked(frames: list[Fields], where: Path, *keys: str) -> Fields:
    return Fields.of(str(where), {key: [frame[key] for frame in frames] for key in keys})


def read(person: Frames, poses: Frames, item: str, mesh: Path) -> Motion:
    seen = {frame: fields for frame, path in person.items() if (fields := _person(path))}
    folders = [next(iter(files.values())).parent for files in (person, poses)]
    file = _stacked(list(seen.values()), folders[0], "Rh", "Th", "poses", "shapes")
    moving = _stacked(list(map(read_fields, poses.values())), folders[1], "object_R", "object_T")
    motion = replace(smplh_motion(file, "shapes", ()), frames=np.array(list(seen)), about_origin=True)
    placed = moving.rows("object_T", 3), object_rotations(moving), np.array(list(poses))
    return replace(motion, tracks=(Track(item, read_mesh(mesh), *placed),))
