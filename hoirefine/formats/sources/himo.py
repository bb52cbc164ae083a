"""HIMO: SMPL-X fits with fingers, two or three objects and a description, at 30 Hz with y up."""

from functools import partial
from pathlib import Path

import h5py

from hoirefine.errors import ClipError
from hoirefine.formats.faults import WRONG_LAYOUT
from hoirefine.formats.fields import Fields, read_fields
from hoirefine.formats.folders import matching, near
from hoirefine.formats.meshes import MeshFolder, read_mesh
from hoirefine.formats.take import Y_UP, BodyKind, Labels, Listing, Motion, Take, Track, World, add_take, steady
from hoirefine.formats.text import read_caption

MARKERS = ("smplx/s??t???.npz", "object_pose/*.npy")
SPLITS = "splits"


def find(files: list[Path], objects: Path | None) -> Listing:
    listing: Listing = {}
    for root in sorted({path.parents[1] for path in files}):
        meshes, splits = MeshFolder(objects or near(root, "object_mesh")), _splits(root, listing)
        folders = [near(root, name) for name in ("smplx", "object_pose", "text")]
        for name in sorted({path.stem for path in files if path.parents[1] == root}):
            add_take(listing, name, partial(_take, name, folders, meshes, splits.get(name, "")))
    return listing


def _splits(root: Path, listing: Listing) -> dict[str, str]:
    """The only published splits are the groups of the optional training bundles. A broken one holds up no clip."""
    splits: dict[str, str] = {}
    for path in matching(root, "processed_?o/*.h5"):
        try:
            with h5py.File(path, locking=False) as bundle:  # network drives often cannot lock
                splits |= dict.fromkeys(bundle, path.stem)
        except (OSError, RuntimeError):
            message = f"{path} is damaged or breaks off, so its clips have no split. Download it again."
            listing[SPLITS] = ClipError(message, "unreadable file")
    return splits


def _take(name: str, folders: list[Path], meshes: MeshFolder, split: str) -> Take:
    person, poses, text = (folder / f"{name}.{end}" for folder, end in zip(folders, ("npz", "npy", "txt"), strict=True))
    items, subject = {item: meshes[item] for item in sorted(map(str, read_fields(poses).keys))}, name[:3]
    if not items:
        raise ClipError(f"{poses} has no objects.", WRONG_LAYOUT)
    return Take(
        name=name,
        read=partial(_read, person, poses, items),
        files=(person, poses, *items.values()),
        objects=tuple(items),
        body=BodyKind("smplx", "neutral", 10),
        world=World(Y_UP, level=True, session=subject, rough_floor=0.0),
        labels=Labels(subject, f"smplx/{person.name}", split, caption=" ".join(read_caption(text))),
        bundle=SPLITS,
    )


def _read(person: Path, poses: Path, items: dict[str, Path]) -> Motion:
    file, moving, tracks = read_fields(person), read_fields(poses), []
    for item, mesh in items.items():
        own = Fields.of(f"{item!r} of {poses}", moving[item])
        tracks.append(Track(item, read_mesh(mesh), own.rows("transl", 3), own.rotations("rot")))
    return Motion(
        poses=file.joined(("global_orient", 3), ("body_pose", 63)),
        hands=file.joined(("lhand_pose", 45), ("rhand_pose", 45)),
        trans=file.rows("transl", 3),
        betas=steady(file.array("betas")),
        tracks=tuple(tracks),
        fps=30,
    )
