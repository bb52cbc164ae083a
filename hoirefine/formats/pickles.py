"""Unpickle through an allow-list, so that no file can run code. It covers NumPy, joblib and old body models."""

import codecs
import copyreg
import math
import pickle
from collections import OrderedDict
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy._core import multiarray, numeric
from scipy import sparse

from hoirefine.formats.faults import MAX_BYTES
from hoirefine.motion.arrays import Array


class ForbiddenError(pickle.UnpicklingError):
    """The file names a class or a function that is not on the list."""


class StandIn:
    """Takes the attributes of an object whose own class is never imported."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def array(self) -> Array:
        raise NotImplementedError


class _Chumpy(StandIn):
    def array(self) -> Array:
        if hasattr(self, "idxs"):  # a selection from another node
            return np.asarray(self.a.array().ravel()[self.idxs].reshape(self.preferred_shape))
        return np.asarray(self.x)


class _Columns(StandIn):
    layout = sparse.csc_array

    def array(self) -> Array:
        matrix = self.layout((self.data, self.indices, self.indptr), getattr(self, "_shape", None) or self.shape)
        matrix.check_format(full_check=True)
        if math.prod(matrix.shape) * 8 > MAX_BYTES:
            raise ValueError("The matrix is too large.")
        return np.asarray(matrix.toarray())


class _Rows(_Columns):
    layout = sparse.csr_array


class _Joblib(StandIn):
    """Describes an array whose bytes follow it in the file."""

    def read(self, file: IO[bytes]) -> Any:
        if self.dtype.hasobject:
            return Unpickler(file).load()
        if getattr(self, "numpy_array_alignment_bytes", None):
            file.read(int.from_bytes(file.read(1)))
        size = math.prod(self.shape) * self.dtype.itemsize
        if len(content := file.read(size)) < size:
            raise EOFError
        return np.frombuffer(content, self.dtype).reshape(self.shape, order=self.order)


ALLOWED: dict[str, Any] = {
    "numpy.ndarray": StandIn,  # only ever an argument; called, it could make objects of arbitrary bytes
    "numpy.dtype": lambda code, *_: np.dtype(str(code), copy=True),
    "numpy.core.multiarray._reconstruct": lambda *_: np.empty(0),
    "numpy.core.multiarray.scalar": multiarray.scalar,
    "numpy.core.numeric._frombuffer": numeric._frombuffer,  # type: ignore[attr-defined]
    "_codecs.encode": lambda text, _: codecs.encode(text, "latin1"),
    "collections.OrderedDict": OrderedDict,
    "collections.defaultdict": lambda *_: {},
    "copy_reg._reconstructor": copyreg._reconstructor,  # type: ignore[attr-defined]
    "builtins.bytes": lambda: b"",
    "builtins.dict": dict,
    "builtins.list": list,
    "builtins.object": object,
    "builtins.set": set,
    "joblib.numpy_pickle.NumpyArrayWrapper": _Joblib,
    "scipy.sparse.csc.csc_matrix": _Columns,
    "scipy.sparse.csr.csr_matrix": _Rows,
}
RENAMED = {"._c": ".c", "__builtin__": "builtins", "copyreg": "copy_reg"}


class Unpickler(pickle._Unpickler):
    """The Python one, since joblib's arrays lie between the opcodes."""

    dispatch = pickle._Unpickler.dispatch.copy()
    stack: list[Any]
    metastack: list[list[Any]]

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.file = file

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "chumpy":
            return _Chumpy
        known_as = module
        for new, old in RENAMED.items():
            known_as = known_as.replace(new, old)
        if f"{known_as}.{name}" not in ALLOWED:
            raise ForbiddenError(f"{module}.{name}")
        return ALLOWED[f"{known_as}.{name}"]

    def finished_values(self) -> Iterator[Any]:
        """After `load` broke off in a dictionary: what it had built of it, and perhaps some fragments."""
        for level in (*self.metastack, self.stack):
            yield from level
        outermost = [*self.metastack, self.stack][0]
        if outermost and isinstance(outermost[0], dict):
            yield from outermost[0].values()

    def _build(self) -> None:
        """NumPy trusts the state of a type or an array, and would read a damaged one's bytes as pointers."""
        target, state = self.stack[-2:]
        if isinstance(target, np.dtype):
            self.stack[-1] = target.newbyteorder(state[1]).__reduce__()[2]
        elif isinstance(target, np.ndarray):
            if target.size or math.prod(state[1]) > len(state[-1]):
                raise pickle.UnpicklingError("An array's shape does not fit its values.")
        elif not isinstance(target, StandIn | OrderedDict):
            raise ForbiddenError("attributes for a class or a function")
        pickle._Unpickler.dispatch[pickle.BUILD[0]](self)  # type: ignore[arg-type]
        if isinstance(self.stack[-1], _Joblib):
            self.stack[-1] = self.stack[-1].read(self.file)

    dispatch[pickle.BUILD[0]] = _build  # type: ignore[assignment]
