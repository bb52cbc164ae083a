"""Find and read object meshes, and estimate a mass where none is given."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import trimesh

from hoirefine.errors import ClipError
from hoirefine.motion.capture import Mesh

SUFFIXES = (".obj", ".ply", ".stl", ".glb", ".off")
MAX_BYTES = 500 * 2**20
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


def read_mesh(path: Path) -> Mesh:
    """The triangles of a file in metres. Clips of one object share one `Mesh`."""
    status = path.stat()
    if status.st_size > MAX_BYTES:
        raise ClipError(f"{path} is larger than {MAX_BYTES >> 20} MB. Simplify the mesh.", "bad mesh")
    return _read(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=64)
def _read(path: Path, *version: int) -> Mesh:
    try:
        loaded = trimesh.load_mesh(path, skip_materials=True)
    except Exception as error:  # the parsers raise whatever the bad bytes lead to
        raise ClipError(f"{path} cannot be read as a mesh: {error}", "bad mesh") from error
    if not len(loaded.faces) or not loaded.area > 0:
        raise ClipError(f"{path} holds no triangles.", "bad mesh")
    size = loaded.extents.max()
    if not SIZE_RANGE[0] <= size <= SIZE_RANGE[1]:
        raise ClipError(f"{path} is {size:.4g} units long. Save the mesh in metres.", "bad mesh")
    return Mesh(np.array(loaded.vertices, np.float64), np.array(loaded.faces, np.int32))


@lru_cache(maxsize=64)
def estimate_mass(mesh: Mesh) -> float:
    """A plausible mass in kg, from the area of the convex hull."""
    area = trimesh.convex.convex_hull(mesh.vertices).area
    return round(float(np.clip(KG_PER_HULL_SQUARE_METRE * area, *ASSUMED_MASS_RANGE)), 2)
