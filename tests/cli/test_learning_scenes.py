"""One subject with a mop and a recording that is kept in part, from `refine` to a student."""

import json
from dataclasses import replace

import pytest

import hoirefine
from hoirefine.stages import guiding
from hoirefine.stages.batch import Batch
from hoirefine.stages.demo import add_captures
from hoirefine.stages.holding_out import held_out
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.faults import teleported_object
from hoirefine.synthetic.recording import long_recording
from hoirefine.synthetic.scenes import scene
from hoirefine.tracking.limits import Limits

TINY = {"widths": [16], "samples": 100, "ppo": {"envs": 4, "horizon": 4}}
CONFIG = {"teachers": TINY | {"feedback": False}, "student": TINY | {"network": "mlp", "refined": 1}}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("mixed") / "w", create=True)
    captures = (
        scene("mop"),
        teleported_object(long_recording(4, name="long"), slice(90, 105)),
    )
    add_captures(Batch(workspace, 1, progress=False), [replace(each, subject="anna") for each in captures])
    hoirefine.refine(workspace=workspace.path, effort="fast", teachers=1, config=CONFIG, jobs=1)
    return workspace


def test_one_teacher_and_one_student_take_two_objects_and_a_stretch_of_one(mixed):
    taught = [entry for entry in mixed.artifact("teachers", ["teachers"]).entries.values() if entry.lesson]
    (stretch,) = (entry for entry in taught if entry.parent)
    assert {entry.name for entry in taught} == {"mop_0", stretch.name}
    assert len({entry.lesson.weights for entry in taught}) == 1
    made = hoirefine.distill(workspace=mixed.path, config=CONFIG, jobs=1)
    assert sorted(made.trained_on) == sorted(entry.id for entry in taught)
    student = hoirefine.load_student(workspace=mixed.path)
    assert student.card.progress.turns > 1 and stretch.parent in student.card.clips
    pilots = [student.follow(name) for name in ("mop_0", stretch.name)]
    assert pilots[0].model.neq > 0 and pilots[1].frames == stretch.frames
    assert [pilot.control(pilot.start(), 0).shape for pilot in pilots] == [(73,)] * 2
    assert not hoirefine.verify(workspace=mixed.path).damage


def test_a_clip_too_long_to_prepare_is_refused_at_once(mixed, monkeypatch):
    monkeypatch.setattr(guiding, "LONGEST_PREPARED", 10)
    batch, mop = Batch(mixed, 1, progress=False), mixed.artifact("refined").entries["demo/mop_0"]
    prepared, plan = (
        guiding.guide_clips(batch, [mop], guiding.Recipe(source, "reduced", Limits()))
        for source in ("prepared", "plan")
    )
    assert prepared[mop.id].cause == "too long" and plan[mop.id].guide


def test_a_stretch_is_evaluated_and_held_out_with_its_recording(mixed, tmp_path):
    (section,) = hoirefine.evaluate("teachers", workspace=mixed.path, clips="long", export=tmp_path, jobs=1).sections
    ((stretch, result),) = section.clips.items()
    card = json.loads((tmp_path / stretch.partition("/")[2] / "clip.json").read_text())
    assert (section.name, card["parent"]) == ("teachers, stretches", "demo/long")
    assert result.score.frames > 10
    (tmp_path / "test.txt").write_text(stretch)
    hoirefine.filter(workspace=mixed.path, jobs=1)
    clips = list(mixed.artifact("filtered").entries.values())
    assert held_out(clips, tmp_path / "test.txt", ()) == {stretch.partition("_frames")[0]}
