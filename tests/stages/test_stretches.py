"""A recording with a fault in its middle, from `refine` to each export."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import torch
from msgspec import structs

import hoirefine
from hoirefine.stages.batch import Batch
from hoirefine.stages.decided import has_lapsed, with_decision
from hoirefine.stages.demo import add_captures
from hoirefine.stages.library import Shelf
from hoirefine.stages.selection import current
from hoirefine.stages.stretches import stretch_entries
from hoirefine.store.decisions import Decisions, decide
from hoirefine.store.manifest import Stretch
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.faults import teleported_object
from hoirefine.synthetic.recording import long_recording
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.verdict import verdict

CLIP, FRAMES = "demo/sub1_box_007", [(0, 116), (139, 269)]
NAMES = [f"sub1_box_007_frames_{first}-{last}" for first, last in FRAMES]


@pytest.fixture(scope="module")
def parted_once(tmp_path_factory):
    capture = replace(long_recording(9, name="sub1_box_007"), subject="sub1", split="test")
    workspace = Workspace(tmp_path_factory.mktemp("parted") / "w", create=True)
    add_captures(Batch(workspace, 1, progress=False), [teleported_object(capture, slice(120, 135))])
    hoirefine.refine(workspace=workspace.path, effort="fast", jobs=2)
    hoirefine.filter(workspace=workspace.path)
    return workspace.path


@pytest.fixture
def parted(parted_once, tmp_path, monkeypatch):
    monkeypatch.setenv("HOIREFINE_WORKSPACE", str(tmp_path / "w"))
    return Workspace(shutil.copytree(parted_once, tmp_path / "w"))


def exported(folder):
    return sorted(path.name for path in folder.iterdir())


def test_stretches_are_counted_apart_and_the_rest_has_its_cause(parted, command):
    filtered, status, facts = hoirefine.filter(), hoirefine.status(), hoirefine.show(CLIP)
    assert (filtered.done, filtered.kept, status.kept, filtered.causes) == (0, [], 0, {"object jump": 1})
    assert filtered.stretches == status.stretches and status.stretches.kept == {CLIP: FRAMES}
    assert [(each.cause, each.frames) for each in facts.left_out] == [("object jump", (117, 138))]
    assert [(each.name, each.rollout) for each in facts.stretches] == [(NAMES[0], 1), (NAMES[1], 2)]
    assert "0 kept, and 2 stretches of 1 other (8 s of 9 s), 0 rejected" in command("status").stdout
    assert hoirefine.refine(effort="fast").computed == 0 and not hoirefine.verify().damage


def test_a_stretch_loads_as_a_whole_clip_that_passes(parted):
    whole, clips = hoirefine.load(CLIP), list(hoirefine.load_kept())
    assert [(clip.capture.name, clip.parent, clip.capture.split) for clip in clips] == [
        (n, CLIP, "test") for n in NAMES
    ]
    for clip, (first, last) in zip(clips, FRAMES, strict=True):
        (rollout,), frames = clip.rollouts, last + 1 - first
        assert clip.first_frame == first and rollout.frames == range(frames) and len(clip.reference.qpos) == frames
        assert (clip.capture.human.positions == whole.capture.human.positions[first : last + 1]).all()
        assert np.abs(clip.reference.qpos[:, :3] - rollout.trajectory.qpos[:, :3]).max() < 0.08
        assert set(rollout.contacts.state) == set(range(frames))
        assert verdict(clip.capture, clip.zones, rollout, Limits()).kept
    code = f"import hoirefine, sys; assert hoirefine.load({NAMES[1]!r}).first_frame and 'mujoco' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_training_gets_each_stretch_as_an_entry_with_files_of_its_own(parted):
    entries = stretch_entries(Batch(parted, 1, progress=False), current(parted).values())
    assert [(entry.name, entry.split, entry.take) for entry in entries.values()] == [
        (n, "test", "sub1_box_007") for n in NAMES
    ]
    for entry, loaded in zip(entries.values(), hoirefine.load_kept(), strict=True):
        assert (parted.read(entry).rollouts[0].trajectory.ctrl == loaded.rollouts[0].trajectory.ctrl).all()


def test_each_exported_stretch_replays_under_a_name_that_is_not_its_clips(parted, tmp_path):
    report = hoirefine.export("mujoco", out := tmp_path / "out")
    assert (report.done, report.stretches.count, exported(out)) == (0, 2, NAMES)
    for name, (first, last) in zip(NAMES, FRAMES, strict=True):
        card, arrays = json.loads((out / name / "clip.json").read_text()), dict(np.load(out / name / "rollout.npz"))
        assert (card["kept"], card["parent"], card["frames"], arrays["first_frame"]) == (
            True,
            CLIP,
            [first, last],
            first,
        )
        data = mujoco.MjData(model := mujoco.MjModel.from_xml_path(str(out / name / "scene.xml")))
        data.qpos[:], data.qvel[:] = arrays["qpos"][0], arrays["qvel"][0]
        for data.ctrl[:] in arrays["ctrl"]:
            mujoco.mj_step(model, data, round(1 / 30 / model.opt.timestep))
        mujoco.mj_forward(model, data)
        assert (data.qpos == arrays["qpos"][-1]).all() and np.allclose(data.actuator_length, arrays["angles"][-1])
    hoirefine.filter(config={"filter": {"stretch_seconds": 4}})
    assert hoirefine.export("mujoco", out).removed == [f"demo/{NAMES[0]}"] and exported(out) == NAMES[1:]


def test_the_other_exports_name_and_place_each_stretch(parted, tmp_path):
    hoirefine.export("intermimic", trainer := tmp_path / "trainer")
    assert exported(trainer / "motions") == ["sub1_box_007f0t116.pt", "sub1_box_007f139t269.pt"]
    assert torch.load(trainer / "motions" / "sub1_box_007f139t269.pt").shape == (131, 591)
    hoirefine.export("smplx", out := tmp_path / "smplx")
    rows = json.loads((out / "index.json").read_text())["clips"]
    assert [(rows[name]["parent"], tuple(rows[name]["frames"])) for name in NAMES] == [(CLIP, run) for run in FRAMES]
    assert (out / "test_seq.txt").read_text().split() == NAMES
    hoirefine.filter(config={"filter": {"stretch_seconds": 4}})
    assert hoirefine.export("smplx", out).removed == [f"demo/{NAMES[0]}"]
    assert exported(out / "sequences_canonical") == NAMES[1:]


def test_a_decision_is_about_the_stretch_on_screen_or_else_about_all(parted):
    shelf = Shelf(parted, list(current(parted).values()), None)
    assert shelf.decide(0, 0, False, 200).at(200).label == "Left out: rejected by hand"
    report = hoirefine.filter()
    assert (report.by_hand.rejected, report.stretches.kept) == ([f"demo/{NAMES[1]}"], {CLIP: FRAMES[:1]})
    assert [clip.capture.name for clip in hoirefine.load_kept()] == NAMES[:1]
    assert hoirefine.filter(config={"filter": {"torque": 1}}).by_hand.lapsed == [CLIP]
    shelf.decide(0, 0, False, 125)
    assert hoirefine.filter().stretches.count == 0
    shelf.decide(0, 0, None, 125), shelf.decide(0, 0, None, 200)
    assert hoirefine.filter().stretches.kept == {CLIP: FRAMES}


def test_a_rejected_stretch_does_not_come_back_inside_a_clip_that_now_passes(parted):
    entry = current(parted)[CLIP]
    decisions = decide(parted, entry.key, entry.stretches[0].rollout, False, FRAMES[0])
    whole = structs.replace(entry, fault=None, stretches=(), kept=(Stretch(entry.attempts[0].rollout, (0, 269)),))
    rejected = with_decision(whole, decisions)
    assert not rejected.kept and "frames 0 to 116 were rejected" in rejected.fault.message
    assert not has_lapsed(rejected, decisions) and with_decision(rejected, Decisions()).kept == whole.kept


@pytest.mark.parametrize("format", ["mujoco", "smplx"])
def test_the_stretches_of_a_clip_that_is_ingested_anew_leave_the_export(parted, format, tmp_path):
    hoirefine.export(format, tmp_path / "out")
    add_captures(Batch(parted, 1, progress=False), [replace(hoirefine.load(CLIP, from_="raw").capture, caption="new")])
    assert hoirefine.export(format, tmp_path / "out").removed == [f"demo/{name}" for name in NAMES]


def test_the_viewer_plays_all_stretches_in_turn(parted):
    showing, (_, second) = Shelf(parted, list(current(parted).values()), None).open(0, 0), hoirefine.load(CLIP).rollouts
    reel, labels = showing.reels[1], [showing.outcome.at(frame).label for frame in (116, 117, 139)]
    assert labels == ["Stretch 1 of 2, kept", "Left out: object jump", "Stretch 2 of 2, kept"]
    assert [reel.plays(frame) for frame in (116, 117, 138, 139)] == [True, False, False, True]
    assert (reel.positions[139:, :52] == second.link_positions).all()
    assert (reel.contacts.force[reel.contacts.state == 150] == second.contacts.force[second.contacts.state == 11]).all()


def test_the_report_counts_stretches_apart(parted, tmp_path):
    report = hoirefine.report(tmp_path / "r.html")
    assert (report.kept, report.stretches, report.unread) == (0, 2, {})
    assert (
        '"kept in part"' in (table := report.table.read_text())
        and '"0-116; 139-269","117-138 object jump",248' in table
    )


def test_the_plans_do_not_depend_on_the_jobs(parted):
    (entry,) = parted.artifact("refined").entries.values()
    for attempt in entry.attempts:
        parted.files.path(attempt.rollout).unlink()
    assert hoirefine.refine(effort="fast", jobs=1).computed == 1
    assert parted.artifact("refined").entries[CLIP] == entry
