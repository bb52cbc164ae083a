"""Input past a limit is refused before it is read, and values that are likely mistakes are refused too."""

import io
import os
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from published import layouts

from hoirefine.errors import ClipError
from hoirefine.formats import fields
from hoirefine.formats.faults import MAX_BYTES
from hoirefine.formats.fields import read_fields
from hoirefine.formats.pickles import Unpickler
from hoirefine.formats.take import Motion
from hoirefine.formats.timing import samplings


@pytest.mark.parametrize(("source", "name"), [("arrays", "a.npz"), ("omomo", "a_diffusion_manip_seq_joints24.p")])
def test_a_huge_file_is_neither_hashed_nor_parsed(download, source, name):
    (path := download.root / name).touch()
    os.truncate(path, 100 * MAX_BYTES)
    assert download.causes(source) == {path.stem: "too long"}


def test_an_array_is_refused_by_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("poses.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "|i1", "fortran_order": False, "shape": (10**7, 156)})
    with pytest.raises(ClipError, match="more than 2 GB"):
        read_fields(tmp_path / "a.npz").array("poses")


def test_an_archive_counts_as_it_unpacks(tmp_path, monkeypatch):
    monkeypatch.setattr(fields, "MAX_BYTES", 10_000)
    np.savez_compressed(tmp_path / "a.npz", a=np.zeros(1000), b=np.zeros(1000))
    with pytest.raises(ClipError, match="when unpacked"):
        read_fields(tmp_path / "a.npz")


def test_a_long_hour_is_within_the_limit_and_three_are_not():
    def motion(minutes):
        rows = np.broadcast_to(1.0, (minutes * 60 * 5 + 1, 66))
        return Motion(rows, rows[:, :3], (), fps=5)

    assert len(samplings(motion(65))[0][0][0].share) == 65 * 60 * 30 + 1
    with pytest.raises(ClipError, match="324001 frames"):
        samplings(motion(180))


def test_a_pickled_array_with_fewer_values_than_its_shape_is_refused():
    content = pickle.dumps(np.array([None] * 7), protocol=2).replace(b"K\x07\x85", b"K\xff\x85")
    with pytest.raises(pickle.UnpicklingError, match="does not fit"):
        Unpickler(io.BytesIO(content)).load()


def test_a_pickled_type_keeps_its_own_flags():
    content = pickle.dumps(np.dtype(object), protocol=2)
    assert b"K?" in content and Unpickler(io.BytesIO(content.replace(b"K?", b"K\0"))).load().hasobject


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"Gender": "male"}, "Call it 'gender'"),
        ({"beta": np.zeros(10)}, "Call it 'betas'"),
        ({"model": ""}, "is blank"),
        ({"mesh_unit": "feet"}, "not one of m, cm"),
        ({"trans": np.full((40, 3), 1e300)}, "infinite"),
        ({"trans": np.ones((40, 3), complex)}, "not an array of numbers"),
    ],
)
def test_a_slip_in_an_own_file_is_named(download, standing, keys, message):
    layouts.arrays(download.root, "take", standing, joints=standing.joints(), **keys)
    assert message in download.ingest("arrays").faults["arrays/take"].message


def test_degrees_are_not_taken_for_radians(download, standing):
    layouts.arrays(download.root, "take", replace(standing, poses=np.degrees(standing.poses)))
    assert "radians" in download.ingest("arrays").faults["arrays/take"].message
