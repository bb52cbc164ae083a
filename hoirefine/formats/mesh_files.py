"""A mesh file's triangles. trimesh parses it; here it is kept from the forms that trimesh would misread in silence."""

import io
import re
from pathlib import Path

import numpy as np
import trimesh

from hoirefine.errors import ClipError
from hoirefine.motion.arrays import Array

MAX_BYTES = 500 * 2**20
MAX_FACES = 3_000_000
# Beyond this, the integers by which trimesh merges vertices overflow.
FARTHEST = 1e10
STL_HEADER, STL_FACE = 84, 50
# The share of the area that may be folded over, as a few faces of most scans are.
MOST_FOLDED = 0.01
AGAIN = "Copy it again, or export it with triangles only."


def bad_mesh(path: Path, problem: str) -> ClipError:
    return ClipError(f"{path} {problem}", "bad mesh")


def read_triangles(path: Path) -> tuple[Array, Array]:
    """Vertices and faces of all parts, in the file's units. No vertex is merged, and those on seams are doubled."""
    if path.stat().st_size > MAX_BYTES:
        raise bad_mesh(path, f"is larger than {MAX_BYTES >> 20} MB. Simplify the mesh.")
    kind = path.suffix.lower()[1:]
    try:
        content, promised = PREPARE[kind](path.read_bytes())
        _refuse_many(path, promised)
        mesh = trimesh.load_mesh(io.BytesIO(content), kind, skip_materials=True, process=False)
        vertices, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
    except ClipError:
        raise
    except Exception as error:  # the parsers raise whatever the bad bytes lead to
        raise bad_mesh(path, f"cannot be read ({str(error)[:200]}). {AGAIN}") from error
    _refuse_many(path, len(faces))
    if len(faces) < promised:
        raise bad_mesh(path, f"has {len(faces)} whole faces of its {promised}. Copy or export it again.")
    if not len(faces):
        raise bad_mesh(path, "holds no faces. If it is a point cloud, reconstruct its surface first.")
    if faces.shape[1:] != (3,) or vertices.shape[1:] != (3,):
        raise bad_mesh(path, f"has vertices or faces with too few values. {AGAIN}")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise bad_mesh(path, f"has faces whose corners are not among its {len(vertices)} vertices.")
    if not (np.abs(vertices) < FARTHEST).all():
        raise bad_mesh(path, "has vertices that are NaN or absurdly far away.")
    if _folded_share(vertices, faces) > MOST_FOLDED:
        raise bad_mesh(path, "has concave polygons. Export it again, with triangles only.")
    return vertices, faces


def listed_vertices(path: Path) -> Array:
    """Of an OBJ file, each vertex once, even those that no face uses."""
    return np.array(re.findall(rb"\nv +(\S+) +(\S+) +(\S+)", _obj(path.read_bytes())[0])).astype(float)


def _refuse_many(path: Path, faces: int) -> None:
    if faces > MAX_FACES:
        raise bad_mesh(path, f"has {faces:,} faces, and {MAX_FACES:,} are the most. Simplify the mesh.")


def _obj(content: bytes) -> tuple[bytes, int]:
    """trimesh passes over lines that are indented, and counts negative indices from the end of the whole file."""
    text = "\n" + content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    text = text.replace("\r", "\n").replace("\t", " ").replace(",", ".")
    text = re.sub(r"\n +", "\n", re.sub(r"#.*", "", text))
    if (faces := text.count("\nf ")) <= MAX_FACES and re.search(r"\nf.* (-|0\b)", text):
        text = _with_absolute_indices(text.replace("\\\n", ""))
    return text.encode(), faces


def _with_absolute_indices(text: str) -> str:
    lines, vertices = text.split("\n"), 0
    for number, line in enumerate(lines):
        vertices += line.startswith("v ")
        if line.startswith("f "):
            corners = [int(corner.partition("/")[0]) for corner in line.split()[1:]]
            if 0 in corners or min(corners) < -vertices:
                raise ValueError(f"line {number} has a corner that is no vertex; OBJ counts them from 1")
            lines[number] = "f " + " ".join(str(corner if corner > 0 else vertices + 1 + corner) for corner in corners)
    return "\n".join(lines)


def _ply(content: bytes) -> tuple[bytes, int]:
    header, end, body = content.partition(b"end_header")
    faces = re.search(rb"element face (\d+)", header)
    return header.decode("ascii", errors="ignore").encode() + end + body, int(faces[1]) if faces else 0


def _off(content: bytes) -> tuple[bytes, int]:
    content = re.sub(rb"#.*", b"", content)
    faces = re.search(rb"OFF\s+\d+\s+(\d+)", content)
    return content, int(faces[1]) if faces else 0


def _stl(content: bytes) -> tuple[bytes, int]:
    """Binary files may begin with 'solid' too, and may be padded."""
    if b"\0" not in content[: STL_HEADER + STL_FACE]:
        return content.decode("ascii", errors="ignore").encode(), content.lower().count(b"endfacet")
    faces = int.from_bytes(content[STL_HEADER - 4 : STL_HEADER], "little")
    return content[: STL_HEADER + STL_FACE * faces], faces


def _glb(content: bytes) -> tuple[bytes, int]:
    if re.search(rb'"extensionsRequired"[^\]]*_compression', content):
        raise ValueError("its geometry is compressed")
    return content, 0


# For each kind of file, in the order of preference: the content for trimesh, and how many faces it says that it has.
PREPARE = {"obj": _obj, "ply": _ply, "stl": _stl, "glb": _glb, "off": _off}


def _folded_share(vertices: Array, faces: Array) -> float:
    """trimesh cuts a polygon into a fan. Where it is concave, triangles of the fan lie outside it and face away."""
    normals = trimesh.triangles.cross(vertices[faces])
    areas = np.linalg.norm(normals, axis=1)
    starts = np.r_[True, (faces[1:, 0] != faces[:-1, 0]) | (faces[1:, 1] != faces[:-1, 2])]
    whole = np.add.reduceat(normals, np.flatnonzero(starts))[starts.cumsum() - 1]
    size = np.linalg.norm(whole, axis=1)
    folded = ((normals * whole).sum(1) < -0.999 * areas * size) & (size > 0.01 * areas)
    return float(areas[folded].sum() / (areas.sum() or 1))
