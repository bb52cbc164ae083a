"""Whatever is wrong with one take costs only that take, and its cause is listed."""

import json
import os
import pickle
import shutil
from dataclasses import replace

import joblib
import numpy as np
import pytest
from published import layouts
from published.scene import Y_DOWN, Y_UP, error
from scipy.spatial.transform import Rotation

import hoirefine
from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats.sources import omomo
from hoirefine.store.workspace import Workspace

GOOD, BAD = "Date03_Sub01_box_lift", "Date03_Sub01_box_drop"
LEVEL = Y_DOWN, (0, 1, 2)


def behave(download, name, scene, **options):
    return layouts.behave(download.root, name, scene, download.models.betas(scene, 10), world=LEVEL, **options)


def edit(path, **changes):
    """Each change is a function of the array, or None to drop it."""
    arrays = dict(np.load(path))
    for key, change in changes.items():
        old = arrays.pop(key)
        arrays |= {key: change(old)} if change else {}
    np.savez(path, **arrays)


def with_row(value):
    return lambda rows: np.where(np.arange(len(rows))[:, None] == 7, value, rows)


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


PERSON, OBJECT = "smpl_fit_all.npz", "object_fit_all.npz"
DAMAGE = {
    "other mesh": ("missing mesh", lambda f: (f / "info.json").write_text('{"cat": "stool", "gender": "male"}')),
    "other gender": (
        "missing body model",
        lambda f: (f / "info.json").write_text('{"cat": "box", "gender": "female"}'),
    ),
    "no object": ("unpaired file", lambda f: (f / OBJECT).unlink()),
    "no person": ("unpaired file", lambda f: (f / PERSON).unlink()),
    "half a file": ("truncated file", lambda f: os.truncate(f / PERSON, 9000)),
    "empty file": ("truncated file", lambda f: os.truncate(f / OBJECT, 0)),
    "half an info": ("truncated file", lambda f: os.truncate(f / "info.json", 9)),
    "zero person": ("zero frame", lambda f: edit(f / PERSON, poses=with_row(0), trans=with_row(0))),
    "zero object": ("zero frame", lambda f: edit(f / OBJECT, angles=with_row(0), trans=with_row(0))),
    "NaN": ("NaN rows", lambda f: edit(f / PERSON, trans=with_row(np.nan))),
    "betas": ("drifting betas", lambda f: edit(f / PERSON, betas=with_row(3))),
    "SMPL": ("other pose width", lambda f: edit(f / PERSON, poses=lambda rows: rows[:, :72])),
    "no key": ("wrong layout", lambda f: edit(f / PERSON, trans=None)),
    "lengths": ("wrong layout", lambda f: edit(f / PERSON, trans=lambda rows: rows[1:])),
    "other times": ("too short", lambda f: edit(f / OBJECT, frame_times=lambda t: np.char.replace(t, "t00", "t01"))),
    "far object": ("out of reach", lambda f: edit(f / OBJECT, trans=lambda rows: rows + np.array([3, 0, 0]))),
    "sunk object": ("off the floor", lambda f: edit(f / OBJECT, trans=lambda rows: rows + np.array([0, 0.5, 0]))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_take_costs_only_itself_and_is_added_once_mended(download, standing, damage):
    cause, spoil = DAMAGE[damage]
    for name in (GOOD, BAD):
        behave(download, name, standing)
    spoil(download.root / "sequences" / BAD)
    assert download.causes("behave") == {BAD: cause}
    behave(download, BAD, standing)
    report = download.ingest("behave")
    assert (report.done, report.computed, report.faults, report.replaced) == (2, 1, {}, [])


def test_rows_are_matched_by_time_and_split_at_gaps(download, real):
    rows = np.arange(len(real.poses))
    written = behave(download, GOOD, real, person_rows=np.delete(rows, np.r_[60:70, 72:80]), object_rows=rows[5:-3])
    report = download.ingest("behave")
    assert report.done == 2 and {"Split at gaps in the recording"} < report.notes.keys()
    for part, frames in (("part1", rows[5:60]), ("part2", rows[80:-3])):
        assert error(download.capture(f"{GOOD}_{part}"), written.at(frames)) < 0.001
    behave(download, GOOD, real, person_rows=np.delete(rows, [30]))
    assert error(whole := download.only("behave"), written) < 0.01
    assert "Interpolated over gaps of up to 0.1 s" in whole.notes


def test_a_hand_that_snaps_over_is_turned_back_after_raw(download, standing):
    poses = standing.poses.copy()
    poses[15:25, 20] = np.pi, 0, 0
    written = behave(download, GOOD, replace(standing, poses=poses))
    assert error(download.only("behave"), written) < 0.001
    hoirefine.contacts(workspace=download.workspace)
    capture = download.capture(GOOD)
    assert "Turned the hand below L_Wrist back over in frames 15 to 24" in capture.notes
    assert error(capture, written) > 0.05 > error(capture, standing.moved(*LEVEL))


def test_a_name_tells_what_info_json_would(download, standing):
    behave(download, GOOD, standing)
    (download.root / "sequences" / GOOD / "info.json").unlink()
    (download.root / "sequences").rename(download.root / "behave-30fps-params-v1")
    capture = download.only("behave")
    assert (capture.subject, capture.body_parameters.gender, capture.split) == ("Sub01", "male", "test")
    (download.root / "split.json").write_text(json.dumps({"train": [GOOD], "test": []}))
    assert download.only("behave", folder=download.root / "behave-30fps-params-v1" / GOOD).split == "train"


def test_a_bundle_that_breaks_off_gives_what_it_has(download, standing):
    bundle = layouts.omomo(download.root, {f"sub1_box_{take:03}": standing for take in range(5)})
    whole = bundle.read_bytes()
    bundle.write_bytes(whole[: len(whole) * 7 // 10])
    report = download.ingest("omomo")
    assert (report.done, report.causes) == (3, {"truncated file": 1})
    bundle.write_bytes(whole)
    report = download.ingest("omomo")
    assert (report.done, report.computed, report.replaced) == (5, 2, [])
    assert len(Workspace(download.workspace).artifact("raw").entries) == 5


def test_no_kind_of_pickle_runs_code(download, standing, tmp_path):
    trap, root, betas = MakesAFolder(tmp_path / "ran"), download.root, download.models.betas(standing, 16)
    layouts.imhd(root / "imhd", "20230910_af_box", standing, betas)
    next(root.rglob("gt_*.pkl")).write_bytes(pickle.dumps({"smplPose": trap}))
    layouts.himo(root / "himo", "S01T001", standing, betas[:10])
    np.save(next(root.rglob("S01T001.npy")), {"box": trap})
    layouts.arrays(root / "arrays", "take", standing, model=np.array(trap))
    bundle = layouts.omomo(root / "omomo", {"sub1_box_000": standing})
    joblib.dump({0: {"seq_name": np.array([trap])}}, bundle)
    for source in ("imhd", "himo", "arrays", "omomo"):
        (fault,) = download.ingest(source, folder=root / source).faults.values()
        assert "could run code" in fault.message
    assert not trap.path.exists()


def test_a_name_from_a_bundle_cannot_lead_out_of_a_folder(download, standing):
    bundle = layouts.omomo(download.root, {"sub1_box_000": standing})
    joblib.dump({0: joblib.load(bundle)[0] | {"seq_name": "sub1_box_/../../up"}}, bundle)
    assert download.only("omomo").name == "sub1_box________up"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda scene: scene.moved(Y_UP), "not upright"),
        (lambda scene: scene.moved(Rotation.from_euler("x", np.pi), (0, 0, 1.7)), "not upright"),
        (lambda scene: scene.moved(Rotation.identity(), (0, 0, 0.4)), "off the floor"),
        (lambda scene: replace(scene, pelvis=scene.pelvis * 100), "not in metres"),
        (lambda scene: replace(scene, pelvis=scene.pelvis + np.array([1, 1, 0])), "out of reach"),
    ],
    ids=["y up", "upside down", "in the air", "centimetres", "apart"],
)
def test_a_wrong_convention_is_caught_on_reading(download, real, change, cause):
    layouts.arrays(download.root, "take", change(real), betas=download.models.betas(real, 16), up="z", floor=0)
    assert download.causes("arrays") == {"take": cause}


def test_a_part_that_moves_at_the_far_end_of_a_tool_is_within_reach(download, real):
    (table,) = real.items
    far = replace(table, name="head", positions=table.positions + np.array([0, 0, 2.0]))
    layouts.arrays(download.root, "tool", real.with_items(table, far), joints=real.joints(), up="z", floor=0)
    layouts.arrays(download.root, "alone", real.with_items(far), joints=real.joints(), up="z", floor=0)
    assert download.causes("arrays") == {"alone": "out of reach"}


def test_someone_who_never_stands_keeps_a_floor_that_the_source_roughly_gives(download, standing):
    glide = np.outer(np.arange(len(standing.poses)) / 30, [1, 0, 0])
    (box,) = standing.items
    skating = replace(
        standing, pelvis=standing.pelvis + glide, items=[replace(box, positions=box.positions + glide - [0.3, 0, 0])]
    )
    layouts.interact(download.root / "imhd", "20230910_af_box", skating, joints=True)
    assert "Kept the source's floor, as no foot stands still" in download.only("interact").notes
    layouts.arrays(download.root, "take", skating, joints=skating.joints())
    assert download.causes("arrays") == {"take": "no floor"}


def test_someone_who_lies_on_the_floor_throughout_is_read(download, standing):
    lying = standing.moved(Rotation.from_euler("y", -90, degrees=True)).with_items(*standing.items)
    lying = replace(lying, pelvis=np.tile([0.6, 0.6, 0.13], (len(lying.poses), 1)))
    layouts.arrays(download.root, "take", lying, betas=download.models.betas(standing, 16), up="z", floor=0)
    assert download.only("arrays").human.positions[..., 2].max() < 0.3


def test_a_folder_of_another_source_is_named(download, standing, tensors):
    root, ten, sixteen = download.root, download.models.betas(standing, 10), download.models.betas(standing, 16)
    layouts.omomo(root / "omomo", {"sub1_box_000": standing})
    layouts.behave(root / "behave", GOOD, standing, ten)
    layouts.hodome_2026(root / "hodome", "subject01_box", standing, ten)
    layouts.imhd(root / "imhd", "20230910_af_box", standing, sixteen)
    layouts.himo(root / "himo", "S01T001", standing, ten)
    layouts.interact(root / "interact" / "data" / "omomo", "sub1_box_000", standing)
    layouts.arrays(root / "arrays", "take", standing)
    tensors.add("sub1_box_000")
    shutil.move(tensors.raw, root / "intermimic")
    for folder in root.iterdir():
        for source in {path.name for path in root.iterdir()} - {folder.name}:
            with pytest.raises(ConfigError, match=f"hoirefine ingest {folder.name}`"):
                hoirefine.ingest(source, folder, workspace=download.workspace)
    with pytest.raises(ClipError, match="holds no behave files"):
        hoirefine.ingest("behave", tensors.objects, workspace=download.workspace)
    assert not download.workspace.exists()


def test_the_other_releases_and_sets_say_what_they_are(download, standing):
    (download.root / "sequences" / GOOD / "t0003.000").mkdir(parents=True)
    (download.root / "sequences" / GOOD / "info.json").write_text("{}")
    assert "1 fps release" in download.ingest("behave").faults[f"behave/{GOOD}"].message
    behave(download, GOOD, standing)
    (download.root / "sequences").rename(download.root / "behave-30fps-params-v1")
    (download.root / "sequences" / GOOD / "t0003.000").mkdir(parents=True)
    (download.root / "sequences" / GOOD / "info.json").write_text("{}")
    assert download.only("behave").origin == f"behave-30fps-params-v1/{GOOD}"
    layouts.interact(download.root / "mine", "take", standing)
    assert "Call it one of: behave" in download.ingest("interact").faults["interact/take"].message


def test_a_long_bundle_that_breaks_off_loses_only_its_end(tmp_path):
    """Pickle fills a dictionary in batches of 1000, so what is finished lies in two places."""
    sequence = dict.fromkeys(omomo.KEYS, np.zeros(1)) | {"gender": "male"}
    joblib.dump({key: sequence | {"seq_name": f"sub1_box_{key}"} for key in range(1200)}, path := tmp_path / "train.p")
    os.truncate(path, path.stat().st_size - 100)
    assert omomo.find([path], tmp_path).keys() == {"train", *(f"sub1_box_{key}" for key in range(1199))}
