import io
from dataclasses import dataclass, replace
from typing import Annotated

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hoirefine.errors import SchemaError, WorkspaceError
from hoirefine.motion.arrays import Array, Spec
from hoirefine.store.hdf5 import decode, encode


@dataclass(frozen=True)
class Limb:
    path: Annotated[Array, Spec("frames points 3", "float32", "m", "")]


@dataclass(frozen=True)
class Take:
    title: str
    turns: Annotated[Array, Spec("frames 4", "float64", "wxyz", "")]
    limbs: tuple[Limb, ...]
    weights: Annotated[Array | None, Spec("limbs", "float64", "kg", "")] = None
    tags: tuple[str, ...] = ()
    rate: float = 30.0
    good: bool = True


def limb(frames=2, points=1):
    return Limb(np.ones((frames, points, 3), np.float32))


TAKE = Take("a", np.eye(4)[:2], (limb(points=1), limb(points=5)), np.array([1.0, 2.0]), ("x", "y"))
TEXT = st.text(st.characters(codec="utf-8", min_codepoint=1))


def edited(edit):
    buffer = io.BytesIO(encode(TAKE, None))
    with h5py.File(buffer, "r+") as file:
        edit(file)
    return decode(buffer.getvalue(), Take, None)


@given(
    TEXT,
    st.lists(TEXT, max_size=3),
    st.lists(
        arrays("f4", st.tuples(st.just(2), st.integers(0, 3), st.just(3)), elements=st.integers(-9, 9)), max_size=12
    ),
    st.floats(allow_nan=False, allow_infinity=False),
    st.booleans(),
)
def test_what_is_written_is_read(title, tags, paths, rate, good):
    take = Take(title, TAKE.turns, tuple(map(Limb, paths)), None, tuple(tags), rate, good)
    back = decode(encode(take, None), Take, None)
    assert (back.title, back.tags, back.rate, back.weights) == (title, tuple(tags), rate, None)
    assert back.good is good
    assert [found.path.tolist() for found in back.limbs] == [path.tolist() for path in paths]
    assert encode(back, None) == encode(take, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"turns": np.eye(4, dtype="f4")[:2]}, "float32, not float64"),
        ({"turns": np.eye(3)[:2]}, "length 3 along '4'"),
        ({"turns": np.ones(4)}, r"shape \(4,\)"),
        ({"turns": np.ones((2, 4))}, "unit length"),
        ({"limbs": (limb(), limb(frames=3))}, r"limbs\[1\].path has length 3 along 'frames', not 2"),
        ({"weights": np.ones(3)}, "along 'limbs'"),
        ({"weights": np.array([1, np.nan])}, r"not finite at index \[1\]"),
        ({"rate": np.inf}, "rate is inf"),
        ({"title": None}, "title is a NoneType"),
    ],
)
def test_writing_checks(change, message):
    with pytest.raises(SchemaError, match=message):
        encode(replace(TAKE, **change), None)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda file: file["weights"].attrs.update(unit="lb"), "'lb', not in 'kg'"),
        (lambda file: file["weights"].write_direct(np.array([1, np.inf])), "not finite"),
        (lambda file: file.pop("turns"), "lacks 'turns'"),
        (lambda file: file.pop("limbs/1"), "along 'limbs'"),
        (lambda file: file.attrs.update(record="Zones"), "holds a Zones"),
    ],
)
def test_reading_checks(edit, message):
    with pytest.raises(SchemaError, match=message):
        edited(edit)


def test_an_optional_field_may_be_absent_or_unknown():
    assert edited(lambda file: file.attrs.pop("rate")).rate == 30
    assert edited(lambda file: file.attrs.update(added_later=1)).title == "a"


def test_a_newer_file_is_refused_by_its_version():
    with pytest.raises(WorkspaceError, match="format version 2"):
        edited(lambda file: file.attrs.update(format_version=2))
