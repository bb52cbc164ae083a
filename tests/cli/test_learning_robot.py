"""From a generated clip to a G1 student in a plain loop, on a tiny budget and with every randomisation."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import hoirefine
from hoirefine.errors import ConfigError, WorkspaceError
from hoirefine.store.workspace import Workspace

CLIP = "sub1_box_000"
RANGES = {name: [0.8, 1.2] for name in ("link_mass", "object_mass", "friction", "gains")} | {"delay": [0, 0.02]}
TINY = {"widths": [16], "samples": 100, "ppo": {"envs": 4, "horizon": 4}, "randomise": RANGES}
OPTIONS = {"config": {"teachers": TINY, "student": TINY | {"network": "mlp"}}, "jobs": 1}


@pytest.fixture(scope="module")
def home(tmp_path_factory, refined_once, g1_file):
    home = tmp_path_factory.mktemp("robot")
    hoirefine.ingest("intermimic", refined_once.with_name("raw"), clips=CLIP, workspace=home / "hoirefine-data")
    workspace = shutil.copytree(home / "hoirefine-data", home / "g1")
    hoirefine.refine(workspace=workspace, body="g1", body_file=g1_file, effort="fast", teachers=1, **OPTIONS)
    hoirefine.distill(workspace=workspace, **OPTIONS)
    return home


@pytest.fixture
def here(home, tmp_path, monkeypatch):
    """The default workspace has only the capture."""
    monkeypatch.delenv("HOIREFINE_WORKSPACE", raising=False)
    monkeypatch.chdir(shutil.copytree(home, tmp_path / "home"))


def test_the_pages_onnx_loop_keeps_a_g1_standing_without_its_workspace(here):
    hoirefine.export_policy("policy", workspace="g1")
    shutil.rmtree("g1")
    page = (Path(__file__).parents[2] / "docs" / "student.md").read_text().replace("sub8_largebox_000", CLIP)
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code.replace("load_student()", "load_student('policy/student.safetensors')"), loop := {})
    pilot, data, facts = loop["pilot"], loop["data"], json.loads(Path("policy/student.json").read_text())
    assert data.time == pytest.approx(11 / 30) and data.qpos[2] == pytest.approx(pilot.start().qpos[2], abs=0.03)
    observation, base = pilot.observe(data, 4)
    (targets,) = loop["session"].run(None, {"observation": observation, "base": base})
    assert targets[0] == pytest.approx(pilot.control(data, 4), abs=1e-5) and np.abs(targets - base).max() > 1e-4
    assert facts["joints"] == pilot.actuators == [pilot.model.joint(1 + index).name for index in range(29)]
    assert facts["ranges"] == pilot.model.jnt_range[1:30].tolist() and facts["layout_of_actuators"] is None
    assert (facts["body"], facts["randomised"], min(facts["max_torque"])) == ("g1", RANGES, 5)


def test_only_evaluation_that_asks_for_it_is_randomised(here):
    true, drawn = (hoirefine.evaluate("teachers", workspace="g1", randomise=each, **OPTIONS) for each in (False, True))
    assert (true.body, true.randomised, drawn.randomised.delay) == ("g1", None, (0, 0.02))
    assert (true.sections[0].overall.passing, drawn.sections[0].overall.passing) == (1, None)
    assert true.sections[0].overall.baselines["open loop"] != drawn.sections[0].overall.baselines["open loop"]
    with pytest.raises(ConfigError, match="true scene"):
        hoirefine.evaluate("teachers", workspace="g1", randomise=True, export="out", **OPTIONS)
    with pytest.raises(ConfigError, match=r"\[student.randomise\]"):
        hoirefine.evaluate("student", workspace="g1", randomise=True)


def test_a_network_is_refused_for_another_body(here, refined_once):
    shutil.copytree(refined_once, "human")
    for call in (
        lambda: hoirefine.evaluate("student", workspace="human", checkpoint="g1"),
        lambda: hoirefine.load_student("g1").follow(CLIP, "human"),
        lambda: hoirefine.refine(student="g1"),
    ):
        with pytest.raises(ConfigError, match="drives the body g1, and the clips are for the body human"):
            call()
    with pytest.raises(WorkspaceError, match="no teachers for the human"):
        hoirefine.distill(workspace="g1", body="human")
    with pytest.raises(ConfigError, match="Only the human has full hands"):
        hoirefine.refine(workspace="g1", body="g1", teachers=1, hands="full")


def test_a_robot_is_distilled_by_name_after_the_human_was_refined(here):
    weights = hoirefine.load_student("g1").weights
    hoirefine.refine(workspace="g1", effort="fast", jobs=1)
    assert hoirefine.distill(workspace="g1", body="g1", **OPTIONS).weights == weights
    assert [Workspace("g1").artifact(kind, [kind]).header.body for kind in ("student", "filtered")] == ["g1", "human"]
