import json

import pytest

import hoirefine
from hoirefine.errors import ConfigError, WorkspaceError
from hoirefine.stages.library import Shelf
from hoirefine.stages.selection import current
from hoirefine.store.decisions import read_decisions
from hoirefine.viewing.player import Player

REST, LIFT, TABLE, RAW = range(4)


def shelf(workspace, artifact=None):
    entries = workspace.artifact(artifact).entries if artifact else current(workspace)
    return Shelf(workspace, [entry for entry in entries.values() if entry.capture], artifact)


def test_a_rejection_outlasts_reruns_and_can_be_withdrawn(curated, tmp_path):
    plain = hoirefine.filter()
    hoirefine.export("mujoco", tmp_path / "out")
    assert shelf(curated).decide(REST, 0, False).label == "Rejected by hand"
    assert hoirefine.status().by_hand.rejected == ["test/a_rest"] and not hoirefine.show("a_rest").kept
    assert hoirefine.export("mujoco", tmp_path / "out").removed == ["test/a_rest"]
    for options in ({}, {"clips": "c_*"}, {"config": {"filter": {"torque": 900}}}, {"from_": "refined@1"}):
        entry = curated.artifact(hoirefine.filter(**options).artifact).entries["test/a_rest"]
        assert not entry.kept and entry.fault.cause == "rejected by hand"
        assert entry.decision == read_decisions(curated)["test/a_rest"]
    assert shelf(curated).decide(REST, 0, None).label == "Kept"
    hoirefine.filter(clips="c_*")
    assert curated.artifact("filtered").entries == curated.artifact(plain.artifact).entries


def test_a_failed_clip_that_is_kept_stays_failed_and_is_never_trained_on(curated, command, tmp_path):
    fault = hoirefine.filter().faults["test/b_lift"]
    assert shelf(curated).decide(LIFT, 0, True).label.startswith("Failed, kept by hand")
    summary = hoirefine.filter()
    assert summary.by_hand.kept == ["test/b_lift"] and summary.faults["test/b_lift"] == fault
    assert hoirefine.filter().artifact == summary.artifact
    assert [clip.capture.name for clip in hoirefine.load_kept()] == ["a_rest", "c_table"]
    hoirefine.export("mujoco", tmp_path / "out")
    card = json.loads((tmp_path / "out" / "b_lift" / "clip.json").read_text())
    assert not card["kept"] and card["fault"]["cause"] == fault.cause and card["decision"]["keep"]
    assert "never trained on" in command("status").stdout


def test_a_kept_clip_survives_stricter_thresholds_marked_as_failed(curated):
    shelf(curated).decide(REST, 0, True)
    assert hoirefine.filter().by_hand.kept == []
    strict = hoirefine.filter(config={"filter": {"min_frames": 1000}})
    assert strict.kept == [] and strict.by_hand.kept == ["test/a_rest"]


def test_a_decision_lapses_with_a_message_when_the_rollout_changes(curated, repair_again, capsys):
    shelf(curated).decide(REST, 0, False)
    hoirefine.filter()
    repair_again()
    capsys.readouterr()
    summary = hoirefine.filter()
    assert "test/a_rest" in summary.kept and summary.by_hand.lapsed == ["test/a_rest"]
    assert "lapsed" in capsys.readouterr().err and "lapsed" in shelf(curated).open(REST, 0).outcome.message
    assert hoirefine.show("a_rest").lapsed and hoirefine.show("a_rest", from_="filtered@1").decision
    with pytest.raises(ConfigError, match="Another rollout"):
        shelf(curated, "refined@1").decide(REST, 0, True)


def test_two_viewers_keep_each_others_decisions(curated):
    one, other = shelf(curated), shelf(curated)
    one.decide(REST, 0, False)
    other.decide(TABLE, 0, False)
    assert hoirefine.filter().by_hand.rejected == ["test/a_rest", "test/c_table"]
    with pytest.raises(ConfigError, match="has a rollout"):
        one.decide(RAW, 0, True)


def test_damaged_decisions_stop_the_filter_rather_than_being_forgotten(curated):
    (curated.path / "decisions.json").write_text('{"test/a_rest": {"keep": "no"')
    with pytest.raises(WorkspaceError, match=r"decisions\.json is damaged"):
        hoirefine.filter()


def test_the_viewer_passes_over_a_damaged_clip(curated):
    hoirefine.filter()
    curated.files.path(current(curated)["test/b_lift"].attempts[0].rollout).write_bytes(b"")
    player = Player(shelf(curated), REST)
    player.go(1)
    assert player.showing.capture.name == "c_table" and "checksum" in player.notice
