"""What the typed classes say about their fields, and the check of a value against it."""

import dataclasses
import math
from collections.abc import Iterator
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from hoirefine.errors import SchemaError
from hoirefine.motion.arrays import Spec

SCALARS: dict[type, Any] = {str: str, bool: (bool, np.bool_), int: Integral, float: Real}
QUATERNION_TOLERANCE = 1e-3


@dataclasses.dataclass(frozen=True)
class Field:
    """An array (`spec` is set), or one or `many` of `kind`: a scalar type or another dataclass."""

    name: str
    kind: type
    spec: Spec | None
    many: bool
    nullable: bool
    required: bool

    @property
    def nested(self) -> bool:
        return dataclasses.is_dataclass(self.kind)


@cache
def fields(cls: type) -> tuple[Field, ...]:
    hints = get_type_hints(cls, include_extras=True)
    return tuple(_field(cls, field, hints[field.name]) for field in dataclasses.fields(cls))


def _field(cls: type, field: dataclasses.Field[Any], hint: Any) -> Field:
    spec = None
    if get_origin(hint) is Annotated:
        hint, spec = get_args(hint)
    if nullable := get_origin(hint) in (Union, UnionType):
        (hint,) = (choice for choice in get_args(hint) if choice is not NoneType)
    if many := get_origin(hint) is tuple:
        hint = get_args(hint)[0]
    if not (spec or hint in SCALARS or dataclasses.is_dataclass(hint)):
        raise TypeError(f"{cls.__name__}.{field.name} cannot be stored: give an array a Spec, or use a dataclass.")
    required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
    return Field(field.name, np.ndarray if spec else hint, spec, many, nullable, required)


def check(record: Any) -> None:
    """Raise `SchemaError` unless every type, shape and dtype is right, and every number finite.

    An axis name has one length in a record and all below it. A tuple field names an axis too: `objects` is as long
    as the tuple `objects`. Each member of a tuple is free in the axes that its owner does not use.
    """
    _check(record, type(record).__name__, {})


def _check(record: Any, path: str, axes: dict[str, int]) -> None:
    for member, where in list(_check_fields(record, path, axes)):
        _check(member, where, dict(axes))


def _check_fields(record: Any, path: str, axes: dict[str, int]) -> Iterator[tuple[Any, str]]:
    """Check all but the records inside tuples, which are yielded so that their owner binds its axes first."""
    cls: type = type(record)
    for field in fields(cls):
        value, where = getattr(record, field.name), f"{path}.{field.name}"
        if value is None and field.nullable:
            continue
        if field.many:
            _check_type(value, tuple, where)
            _bind(axes, field.name, len(value), where)
            for index, member in enumerate(value):
                _check_type(member, field.kind, f"{where}[{index}]")
                if field.nested:
                    yield member, f"{where}[{index}]"
            continue
        _check_type(value, field.kind, where)
        if field.spec:
            _check_array(value, field.spec, where, axes)
        elif field.nested:
            yield from _check_fields(value, where, axes)


def _check_type(value: Any, kind: type, where: str) -> None:
    if not isinstance(value, SCALARS.get(kind, kind)):
        raise SchemaError(f"{where} is a {type(value).__name__}, not a {kind.__name__}.")
    if kind is float and not math.isfinite(value):
        raise SchemaError(f"{where} is {value}.")


def _bind(axes: dict[str, int], axis: str, length: int, where: str) -> None:
    expected = int(axis) if axis.isdigit() else axes.setdefault(axis, length)
    if length != expected:
        raise SchemaError(f"{where} has length {length} along '{axis}', not {expected}.")


def _check_array(array: Any, spec: Spec, where: str, axes: dict[str, int]) -> None:
    if array.dtype != spec.dtype:
        raise SchemaError(f"{where} is {array.dtype}, not {spec.dtype}.")
    if array.ndim != len(spec.shape.split()):
        raise SchemaError(f"{where} has shape {array.shape}, not ({spec.shape}).")
    for axis, length in zip(spec.shape.split(), array.shape, strict=True):
        _bind(axes, axis, length, where)
    if not (finite := np.isfinite(array)).all():
        raise SchemaError(f"{where} is not finite at index {np.argwhere(~finite)[0].tolist()}.")
    if spec.unit == "wxyz" and (np.abs(np.linalg.norm(array, axis=-1) - 1) > QUATERNION_TOLERANCE).any():
        raise SchemaError(f"{where} holds quaternions that are not of unit length.")
