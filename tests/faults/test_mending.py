"""Damage to each kind of file of a refined workspace, and an export that is stopped at each of its writes."""

import json
import random
import shutil
from itertools import count
from pathlib import Path

import pytest

import hoirefine
from hoirefine.store.workspace import Workspace

FIRST, SECOND = "intermimic/sub1_box_000", "intermimic/sub2_box_000"


def flip(path):
    content = bytearray(path.read_bytes())
    content[random.Random(path.name).randrange(len(content))] ^= 4
    path.write_bytes(content)
    return path


def tree(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("file", "maker"),
    [
        (lambda entry: entry.capture, "ingest"),
        (lambda entry: entry.meshes[0], "ingest"),
        (lambda entry: entry.zones, "contacts"),
        (lambda entry: entry.attempts[0].reference, "refine"),
    ],
    ids=["capture", "mesh", "zones", "reference"],
)
def test_the_command_that_verify_names_gives_the_same_files_back(refined, refined_once, file, maker):
    workspace, sound = Workspace(), tree(refined / "files")
    path = flip(workspace.files.path(file(workspace.artifact("refined").entries[FIRST])))
    (damage,) = hoirefine.verify().damage
    assert (damage.file, damage.command) == (path, maker) and FIRST in damage.clips
    getattr(hoirefine, maker)(*(("intermimic", refined_once.parent / "raw") if maker == "ingest" else ()))
    assert not hoirefine.verify().damage and hoirefine.refine().computed == 0
    hoirefine.prune(delete=True)
    assert tree(refined / "files") == sound


def test_a_clip_that_met_damage_is_not_exported_and_recovers(refined, refined_once, tmp_path):
    workspace = Workspace()
    flip(workspace.files.path(workspace.artifact("raw").entries[FIRST].capture))
    assert list(hoirefine.export("smplx", tmp_path / "out").exported) == [SECOND]
    assert hoirefine.refine(seed=1, clips=FIRST).faults[FIRST].cause == "damaged file"
    assert "Only its source files" in hoirefine.verify().damage[0].problem
    hoirefine.ingest("intermimic", refined_once.parent / "raw")
    assert list(hoirefine.export("smplx", tmp_path / "out").exported) == [FIRST, SECOND]


def test_a_lost_file_of_an_outdated_result_is_told_apart(refined, tensors):
    rollout = hoirefine.show(FIRST).rollouts[0].file
    tensors.add("sub1_box_000", tensors.rows(9))
    hoirefine.ingest("intermimic", tensors.raw)
    assert [flip(rollout)] == [damage.file for damage in hoirefine.verify().damage]
    assert ((report := hoirefine.verify()).damage, report.incomplete) == ([], {"refined@1": 1})


@pytest.mark.parametrize("spot", [b"created", b"sub1_box_000", b"sha256", None])
def test_the_list_of_clips_outlasts_damage_without_a_copy_or_the_sources(refined, spot):
    workspace = Workspace()
    sound, path = workspace.artifact("raw").entries, workspace.manifest_path("raw@1")
    shutil.rmtree(workspace.spares.folder)
    spot = spot or sound[FIRST].capture.encode()
    path.write_bytes(path.read_bytes().replace(spot, spot[:3] + b"#" + spot[4:]))
    assert hoirefine.refine().computed == 0 and not hoirefine.verify().damage
    assert workspace.artifact("raw@2").entries[FIRST] == sound[FIRST]
    assert hoirefine.filter().kept == [FIRST, SECOND]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("format", ["intermimic", "smplx"])
def test_a_stopped_export_lists_no_other_motion_and_leaves_no_rejected_clip(refined, tmp_path, monkeypatch, format):
    def rows():
        return json.loads((out / "index.json").read_text())["clips"]

    def replace(path, target, real=Path.replace):
        if out in target.parents and next(writes) == fatal:
            shutil.copy(path, path.with_name(f".{'0' * 32}.partial"))  # a kill would leave it
            raise Killed
        return real(path, target)

    hoirefine.export(format, captured := tmp_path / "captured", from_="raw", clips=FIRST)
    hoirefine.export(format, repaired := shutil.copytree(captured, tmp_path / "repaired"), clips=FIRST)
    nothing_passes = hoirefine.filter(config={"filter": {"body_distance": 1e-9}}).artifact
    monkeypatch.setattr(Path, "replace", replace)
    for fatal in count():
        writes, out = count(), shutil.copytree(captured, tmp_path / str(fatal))
        try:
            hoirefine.export(format, out, from_="filtered@1", clips=FIRST)
            break
        except Killed:
            for name, row in rows().items():
                if any(out.glob(f"motions/{name}.pt")) or any(out.glob(f"*/{name}/human.npz")):
                    whole = tree(captured if row["motion"] == "captured" else repaired)
                    assert all(tree(out)[path] == content for path, content in whole.items() if name in str(path))
        hoirefine.export(format, out, from_=nothing_passes, clips=FIRST)
        assert not [*out.rglob("*.pt"), *out.rglob("human.npz"), *out.rglob("*.partial"), *rows()]
    assert fatal > 4 and tree(out) == tree(repaired)
