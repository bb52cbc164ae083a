"""Any typed record to and from the bytes of an HDF5 file, checked both ways.

Arrays are datasets with a `unit`, scalars are attributes, and records and tuples of records are groups.
A mesh is an attribute that holds the checksum of its own file, so that clips share it.
"""

import io
from collections.abc import Callable
from typing import Any, TypeVar

import h5py
import numpy as np

from hoirefine.errors import SchemaError
from hoirefine.motion.capture import Mesh
from hoirefine.store.layout import Field, check, fields
from hoirefine.store.version import FORMAT_VERSION, refuse_newer

Record = TypeVar("Record")


def encode(record: Any, put_mesh: Callable[[Mesh], str]) -> bytes:
    """Equal records give equal bytes. Building them in memory keeps a full disk away from the HDF5 library."""
    check(record)
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs.update(format_version=FORMAT_VERSION, record=type(record).__name__)
        _write(file, record, put_mesh)
    return buffer.getvalue()


def decode(content: bytes, cls: type[Record], get_mesh: Callable[[str], Mesh]) -> Record:
    with h5py.File(io.BytesIO(content), "r") as file:
        refuse_newer(int(file.attrs["format_version"]), f"A stored {file.attrs['record']}")
        if file.attrs["record"] != cls.__name__:
            raise SchemaError(f"The file holds a {file.attrs['record']}, not a {cls.__name__}.")
        record: Record = _read(file, cls, get_mesh)
    check(record)
    return record


def _write(group: h5py.Group, record: Any, put_mesh: Callable[[Mesh], str]) -> None:
    cls: type = type(record)
    for field in fields(cls):
        value = getattr(record, field.name)
        if value is None:
            continue
        if field.spec:
            group.create_dataset(field.name, data=value, track_times=False).attrs["unit"] = field.spec.unit
        elif field.kind is Mesh:
            group.attrs[field.name] = put_mesh(value)
        elif field.nested and field.many:
            members = group.create_group(field.name)
            for index, member in enumerate(value):
                _write(members.create_group(str(index)), member, put_mesh)
        elif field.nested:
            _write(group.create_group(field.name), value, put_mesh)
        elif field.many:
            group[field.name] = np.array(value, h5py.string_dtype() if field.kind is str else field.kind)
        else:
            group.attrs[field.name] = field.kind(value)


def _read(group: h5py.Group, cls: type, get_mesh: Callable[[str], Mesh]) -> Any:
    """Fields that the file lacks take their defaults, and those that the class lacks are passed over."""
    values = {}
    stored = {**group.attrs, **group}
    for field in fields(cls):
        if field.name in stored:
            values[field.name] = _value(stored[field.name], field, get_mesh)
        elif field.nullable:
            values[field.name] = None
        elif field.required:
            raise SchemaError(f"The stored {cls.__name__} lacks '{field.name}'.")
    return cls(**values)


def _value(stored: Any, field: Field, get_mesh: Callable[[str], Mesh]) -> Any:
    if field.spec:
        if (unit := stored.attrs.get("unit")) != field.spec.unit:
            raise SchemaError(f"{stored.name} is in {unit!r}, not in {field.spec.unit!r}.")
        return stored[...]
    if field.kind is Mesh:
        return get_mesh(stored)
    if field.nested and field.many:
        return tuple(_read(stored[str(index)], field.kind, get_mesh) for index in range(len(stored)))
    if field.nested:
        return _read(stored, field.kind, get_mesh)
    if field.many:
        return tuple((stored.asstr() if field.kind is str else stored)[...].tolist())
    return stored.item() if isinstance(stored, np.generic) else stored
