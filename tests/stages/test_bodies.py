"""A workspace that is refined for the human and for the G1."""

import json
import shutil

import mujoco
import numpy as np
import pytest

import hoirefine
from hoirefine.errors import ConfigError
from hoirefine.stages.library import Shelf
from hoirefine.stages.selection import current
from hoirefine.store.workspace import Workspace

FIRST, SECOND = "intermimic/sub1_box_000", "intermimic/sub2_box_000"


@pytest.fixture(scope="module")
def both_once(refined_once, g1_file, tmp_path_factory):
    """The robot's file is gone after the first `refine`."""
    folder = tmp_path_factory.mktemp("both")
    workspace, file = shutil.copytree(refined_once, folder / "w"), shutil.copy(g1_file, folder)
    hoirefine.refine(workspace=workspace, body="g1", body_file=file, clips="sub1_*", jobs=1)
    (folder / g1_file.name).unlink()
    return workspace


@pytest.fixture
def both(both_once, tmp_path, monkeypatch):
    monkeypatch.setenv("HOIREFINE_WORKSPACE", str(tmp_path / "w"))
    return Workspace(shutil.copytree(both_once, tmp_path / "w"))


def bodies(**options):
    return [rollout.trajectory.body for rollout in hoirefine.load(FIRST, **options).rollouts]


def test_later_commands_follow_the_latest_body_and_no_attempt_is_lost(both, command):
    report = hoirefine.filter()
    assert (report.body, report.kept, bodies(), bodies(from_="refined@1")) == ("g1", [FIRST], ["g1"], ["human"])
    assert SECOND in report.pending and "Waiting for `hoirefine refine --body g1`" in command("status").stdout
    back = hoirefine.refine()
    assert (back.body, back.computed, back.kept, bodies()) == ("human", 0, [FIRST, SECOND], ["human"])
    again = hoirefine.refine(body="G1", clips="sub1_*")
    assert (again.body, again.computed, hoirefine.show(FIRST).body, bodies()) == ("g1", 0, "g1", ["g1"])


def test_a_decision_is_about_one_body(both):
    Shelf(both, [current(both)[FIRST]], None).decide(0, 0, False)
    assert hoirefine.filter().by_hand.rejected == [FIRST]
    human = hoirefine.filter(from_="refined@1")
    assert (human.kept, human.by_hand.lapsed, hoirefine.status().by_hand.rejected) == ([FIRST, SECOND], [], [FIRST])


def test_the_export_has_each_joints_angles_targets_and_limits_by_name(both, g1_file, tmp_path):
    hoirefine.export("mujoco", out := tmp_path / "out")
    arrays, source = np.load(out / "sub1_box_000" / "rollout.npz"), mujoco.MjSpec.from_file(str(g1_file))
    knee, scene = "left_knee_joint", mujoco.MjModel.from_xml_path(str(out / "sub1_box_000" / "scene.xml"))
    column = arrays["actuator_names"].tolist().index(knee)
    assert arrays["angles"].shape == (12, 29) and arrays["ctrl"].shape == (11, 29)
    assert (arrays["angles"][:, column] == arrays["qpos"][:, scene.joint(knee).qposadr[0]]).all()
    assert arrays["angle_limits"][column] == pytest.approx(source.joint(knee).range, abs=1e-4)
    assert json.loads((out / "sub1_box_000" / "clip.json").read_text())["body"] == "g1"
    with pytest.raises(ConfigError, match="holds clips of the body g1"):
        hoirefine.export("mujoco", out, from_="refined@1")


@pytest.mark.parametrize("format", ["intermimic", "smplx"])
def test_a_humans_format_refuses_a_robot(both, format, tmp_path):
    with pytest.raises(ConfigError, match="played by the g1"):
        hoirefine.export(format, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "words"), [({"body": "g1"}, "needs its MJCF"), ({"body_file": "g1.xml"}, "Say which robot")]
)
def test_a_robot_needs_both_its_name_and_its_file_at_first(refined, options, words):
    with pytest.raises(ConfigError, match=words):
        hoirefine.refine(**options)
