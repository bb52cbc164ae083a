"""From generated BEHAVE files to teachers, a student and its exports, on a tiny budget."""

import json
import re
import shutil
import time
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime
import pytest
from msgspec.structs import replace
from published import layouts
from published.models import Models, save_chumpy
from published.scene import standing_scene

import hoirefine
from hoirefine.errors import ConfigError, WorkspaceError
from hoirefine.learning.config import StudentConfig
from hoirefine.learning.records import read_card
from hoirefine.stages.batch import Batch
from hoirefine.stages.curriculum import curriculum
from hoirefine.store.manifest import NETWORK
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits

CLIPS = [f"Date01_Sub0{subject}_box" for subject in (1, 2)]
TINY = """
[teachers]
widths = [16]
samples = 100
ppo = { envs = 4, horizon = 4 }
[student]
widths = [16]
samples = 160
ppo = { envs = 4, horizon = 4 }
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory, command):
    home, scene = tmp_path_factory.mktemp("learning"), standing_scene(12)
    models = Models([scene])
    save_chumpy(home / "models" / "SMPLH_male.pkl", models.arrays("smplh", 10, 10))
    for name in CLIPS:
        layouts.behave(home / "behave", name, scene, models.betas(scene, 10))
    (home / "tiny.toml").write_text(TINY)
    command("ingest", "behave", "behave", "--body-models", "models", cwd=home)
    shutil.copytree(home / "hoirefine-data", home / "raw")
    assert (
        "2 subjects, who get 2 teachers"
        in command("refine", "--teachers", 17, "--config", "tiny.toml", cwd=home).stderr
    )
    command("distill", "--config", "tiny.toml", "--test-subject", "Sub02", cwd=home)
    return home


@pytest.fixture
def here(home, tmp_path, monkeypatch):
    monkeypatch.delenv("HOIREFINE_WORKSPACE", raising=False)
    monkeypatch.chdir(shutil.copytree(home, tmp_path / "home"))


def test_artifacts_name_what_was_trained_on_and_a_second_run_changes_nothing(here):
    workspace = Workspace()
    for name, entry in workspace.artifact("teachers", ["teachers"]).entries.items():
        plan = next(each for each in workspace.artifact("refined").entries[name].attempts if each.maker == "plan")
        assert entry.lesson.plan == plan.rollout and entry.lesson.weights.endswith(".safetensors")
    card = hoirefine.load_student().card
    assert (card.clips, card.held_out) == ([f"behave/{CLIPS[0]}"], [f"behave/{CLIPS[1]}"])
    names = workspace.names()
    assert len(hoirefine.refine(teachers=17, config="tiny.toml").teachers) == 2
    hoirefine.distill(config="tiny.toml", test_subjects="Sub02")
    assert workspace.names() == names and not hoirefine.verify().damage
    assert b'"behave/Sub01",[{"samples":0' in hoirefine.report("report.html").page.read_bytes()


def test_teachers_are_evaluated_beside_open_loop_and_their_export_replays(here, command):
    assert "open loop" in command("evaluate", "teachers", "--clips", CLIPS[0], "--export", "out").stdout
    (section,) = hoirefine.evaluate("teachers", clips=CLIPS[0]).sections
    assert (section.overall.score.success, section.overall.score.frames, section.overall.passing) == (1, 12, 1)
    model, rollout = mujoco.MjModel.from_xml_path(f"out/{CLIPS[0]}/scene.xml"), np.load(f"out/{CLIPS[0]}/rollout.npz")
    data = mujoco.MjData(model)
    data.qpos, data.qvel = rollout["qpos"][0], rollout["qvel"][0]
    for data.ctrl in rollout["ctrl"]:
        mujoco.mj_step(model, data, 2)
    assert (data.qpos == rollout["qpos"][-1]).all()


def test_the_student_plays_another_workspace_and_spares_the_planner(here):
    sections = hoirefine.evaluate(
        "student", workspace="raw", checkpoint="hoirefine-data", mass_scale=10, export="out"
    ).sections
    assert {section.name: list(section.clips) for section in sections} == {
        "training subjects, unrefined": [f"behave/{CLIPS[0]}"],
        "test subjects, unrefined": [f"behave/{CLIPS[1]}"],
    }
    mass = hoirefine.load(CLIPS[1]).capture.objects[0].mass
    heavy = mujoco.MjModel.from_xml_path(f"out/test-subjects-unrefined/{CLIPS[1]}/scene.xml")
    assert heavy.body("object").mass == pytest.approx(10 * mass, rel=1e-4)
    refined = hoirefine.refine(workspace="raw", student="hoirefine-data")
    assert (refined.makers, refined.computed) == ({"student": 2}, 0)


def test_the_pages_loops_run_and_onnx_agrees_with_torch(here, command):
    command("export", "policy", "policy")
    page = (Path(__file__).parents[2] / "docs" / "student.md").read_text().replace("sub8_largebox_000", CLIPS[0])
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), loop := {})
    pilot, data, session = loop["pilot"], loop["data"], onnxruntime.InferenceSession("policy/student.onnx")
    observation, base = (np.repeat(rows, 3, 0) for rows in pilot.observe(data, 4))
    targets = session.run(None, {"observation": observation, "base": base})[0]
    assert targets[2] == pytest.approx(pilot.control(data, 4), abs=1e-5) and np.abs(targets - base).max() > 1e-4
    facts = json.loads(session.get_modelmeta().custom_metadata_map["hoirefine"])
    assert facts == json.loads(Path("policy/student.json").read_text())
    assert facts["actuators"] == [pilot.model.actuator(index).name for index in range(pilot.model.nu)]
    assert sum(part["size"] for part in facts["observation"]) == observation.shape[1]
    assert str(Path(hoirefine.__file__).parent).encode() not in Path("policy/student.onnx").read_bytes()


def test_mistakes_name_their_cure(here):
    with pytest.raises(WorkspaceError, match="refine --teachers N"):
        hoirefine.distill(workspace="raw")
    with pytest.raises(WorkspaceError, match="hoirefine distill"):
        hoirefine.evaluate("student", workspace="raw")
    with pytest.raises(ConfigError, match="Add --teachers"):
        hoirefine.refine(minutes=5)
    with pytest.raises(ConfigError, match="cannot be read"):
        hoirefine.load_student("tiny.toml")
    with pytest.raises(ConfigError, match="is a teacher"):
        workspace = Workspace()
        lesson = workspace.artifact("teachers", ["teachers"]).entries[f"behave/{CLIPS[0]}"].lesson
        hoirefine.load_student(workspace.files.path(lesson.weights))


def test_a_teacher_that_saw_a_test_clip_is_not_used(here):
    hoirefine.refine(teachers=1, config="tiny.toml")
    with pytest.raises(WorkspaceError, match="its teacher saw a test clip"):
        hoirefine.distill(config="tiny.toml", test_subjects="Sub02")


def test_a_rollout_by_a_network_that_saw_a_test_clip_is_not_used(here):
    batch = Batch(workspace := Workspace(), 1, progress=False)
    entry, student = workspace.artifact("filtered").entries[f"behave/{CLIPS[1]}"], hoirefine.load_student().weights.name
    entry = replace(entry, attempts=(replace(entry.attempts[0], settings={NETWORK: student}),))
    alone = StudentConfig(teachers=False)
    assert curriculum(batch, [entry], set(), alone, Limits()).entries == [entry]
    assert curriculum(batch, [entry], {f"behave/{CLIPS[0]}"}, alone, Limits()).unused == {entry.id: "not kept"}


def test_a_larger_budget_continues_even_without_the_checkpoint(here):
    before = hoirefine.refine(teachers=17, config="tiny.toml", clips=CLIPS[0]).teachers[0]
    shutil.rmtree("hoirefine-data/runs")
    Path("more.toml").write_text(TINY.replace("samples = 100", "samples = 120"))
    hoirefine.refine(teachers=17, config="more.toml", clips=CLIPS[0])
    lesson = (workspace := Workspace()).artifact("teachers", ["teachers"]).entries[f"behave/{CLIPS[0]}"].lesson
    checks = read_card(workspace.files.path(lesson.weights)).progress.checks
    assert [check.samples for check in checks] == [0, before.samples, 128]


def test_a_killed_run_resumes_and_needs_no_plan(here, command):
    Path("long.toml").write_text(TINY.replace("samples = 100", "samples = 1_000_000"))
    arguments = "refine", "-w", "raw", "--teachers", 1, "--preset", "paper", "--clips", CLIPS[0], "--config"
    process = command.start(*arguments, "long.toml")
    while not (found := list(Path("raw/runs").glob("*/checkpoint*.safetensors"))):
        assert process.poll() is None
        time.sleep(0.1)
    process.kill()
    process.communicate()
    report = json.loads(command(*arguments, "tiny.toml", "--json").stdout)
    assert (report["makers"], report["computed"]) == ({"teacher": 1}, 0)
    assert {path.parent for path in Path("raw/runs").glob("*/checkpoint*.safetensors")} == {found[0].parent}
    assert len(hoirefine.load(CLIPS[0], "raw").rollouts[0].actuator_names) == 147
    for layout in ("intermimic", "smplx"):
        assert hoirefine.export(layout, layout, workspace="raw").done == 1
