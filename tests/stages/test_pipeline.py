import json
from dataclasses import replace

import msgspec
import numpy as np
import pytest

import hoirefine
from hoirefine.errors import ConfigError
from hoirefine.formats.recording import Recording
from hoirefine.judging.judge import judge
from hoirefine.motion.rotations import angle_between
from hoirefine.stages import contacts, planning
from hoirefine.stages.batch import Batch
from hoirefine.stages.ingest import add_recordings
from hoirefine.store.manifest import Fault
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.demo import LIFT
from hoirefine.synthetic.faults import flipped_hand
from hoirefine.synthetic.handling import handle_box

FIRST, SECOND = "intermimic/sub1_box_000", "intermimic/sub2_box_000"
CAUSES = {"truncated file": 1, "object jump": 1, "NaN rows": 1}
STRICT = {"filter": {"min_frames": 11}}  # passes the first clip's 12 frames, but not the second's 10


def rollouts(clip):
    return [facts.file.stem for facts in hoirefine.show(clip).rollouts]


def test_every_clip_is_accounted_for(refined):
    assert hoirefine.status().pending == {"filter": 2}
    report = hoirefine.filter()
    assert (report.kept, report.causes, report.pending) == ([FIRST, SECOND], CAUSES, [])
    status = hoirefine.status()
    assert (status.kept, status.faults, status.pending) == (2, report.faults, {})
    assert hoirefine.show("sub3_box_nan").fault.frames == (4, 6)
    jump = hoirefine.show("sub3_box_jump")
    assert (jump.fault.frames, jump.rollouts) == ((6, 6), [])


def test_running_everything_again_does_and_numbers_nothing(refined, refined_once):
    hoirefine.filter()
    assert hoirefine.ingest("intermimic", refined_once.parent / "raw").computed == 2  # only the unreadable ones
    assert [step().computed for step in (hoirefine.contacts, hoirefine.refine, hoirefine.filter)] == [0, 0, 0]
    assert Workspace().names() == ["raw@1", "contacts@1", "refined@1", "filtered@1"]


def test_another_seed_adds_an_attempt_and_the_best_stands(refined, monkeypatch):
    (earlier,), untouched, repair = rollouts(FIRST), rollouts(SECOND), planning.repair.repairs

    def give_up_half_way(capture, zones, parts, body, *rest):
        reference, rollout = next(repair(capture, zones, parts, body, *rest))
        whole = rollout.trajectory
        half = replace(whole, qpos=whole.qpos[:6], qvel=whole.qvel[:6], ctrl=whole.ctrl[:5])
        yield reference, judge(capture, zones, body, half)

    monkeypatch.setattr(planning.repair, "repairs", give_up_half_way)
    monkeypatch.setattr(planning.Batch, "run", run_in_this_process(planning.Batch.run))
    report = hoirefine.refine(clips="sub1_*", seed=1)
    assert (report.artifact, report.kept, rollouts(FIRST)[0]) == ("refined@2", [FIRST], earlier)
    assert [(facts.seed, facts.rule) for facts in hoirefine.show(FIRST).rollouts] == [(0, None), (1, "incomplete")]
    assert rollouts(SECOND) == untouched
    assert hoirefine.refine(clips="sub1_*", seed=1).artifact == "refined@2"
    assert len(hoirefine.load(FIRST, from_="refined@1").rollouts) == 1


def test_results_do_not_depend_on_the_number_of_cores(refined):
    expected = rollouts(FIRST)
    for jobs in (1, 3):
        Workspace().manifest_path("refined@1").unlink()
        Workspace().files.path(expected[0]).unlink()
        assert hoirefine.refine(clips=FIRST, jobs=jobs).computed == 1
        assert rollouts(FIRST) == expected


def test_a_changed_mass_outdates_a_repair_and_the_old_mass_restores_it(refined, refined_once, tmp_path):
    raw, masses = refined_once.parent / "raw", tmp_path / "masses.csv"
    masses.write_text("object,mass_kg\nbox,9\n")
    assert hoirefine.ingest("intermimic", raw, masses=masses, clips="sub1_*").replaced == [FIRST]
    report = hoirefine.export("mujoco", tmp_path / "out")
    assert (list(report.exported), report.pending) == ([SECOND], [FIRST])
    hoirefine.ingest("intermimic", raw)
    assert hoirefine.filter().kept == [FIRST, SECOND]


def test_a_clip_that_crashes_costs_only_itself_and_is_tried_again(refined, monkeypatch):
    plan = planning._plan

    def crash_on_the_first(workspace, entry, *rest):
        return 1 / 0 if entry.id == FIRST else plan(workspace, entry, *rest)

    Workspace().files.path(rollouts(FIRST)[0]).unlink()
    with monkeypatch.context() as patch:
        patch.setattr(planning, "_plan", crash_on_the_first)
        patch.setattr(planning.Batch, "run", run_in_this_process(planning.Batch.run))
        report = hoirefine.refine()
    assert (report.kept, report.faults[FIRST].cause) == ([SECOND], "crashed")
    assert hoirefine.filter().faults[FIRST].cause == "crashed"
    assert hoirefine.refine().kept == [FIRST, SECOND]


def run_in_this_process(run):
    return lambda batch, title, tasks, isolated=False: run(batch, title, tasks)


def test_thresholds_change_without_refining_and_stay_for_export(refined, tmp_path):
    out = tmp_path / "out"
    assert len(hoirefine.export("mujoco", out).exported) == 2
    (out / "sub2_box_000" / "notes.txt").write_text("mine")
    assert hoirefine.filter(config=STRICT).kept == [FIRST]
    report = hoirefine.export("mujoco", out)
    assert (list(report.exported), report.removed) == ([FIRST], [SECOND])
    assert [path.name for path in (out / "sub2_box_000").iterdir()] == ["notes.txt"]
    assert [clip.capture.name for clip in hoirefine.load_kept()] == ["sub1_box_000"]
    assert hoirefine.filter().kept == [FIRST, SECOND]
    assert Workspace().names("refined") == ["refined@1"]


