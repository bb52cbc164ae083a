"""Find, read and write object meshes, and estimate a mass where none is given."""

import io
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from hoirefine.errors import ClipError
from hoirefine.formats.folders import DEEPEST, files_within
from hoirefine.formats.mesh_files import PREPARE, bad_mesh, listed_vertices, read_triangles
from hoirefine.formats.text import folded, refuse_name
from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Mesh, RigidObject
from hoirefine.motion.surface import SAMPLES, surface
from hoirefine.store.disk import write_atomically

SUFFIXES = tuple(f".{kind}" for kind in PREPARE)
SAMPLE_POINTS = 340
SIZE_RANGE = (0.005, 10.0)
# Longer than a sofa. A mug in centimetres is, and still lies within the range.
LONGEST_USUAL = 3.0
LEAST_AREA = 1e-5
# Furniture and containers are shells, and their scans are not watertight, so area tells more than volume.
KG_PER_HULL_SQUARE_METRE = 2.0
ASSUMED_MASS_RANGE = (0.05, 15.0)

Version = tuple[Path, int, int]


class MeshFolder:
    """Looks meshes up by name. For one that is missing it gives the path that `read_mesh` then reports."""

    def __init__(self, folder: Path, usual_suffix: str = ".obj") -> None:
        self.folder, self.suffix = folder, usual_suffix
        self.files: dict[str, list[Path]] = defaultdict(list)
        for path in files_within(folder, DEEPEST, *SUFFIXES):
            self.files[folded(path.stem)].append(path)

    def __getitem__(self, name: str) -> Path:
        refuse_name(name, "object")
        best, *others = sorted(self.files.get(folded(name), [self.folder / f"{name}{self.suffix}"]), key=self._rank)
        if others and self._rank(others[0]) == self._rank(best):
            raise bad_mesh(best, f"and {others[0]} may both be the mesh of {name!r}. Keep one.")
        return best

    def _rank(self, path: Path) -> tuple[int, int, int]:
        """`<name>.obj` and `<name>/<name>.obj` come before a copy in any other folder. Earlier `SUFFIXES` win."""
        folders = path.relative_to(self.folder).parts[:-1]
        foreign = sum(not folded(path.stem).startswith(folded(folder)) for folder in folders)
        return foreign, SUFFIXES.index(path.suffix.lower()), len(folders)


def _version(path: Path) -> Version:
    if not path.is_file():
        advice = "Unpack the meshes there, or name their folder with --objects."
        raise ClipError(f"There is no {path.name} in or below {path.parent}. {advice}", "missing mesh")
    status = path.stat()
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
def _load(version: Version) -> tuple[Mesh, tuple[float, ...], float]:
    vertices, faces = read_triangles(version[0])
    centre, merged = vertices.mean(0), trimesh.Trimesh(vertices, faces)
    mesh = Mesh(np.array(merged.vertices, np.float64), np.array(merged.faces, np.int32))
    return mesh, tuple(centre.tolist()), float(np.linalg.norm(mesh.vertices - centre, axis=1).max())


@lru_cache(maxsize=32)
def _listed_centre(version: Version) -> tuple[float, ...]:
    _load(version)  # names what is wrong with a bad file
    return tuple(listed_vertices(version[0]).mean(0).tolist())


@lru_cache(maxsize=64)
def _placed(version: Version, centre: tuple[float, ...], scale: float) -> Mesh:
    loaded = _load(version)[0]
    mesh = Mesh(scale * (loaded.vertices - centre), loaded.faces)
    if not SIZE_RANGE[0] <= (size := _length(mesh)) <= SIZE_RANGE[1]:
        guess = "It may be in millimetres or centimetres. " * (size > SIZE_RANGE[1])
        raise bad_mesh(version[0], f"would be {size:.4g} m long. {guess}Save the mesh in metres.")
    if trimesh.triangles.area(mesh.vertices[mesh.faces]).sum() < LEAST_AREA:
        raise bad_mesh(version[0], "has faces, but next to no surface.")
    return mesh


def _length(mesh: Mesh) -> float:
    return float(np.ptp(mesh.vertices, axis=0).max())


def size_notes(objects: Iterable[RigidObject]) -> list[str]:
    lengths = ((item.name, _length(item.mesh)) for item in objects)
    return [
        f"The {name} is {length:.1f} m long: check that its mesh is in metres"
        for name, length in lengths
        if length > LONGEST_USUAL
    ]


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
    points = mesh.vertices if len(mesh.vertices) <= SAMPLES else surface(mesh).points
    area = ConvexHull(np.vstack([points, points[0] + 1e-6 * np.eye(3)])).area  # a flat mesh still needs a volume
    return round(float(np.clip(KG_PER_HULL_SQUARE_METRE * area, *ASSUMED_MASS_RANGE)), 2)
