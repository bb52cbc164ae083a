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
    """Through h5py's low-level calls, since its `Group` and `Dataset` take longer to make than the arrays to read."""
    with h5py.File(h5py.h5f.open_file_image(content), "r") as file:
        kind = _attribute(file.id, b"record")
        refuse_newer(int(_attribute(file.id, b"format_version")), f"A stored {kind}")
        if kind != cls.__name__:
            raise SchemaError(f"The file holds a {kind}, not a {cls.__name__}.")
        record: Record = _read(file.id, cls, get_mesh)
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


def _read(group: h5py.h5g.GroupID, cls: type, get_mesh: Callable[[str], Mesh]) -> Any:
    """Fields that the file lacks take their defaults, and those that the class lacks are passed over."""
    values = {}
    for field in fields(cls):
        if group.links.exists(name := field.name.encode()):
            values[field.name] = _member(h5py.h5o.open(group, name), field, get_mesh)
        elif (value := _attribute(group, name)) is not None:
            values[field.name] = get_mesh(value) if field.kind is Mesh else value
        elif field.nullable:
            values[field.name] = None
        elif field.required:
            raise SchemaError(f"The stored {cls.__name__} lacks '{field.name}'.")
    return cls(**values)


def _attribute(owner: Any, name: bytes) -> Any:
    if not h5py.h5a.exists(owner, name):
        return None
    stored = h5py.h5a.open(owner, name)
    stored.read(value := np.empty(stored.shape, stored.dtype))
    return _plain(value.item())


def _plain(value: Any) -> Any:
    return value.decode() if isinstance(value, bytes) else value


def _member(stored: Any, field: Field, get_mesh: Callable[[str], Mesh]) -> Any:
    if field.nested and field.many:
        members = (h5py.h5o.open(stored, b"%d" % index) for index in range(stored.get_num_objs()))
        return tuple(_read(member, field.kind, get_mesh) for member in members)
    if field.nested:
        return _read(stored, field.kind, get_mesh)
    stored.read(h5py.h5s.ALL, h5py.h5s.ALL, values := np.empty(stored.shape, stored.dtype))
    if not field.spec:
        return tuple(map(_plain, values.tolist()))
    if (unit := _attribute(stored, b"unit")) != field.spec.unit:
        raise SchemaError(f"{h5py.h5i.get_name(stored).decode()} is in {unit!r}, not in {field.spec.unit!r}.")
    return values