def test_thresholds_that_allow_a_skipped_clip_ask_for_it_to_be_refined(refined):
    report = hoirefine.filter(config={"filter": {"jump_distance": 5, "reach": 5}})
    assert report.faults["intermimic/sub3_box_jump"].cause == "not refined"
    assert hoirefine.refine().computed == 1


def test_the_export_is_exactly_what_is_stored(refined, tmp_path):
    hoirefine.export("mujoco", tmp_path / "out")
    folder, trajectory = tmp_path / "out" / "sub1_box_000", hoirefine.load(FIRST).rollouts[0].trajectory
    assert (folder / "scene.xml").read_bytes() == trajectory.scene_xml.encode()
    arrays = dict(np.load(folder / "rollout.npz"))
    assert all(np.array_equal(arrays[name], getattr(trajectory, name)) for name in ("qpos", "qvel", "ctrl"))
    assert json.loads((folder / "clip.json").read_text())["assumed_masses"] == {"box": 0.48}


def test_failed_clips_are_exported_only_on_request_and_marked(refined, tmp_path):
    hoirefine.export("mujoco", tmp_path / "out", from_="refined@1", config=STRICT)
    cards = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("out/*/clip.json"))]
    assert [(card["kept"], bool(card["fault"])) for card in cards] == [(True, False), (False, True)]


def test_export_overwrites_nothing_that_it_did_not_write(refined, tmp_path):
    (tmp_path / "out" / "sub2_box_000").mkdir(parents=True)
    (tmp_path / "out" / "sub2_box_000" / "scene.xml").write_text("mine")
    with pytest.raises(ConfigError, match="did not export"):
        hoirefine.export("mujoco", tmp_path / "out")
    assert [path.read_text() for path in tmp_path.glob("out/*/*")] == ["mine"]


def test_a_damaged_rollout_is_not_exported_is_named_and_is_mended(refined, tmp_path):
    hoirefine.filter()
    path = hoirefine.show(FIRST).rollouts[0].file
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    report = hoirefine.export("mujoco", tmp_path / "out")
    assert (list(report.exported), report.faults[FIRST].cause) == ([SECOND], "damaged file")
    assert [(found.file, found.clips, found.command) for found in hoirefine.verify().damage] == [
        (path, [FIRST], "refine")
    ]
    assert hoirefine.refine().computed == 1
    assert hoirefine.verify().damage == []
    assert len(hoirefine.export("mujoco", tmp_path / "out").exported) == 2


def add(capture):
    workspace = Workspace(create=True)
    recording = Recording(capture.source, capture.name, lambda: capture, (), workspace.files.put(capture))
    add_recordings(Batch(workspace, 1, progress=False), [recording])


@pytest.mark.parametrize(
    ("config", "left"), [(None, ["intermimic_sub2_box_000", "sub1_box_000"]), (STRICT, ["sub1_box_000"])]
)
def test_no_export_stays_under_a_name_that_a_later_source_shares(refined, tmp_path, config, left):
    hoirefine.export("mujoco", tmp_path / "out")
    add(replace(hoirefine.load(SECOND).capture, source="other"))
    report = hoirefine.export("mujoco", tmp_path / "out", config=config)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == left
    assert report.removed == ([SECOND] if config else [])


def test_a_flipped_hand_stays_in_raw_and_is_turned_back_from_contacts_on(tmp_path, monkeypatch):
    monkeypatch.setenv("HOIREFINE_WORKSPACE", str(tmp_path))
    sound = handle_box("lift", LIFT)
    add(flipped_hand(sound, "L_Wrist", slice(50, 70)))
    hoirefine.contacts()
    raw, mended = (hoirefine.load("lift", from_=kind).capture for kind in ("raw", None))
    assert angle_between(raw.human.rotations, sound.human.rotations).max() > 3
    assert angle_between(mended.human.rotations, sound.human.rotations).max() < 0.1
    assert "50 to 69" in mended.notes[-1]


def test_only_refine_renews_the_zones_of_an_earlier_revision(refined, monkeypatch):
    infer, seen = contacts.infer_zones, []
    monkeypatch.setattr(
        contacts, "infer_zones", lambda capture, settings: seen.append(capture.name) or infer(capture, settings)
    )
    monkeypatch.setattr(contacts, "REVISION", contacts.REVISION + 1)
    assert hoirefine.filter().kept == [FIRST, SECOND] and not seen
    assert [hoirefine.refine(clips="sub1_*").kept for _ in range(2)] == 2 * [[FIRST]] and seen == ["sub1_box_000"]


def test_verdicts_from_before_a_rule_are_given_again(refined):
    hoirefine.filter()
    workspace, made = Workspace(), Workspace().artifact("filtered")
    older = {name: value for name, value in made.header.settings.items() if name != "stretch_seconds"}
    stale = msgspec.structs.replace(made.entries[FIRST], kept=(), fault=Fault("old", "", (0, 0), "fall"))
    workspace.publish("filtered", (made.entries | {FIRST: stale}).values(), [], older)
    assert FIRST in hoirefine.export("mujoco", refined / "out").exported


def test_show_gives_the_verdict_before_filter_has_run(refined):
    facts = hoirefine.show("sub1_box_000")
    assert facts.kept and facts.pending is None
    assert not list(refined.glob("artifacts/filtered@*"))
