"""Find, read and write object meshes, and estimate a mass where none is given."""

import io
import re
from functools import lru_cache
from pathlib import Path

import numpy as np
import trimesh

from hoirefine.errors import ClipError
from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Mesh
from hoirefine.motion.surface import surface
from hoirefine.store.disk import write_atomically

SUFFIXES = (".obj", ".ply", ".stl", ".glb", ".off")
MAX_BYTES = 500 * 2**20
SAMPLE_POINTS = 340
SIZE_RANGE = (0.005, 10.0)
# Furniture and containers are shells, and their scans are not watertight, so area tells more than volume.
KG_PER_HULL_SQUARE_METRE = 2.0
ASSUMED_MASS_RANGE = (0.05, 15.0)


def find_meshes(folder: Path) -> dict[str, Path]:
    """Mesh files by lower-case name, from `<name>.obj` or `<name>/<name>.obj`. Earlier `SUFFIXES` win."""
    files = [path for pattern in ("*", "*/*", "*/*/*") for path in sorted(folder.glob(pattern))]
    found: dict[str, Path] = {}
    for suffix in SUFFIXES:
        for path in files:
            if path.suffix.lower() == suffix and not path.name.startswith("."):
                found.setdefault(path.stem.casefold(), path)
    return found


class MeshFolder:
    """Looks meshes up by name. For one that is missing it gives the path that `read_mesh` then reports."""

    def __init__(self, folder: Path, usual_suffix: str = ".obj") -> None:
        self.folder, self.meshes, self.suffix = folder, find_meshes(folder), usual_suffix

    def __getitem__(self, name: str) -> Path:
        return self.meshes.get(name.casefold()) or self.folder / f"{Path(name).name}{self.suffix}"


def _version(path: Path) -> tuple[Path, int, int]:
    if not path.is_file():
        advice = "Unpack the meshes there, or name their folder with --objects."
        raise ClipError(f"There is no {path.name} in or below {path.parent}. {advice}", "missing mesh")
    status = path.stat()
    if status.st_size > MAX_BYTES:
        raise ClipError(f"{path} is larger than {MAX_BYTES >> 20} MB. Simplify the mesh.", "bad mesh")
    return path, status.st_mtime_ns, status.st_size


def read_mesh(path: Path, centre: tuple[float, ...] = (0, 0, 0), scale: float = 1) -> Mesh:
    """A file's triangles, less `centre`, times `scale`, in metres. Clips of one object share a `Mesh`."""
    return _placed(_version(path), centre, scale)


def mesh_centre(path: Path, *, as_listed: bool = False) -> tuple[float, ...]:
    """The mean vertex before any are merged: as trimesh loads them, doubled along seams, or as an OBJ lists them."""
    version = _version(path)
    return _listed_centre(version) if as_listed and path.suffix.lower() == ".obj" else _load(version)[1]


def mesh_radius(path: Path) -> float:
    """From `mesh_centre` to the farthest vertex, in the file's units."""
    return _load(_version(path))[2]


@lru_cache(maxsize=32)
def _load(version: tuple[Path, int, int]) -> tuple[trimesh.Trimesh, tuple[float, ...], float]:
    path = version[0]
    try:
        loaded = trimesh.load_mesh(path, skip_materials=True, process=False)
    except Exception as error:  # the parsers raise whatever the bad bytes lead to
        raise ClipError(f"{path} cannot be read as a mesh: {error}", "bad mesh") from error
    if not len(loaded.faces) or not loaded.area > 0:
        raise ClipError(f"{path} holds no triangles.", "bad mesh")
    centre, merged = loaded.vertices.mean(0), trimesh.Trimesh(loaded.vertices, loaded.faces)
    return merged, tuple(centre.tolist()), float(np.linalg.norm(merged.vertices - centre, axis=1).max())


@lru_cache(maxsize=32)
def _listed_centre(version: tuple[Path, int, int]) -> tuple[float, ...]:
    _load(version)  # names what is wrong with a bad file
    listed = re.findall(rb"^\s*v\s+(\S+)\s+(\S+)\s+(\S+)", version[0].read_bytes(), re.MULTILINE)
    return tuple(np.array(listed).astype(float).mean(0).tolist())


@lru_cache(maxsize=64)
def _placed(version: tuple[Path, int, int], centre: tuple[float, ...], scale: float) -> Mesh:
    loaded = _load(version)[0]
    if not SIZE_RANGE[0] <= (size := scale * loaded.extents.max()) <= SIZE_RANGE[1]:
        raise ClipError(f"{version[0]} is {size:.4g} units long. Save the mesh in metres.", "bad mesh")
    return Mesh(scale * (np.array(loaded.vertices, np.float64) - centre), np.array(loaded.faces, np.int32))


def write_mesh(folder: Path, mesh: Mesh) -> None:
    """As InterAct keeps an object: `<name>/<name>.obj`, with points of its surface beside it."""
    text = trimesh.exchange.obj.export_obj(trimesh.Trimesh(mesh.vertices, mesh.faces, process=False), header=None)
    write_atomically(folder / f"{folder.name}.obj", text.encode(), sync=False)
    np.save(points := io.BytesIO(), surface(mesh).points[:SAMPLE_POINTS])
    write_atomically(folder / "sample_points.npy", points.getvalue(), sync=False)


@lru_cache(maxsize=64)
def outline(mesh: Mesh) -> Array:
    """A few hundred points of the surface, the outermost among them."""
    return surface(mesh).outline


@lru_cache(maxsize=64)
def estimate_mass(mesh: Mesh) -> float:
    """A plausible mass in kg, from the area of the convex hull."""
    area = trimesh.convex.convex_hull(mesh.vertices, repair=False).area  # a flat hull has no volume to orient it by
    return round(float(np.clip(KG_PER_HULL_SQUARE_METRE * area, *ASSUMED_MASS_RANGE)), 2)
