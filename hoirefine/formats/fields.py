"""Named arrays from npz, npy, pickle and JSON files, with errors that name the file and the key."""

import json
import math
import struct
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy.spatial.transform import Rotation

from hoirefine.errors import ClipError
from hoirefine.formats.faults import (
    MAX_BYTES,
    WRONG_LAYOUT,
    refuse_non_finite,
    refuse_rows,
    too_large,
    truncated,
    unreadable,
)
from hoirefine.formats.pickles import ForbiddenError, StandIn, Unpickler
from hoirefine.formats.text import tidy
from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import from_rotvec

CUT_SHORT = ("EOF", "truncated", "Failed to read all data", "No data left")
NOT_A_ROTATION = 0.1


class Fields:
    """`where` names the file in messages. Values are fetched when they are asked for."""

    def __init__(self, where: str, keys: Collection[str], fetch: Callable[[str], Any]) -> None:
        self.where, self.keys, self._fetch = where, keys, fetch

    @classmethod
    def of(cls, where: str, values: object) -> "Fields":
        if not isinstance(values, Mapping):
            raise ClipError(f"{where} holds a {type(values).__name__}, not a dictionary.", WRONG_LAYOUT)
        return cls(where, values.keys(), values.__getitem__)

    def __contains__(self, key: str) -> bool:
        return key in self.keys

    def __getitem__(self, key: str) -> Any:
        if key not in self.keys:
            raise ClipError(f"{self.where} has no {key!r}. It has: {', '.join(map(str, self.keys))}.", WRONG_LAYOUT)
        return self._fetch(key)

    def texts(self, key: str) -> list[str]:
        values = [value for value in np.ravel(np.array(self[key], object)).tolist() if value is not None]
        texts = (value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values)
        return [tidy(text).strip() for text in texts]

    def text(self, key: str, default: str | None = None) -> str:
        """A key that is missing or blank gives the default, if there is one."""
        text = "".join(self.texts(key)[:1]) if default is None or key in self else ""
        if not text and default is None:
            raise ClipError(f"{key!r} in {self.where} is blank.", WRONG_LAYOUT)
        return text or default or ""

    def array(self, key: str, *shape: int) -> Array:
        """Finite float64 values, brought into `shape` if one is given."""
        value = self[key]
        try:
            array = np.array(value.array() if isinstance(value, StandIn) else value, ndmin=1, copy=None)
            if np.iscomplexobj(array):
                raise TypeError
            array = array.astype(float).reshape(shape or array.shape)
        except (TypeError, ValueError, LookupError, OverflowError, AttributeError, NotImplementedError) as error:
            wanted = f" of shape {shape}" if shape else ""
            raise ClipError(f"{key!r} in {self.where} is not an array of numbers{wanted}.", WRONG_LAYOUT) from error
        if not array.size:
            raise ClipError(f"{key!r} in {self.where} is empty.", "too short")
        refuse_non_finite(array, f"{key!r} in {self.where}")
        return array

    def rows(self, key: str, *widths: int, cause: str = WRONG_LAYOUT) -> Array:
        """(frames, width), however a frame's values are nested."""
        array = self.array(key)
        if array[0].size not in widths:
            wanted = " or ".join(map(str, widths))
            raise ClipError(f"{key!r} in {self.where} has {array[0].size} values a frame, not {wanted}.", cause)
        return array.reshape(len(array), -1)

    def poses(self, key: str, *widths: int) -> Array:
        return self.rows(key, *widths, cause="other pose width")

    def joined(self, *columns: tuple[str, int]) -> Array:
        """The rows of several keys, each of its own width, side by side."""
        blocks = {key: self.poses(key, width) if "pose" in key else self.rows(key, width) for key, width in columns}
        if len({len(block) for block in blocks.values()}) > 1:
            lengths = ", ".join(f"{len(block)} in {key!r}" for key, block in blocks.items())
            raise ClipError(f"{self.where} has different numbers of frames: {lengths}.", WRONG_LAYOUT)
        return np.hstack(list(blocks.values()))

    def rotations(self, key: str) -> Array:
        """Quaternions from a rotation vector or a matrix in each frame."""
        rows = self.rows(key, 3, 9)
        return from_rotvec(rows) if rows.shape[1] == 3 else quaternions(rows, f"{key!r} in {self.where}")


def quaternions(matrices: Array, where: str) -> Array:
    matrices = matrices.reshape(-1, 3, 3)
    refuse_rows(~matrices.any((1, 2)), where, "only zeros", "zero frame")
    skewed = np.abs(matrices @ matrices.mT - np.eye(3)).max((1, 2)) > NOT_A_ROTATION
    refuse_rows(skewed | (np.linalg.det(matrices) < 0), where, "matrices that are no rotations", "invalid rotations")
    return np.asarray(Rotation.from_matrix(matrices, assume_valid=True).as_quat(scalar_first=True))


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Whatever goes wrong while the file is parsed becomes a `ClipError` with its cause."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large(path)
        with path.open("rb") as file:
            yield file
    except ClipError:
        raise
    except FileNotFoundError as error:
        raise ClipError(f"{path} is missing. Finish the download, and run again.", "unpaired file") from error
    except ForbiddenError as error:
        message = f"{path} holds Python objects that could run code ({error}). Save plain arrays."
        raise ClipError(message, "unreadable file") from error
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            raise truncated(path) from error
        raise ClipError(f"{path} is not JSON: {error}.", "unreadable file") from error
    except (PermissionError, IsADirectoryError) as error:
        raise unreadable(error) from error
    except Exception as error:  # the parsers raise whatever the bad bytes lead to
        cut = isinstance(error, EOFError | zipfile.BadZipFile | struct.error)
        if cut or any(words in str(error) for words in CUT_SHORT):
            raise truncated(path) from error
        raise ClipError(f"{path} is damaged, or of another kind: {error!r:.200}", "unreadable file") from error


def members(path: Path, file: IO[bytes]) -> list[str]:
    """The names in a zip file that is not too large when unpacked."""
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise too_large(path)
    return archive.namelist()


def _array(path: Path, file: IO[bytes]) -> Any:
    version = np.lib.format.read_magic(file)
    header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = header(file)
    if math.prod(shape) * max(dtype.itemsize, 8) > MAX_BYTES:  # numbers are widened to float64
        raise too_large(path)
    if dtype.hasobject:
        values = Unpickler(file).load()
        return values.item() if values.ndim == 0 else values
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _member(path: Path, key: str) -> Any:
    with opened(path) as file, zipfile.ZipFile(file) as archive, archive.open(f"{key}.npy") as member:
        return _array(path, member)


def read_fields(path: Path) -> Fields:
    """By the file's suffix. The one array of an npy file has the file's stem as its key."""
    with opened(path) as file:
        match path.suffix.lower():
            case ".npz":
                keys = [name.removesuffix(".npy") for name in members(path, file)]
                return Fields(str(path), keys, partial(_member, path))
            case ".npy":
                values = _array(path, file)
                return Fields.of(str(path), {path.stem: values} if isinstance(values, np.ndarray) else values)
            case ".json":
                return Fields.of(str(path), json.load(file))
        return Fields.of(str(path), Unpickler(file).load())
