"""InterAct's layout, at 30 Hz with y up. The name of a set's folder tells its body model and hand values."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hoirefine.errors import ClipError
from hoirefine.formats.faults import WRONG_LAYOUT
from hoirefine.formats.fields import Fields, read_fields
from hoirefine.formats.folders import matching, near
from hoirefine.formats.meshes import MeshFolder, read_mesh
from hoirefine.formats.sources import behave, hodome, omomo
from hoirefine.formats.take import Y_UP, BodyKind, Labels, Listing, Motion, Take, Track, World, add_take, steady
from hoirefine.formats.text import folded, read_caption, read_names

MARKERS = tuple(f"{sets}sequences_canonical/*/{file}.npz" for sets in ("", "*/") for file in ("human", "object*"))
# What InterAct also accepts in an object's folder.
MESHES = ("mesh.obj", "mesh_tex.obj")


@dataclass(frozen=True)
class Set:
    """`width` is that of `poses` where its hands are principal components. `subject` is its field of a clip's name."""

    model: str
    add_hand_mean: bool = False
    width: int | None = None
    subject: int = 0
    soft: tuple[str, ...] = ()


SETS = {
    "behave": Set("smplh", subject=1, soft=behave.SOFT),
    "neuraldome": Set("smplh", soft=hodome.SOFT),
    "imhd": Set("smplh", subject=1),
    "omomo": Set("smplx"),
    "chairs": Set("smplx", add_hand_mean=True),
    "intercap": Set("smplx", width=90),
    "grab": Set("smplx", add_hand_mean=True, width=114),
    "arctic": Set("smplx"),
    "parahome": Set("smplx"),
}


def find(files: list[Path], objects: Path | None) -> Listing:
    listing: Listing = {}
    folders = sorted({path.parent for path in files})
    for root in sorted({folder.parents[1] for folder in folders}):
        base = root.with_name(root.name.partition("_")[0])
        meshes = MeshFolder(objects or (root if (root / "objects").is_dir() else base) / "objects")
        tests = set(read_names(path) if (path := near(root, "test_seq.txt")).is_file() else ())
        # A corrected set repeats the names of its base set.
        prefix = f"{root.name}_" if base != root and base.name.lower() in SETS else ""
        for folder in (folder for folder in folders if folder.parents[1] == root):
            add_take(listing, prefix + folder.name, partial(_take, prefix + folder.name, folder, meshes, tests))
    return listing


def _set(root: Path, person: Fields) -> Set:
    base, *variant = root.name.lower().split("_")
    if "model" in person:
        return Set(person.text("model"))
    if base not in SETS:
        raise ClipError(
            f"The name of {root} does not tell its body model. Call it one of: {', '.join(SETS)}.", WRONG_LAYOUT
        )
    return replace(SETS[base], model="smplh", add_hand_mean=False, width=None) if "smplh" in variant else SETS[base]


def _mesh(path: Path, meshes: MeshFolder) -> tuple[str, Path]:
    """A part of an object, as in object_<name>_<part>.npz, has its mesh in <name>/<part>.obj."""
    if "arti" in (file := read_fields(path)):
        raise ClipError(f"{path} holds an object with a hinge, and only rigid ones are read.", "articulated object")
    whole, _, part = path.stem.removeprefix("object_").rpartition("_")
    if whole and (mesh := meshes.folder / whole / f"{part}.obj").exists():
        return f"{whole}_{part}", mesh
    mesh = meshes[name := file.text("name")]
    return name, next((own for own in (mesh, *(meshes.folder / name / file for file in MESHES)) if own.exists()), mesh)


def _take(name: str, folder: Path, meshes: MeshFolder, tests: set[str]) -> Take:
    person, joints, base = (
        read_fields(folder / "human.npz"),
        folder / "joints.npy",
        folder.parents[1].name.lower().split("_")[0],
    )
    kind, items = _set(folder.parents[1], person), matching(folder, "object*.npz") or [folder / "object.npz"]
    parts = {path: _mesh(path, meshes) for path in items}
    subject = [*folder.name.split("_"), ""][kind.subject]
    betas = next((person.array(key).shape[-1] for key in ("betas", "beta") if key in person), 0)
    floor = float(person.array("floor")[0]) if "floor" in person else None
    return Take(
        name=name,
        read=partial(_read, folder, kind, parts),
        files=(folder / "human.npz", joints, *parts, *(mesh for _, mesh in parts.values())),
        objects=tuple(item for item, _ in parts.values()),
        body=BodyKind(kind.model, person.text("gender", "neutral").lower(), betas),
        world=World(Y_UP, floor, level=base == "omomo", session=name, rough_floor=0.0),
        labels=Labels(
            subject=person.text("subject", f"{base}_{subject}"),
            origin="/".join(folder.parts[-3:]),
            split=person.text("split", ("test" if folded(folder.name) in tests else "train") if tests else ""),
            paper_split=person.text("paper_split", omomo.paper_split(subject) if base == "omomo" else ""),
            caption="\n".join(re.sub(r"#.*#[\d.]+#[\d.]+$", "", line) for line in read_caption(folder / "text.txt")),
        ),
        needs_model=bool(kind.width) or not joints.exists(),
        soft=(*kind.soft, *map(folded, person.texts("soft") if "soft" in person else ())),
    )


def _read(folder: Path, kind: Set, parts: dict[Path, tuple[str, Path]]) -> Motion:
    person, tracks = read_fields(folder / "human.npz"), []
    for path, (item, mesh) in parts.items():
        file = read_fields(path)
        tracks.append(Track(item, read_mesh(mesh), file.rows("trans", 3), file.rotations("angles")))
    # At width 165, jaw and eyes follow the hands.
    poses = person.poses("poses", *([kind.width] if kind.width else [156, 165]))[:, :156]
    joints = read_fields(path).array("joints", len(poses), -1, 3) if (path := folder / "joints.npy").exists() else None
    return Motion(
        poses=poses[:, :66],
        hands=poses[:, 66:],
        trans=person.rows("trans", 3),
        betas=next((steady(person.array(key)) for key in ("betas", "beta") if key in person), None),
        tracks=tuple(tracks),
        fps=30,
        add_hand_mean=kind.add_hand_mean,
        joints=joints,
        approximate="approximate_body" in person and bool(person.array("approximate_body", 1)[0]),
        template=person.array("vtemp", -1, 3) if "vtemp" in person else None,
    )
