"""InterMimic's clips: one T x 591 tensor per `<subject>_<object>_<take>.pt`, at 30 Hz with z up."""

from collections.abc import Container, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats.checks import check_person
from hoirefine.formats.faults import WRONG_LAYOUT, refuse_length, refuse_non_finite, refuse_rows
from hoirefine.formats.folders import matching
from hoirefine.formats.masses import read_masses
from hoirefine.formats.meshes import MeshFolder, estimate_mass, read_mesh, size_notes
from hoirefine.formats.recording import Recording
from hoirefine.formats.skeleton import recover_human
from hoirefine.formats.tensors import read_tensor
from hoirefine.formats.text import folded, refuse_name, tidy
from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture, RigidObject
from hoirefine.motion.rotations import from_xyzw

SOURCE = "intermimic"
REVISION = 2
MARKERS = ("*_*.pt",)
WIDTH = 591
ROOT_POSITION, ROOT_ROTATION, LOCAL_ROTATIONS = slice(0, 3), slice(3, 7), slice(9, 162)
JOINT_POSITIONS = slice(162, 318)
OBJECT_POSITION = slice(318, 321)
OBJECT_ROTATION = slice(321, 325)
IN_CONTACT = slice(330, 331)
LABELS = slice(331, 383)
JOINT_ROTATIONS = slice(383, 591)


def find(folder: Path, objects: Path | None = None, masses: Path | None = None) -> list[Recording]:
    """The clips in a folder, or the one in a file. `objects` defaults to an `objects` folder in or beside it."""
    files = _clip_files(folder)
    objects = objects or _objects_near(files[0].resolve().parent)
    if not (meshes := MeshFolder(objects)).files:
        raise ConfigError(f"{objects} holds no meshes. Give --objects the folder with <name>/<name>.obj in it.")
    known_masses = read_masses(masses) if masses else {}
    return [_recording(path, meshes, known_masses) for path in files]


def _recording(path: Path, meshes: MeshFolder, masses: Mapping[str, float]) -> Recording:
    name, item = tidy(path.stem), _object_name(path.stem, meshes.files)
    try:
        refuse_name(name, "clip")
        if item not in meshes.files:
            naming = "Clips are named <subject>_<object>_<take>.pt."
            raise ClipError(f"{meshes.folder} has no {item}.obj for {path.name}. {naming}", "missing mesh")
        mesh, mass = meshes[item], masses.get(item)
    except ClipError as error:
        return Recording(SOURCE, name, partial(_fail, str(error), error.cause), (path,), REVISION)
    return Recording(SOURCE, name, partial(read_capture, path, mesh, mass), (path, mesh), (REVISION, mass))


def _fail(message: str, cause: str) -> Capture:
    raise ClipError(message, cause)


def read_capture(path: Path, mesh_path: Path, mass: float | None = None) -> Capture:
    """One clip, with the mesh of its object. Without `mass`, in kg, one is estimated."""
    rows, notes = _rows(path)
    human, mended = recover_human(rows[:, JOINT_POSITIONS].reshape(-1, 52, 3), _rotations(rows, JOINT_ROTATIONS, path))
    check_person(human)
    mesh = read_mesh(mesh_path)
    moving = RigidObject(
        name=tidy(mesh_path.stem),
        mesh=mesh,
        mass=estimate_mass(mesh) if mass is None else mass,
        positions=rows[:, OBJECT_POSITION].copy(),
        rotations=_rotations(rows, OBJECT_ROTATION, path)[:, 0],
        mass_assumed=mass is None,
    )
    return Capture(
        name=tidy(path.stem),
        source=SOURCE,
        subject=tidy(path.stem).split("_")[0],
        human=human,
        objects=(moving,),
        source_labels=np.sign(rows[:, LABELS, None]).astype(np.int8),
        origin=tidy(path.name),
        notes=(*notes, *mended, *size_notes([moving])),
    )


def _clip_files(folder: Path) -> list[Path]:
    if folder.is_file():
        return [folder]
    if not folder.is_dir():
        raise ConfigError(f"There is no folder {folder}.")
    if files := matching(folder, "*.pt"):
        return files
    below = sorted({str(path.parent) for path in matching(folder, "*/*.pt")})
    raise ClipError(f"{folder} holds no .pt files." + (f" These folders do: {', '.join(below)}." if below else ""))


def _objects_near(folder: Path) -> Path:
    for objects in (folder / "objects", folder.parent / "objects"):
        if objects.is_dir():
            return objects
    raise ConfigError(f"There is no 'objects' folder in or beside {folder}. Name the meshes' folder with --objects.")


def _object_name(clip: str, meshes: Container[str]) -> str:
    """The longest mesh name that follows the subject, or else the second field from the end."""
    fields = folded(clip).split("_")
    candidates = ("_".join(fields[1:end]) for end in range(len(fields), 1, -1))
    return next((name for name in candidates if name in meshes), fields[-2] if len(fields) > 2 else fields[-1])


def _rows(path: Path) -> tuple[Array, list[str]]:
    rows = read_tensor(path)
    if rows.ndim != 2 or rows.shape[1] != WIDTH:
        raise ClipError(f"{path.name} has shape {rows.shape}, not (frames, {WIDTH}).", WRONG_LAYOUT)
    refuse_length(len(rows), path.name)
    refuse_non_finite(rows, path.name)
    if rows[0, OBJECT_ROTATION].any() or rows[0, JOINT_ROTATIONS].any():
        return rows, []
    # The published trainer leaves the first row of its output empty, but for the labels.
    rows[0, : LABELS.start], rows[0, LABELS.stop :] = rows[1, : LABELS.start], rows[1, LABELS.stop :]
    return rows, ["Filled the empty first row from the second"]


def _rotations(rows: Array, columns: slice, path: Path) -> Array:
    quats = from_xyzw(rows[:, columns].reshape(len(rows), -1, 4))
    lengths = np.linalg.norm(quats, axis=-1, keepdims=True)
    refuse_rows(np.abs(lengths[..., 0] - 1) > 0.5, path.name, "empty or invalid rotations", "invalid rotations")
    return np.asarray(quats / lengths)
