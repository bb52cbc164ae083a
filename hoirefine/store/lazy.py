"""Read a few fields of very many records: a field is decoded when it is first used."""

from functools import cache, cached_property, partial
from typing import Any, TypeVar

import h5py
import numpy as np

from hoirefine.motion.capture import Mesh
from hoirefine.store.files import Files
from hoirefine.store.layout import Field, fields

Record = TypeVar("Record")


def skim(files: Files, name: str, cls: type[Record]) -> Record:
    """Like `files.get`. The checksum is tested; the fields are not tested again, as they were when written."""
    record: Record = _record(files, h5py.h5f.open_file_image(files.read(name)), cls)
    return record


@cache
def _on_demand(cls: type) -> type:
    loaders = {field.name: cached_property(partial(_load, field=field)) for field in fields(cls)}
    return type(cls.__name__, (cls,), loaders)


def _record(files: Files, group: Any, cls: type) -> Any:
    record: Any = object.__new__(_on_demand(cls))
    vars(record).update(_files=files, _group=group)
    return record


def _load(record: Any, field: Field) -> Any:
    """With h5py's low-level calls, which take a third of the time."""
    files, group, name = record._files, record._group, field.name.encode()
    if h5py.h5a.exists(group, name):
        value = _values(h5py.h5a.open(group, name), None).item()
        value = value.decode() if isinstance(value, bytes) else value
        return files.get_mesh(value) if field.kind is Mesh else value
    if not group.links.exists(name):
        return getattr(type(record).__base__, field.name, None)
    stored = h5py.h5o.open(group, name)
    if field.nested and field.many:
        return tuple(_record(files, h5py.h5o.open(stored, b"%d" % index), field.kind) for index in range(len(stored)))
    if field.nested:
        return _record(files, stored, field.kind)
    values = _values(stored, field.spec.dtype if field.spec else None, h5py.h5s.ALL, h5py.h5s.ALL)
    return values if field.spec else tuple(item.decode() if field.kind is str else item for item in values.tolist())


def _values(stored: Any, dtype: str | None, *spaces: Any) -> Any:
    stored.read(*spaces, values := np.empty(stored.shape, dtype or stored.dtype))
    return values
