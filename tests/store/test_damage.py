"""The small files, with each of their bytes flipped in turn."""

import errno
import json
import shutil
from pathlib import Path

import pytest

import hoirefine
from hoirefine.errors import ClipError, WorkspaceError
from hoirefine.motion.body import BodyText
from hoirefine.stages.ledger import Ledger, Spent
from hoirefine.store.checkpoints import Checkpoints
from hoirefine.store.decisions import decide, read_decisions
from hoirefine.store.manifest import Entry
from hoirefine.store.unfinished import Unfinished
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits

A, B = Entry("test", "a"), Entry("test", "b")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("HOIREFINE_WORKSPACE", str(tmp_path / "w"))
    monkeypatch.setattr("os.fsync", lambda _: None)
    workspace = Workspace(create=True)
    workspace.publish("raw", [A, B], settings={"limit": 0.05})
    return workspace


def flip(path, at=-3, bit=1):
    content = bytearray(path.read_bytes())
    content[at] ^= bit
    path.write_bytes(content)
    return path


def flips(path, bit=1):
    """Each must be mended before the next."""
    sound = path.read_bytes()
    for at in range(len(sound)):
        yield flip(path, at, bit)
        assert path.read_bytes() == sound


def named():
    return [damage.file for damage in hoirefine.verify().damage]


def test_a_manifest_is_restored_by_whoever_reads_it(workspace, caplog):
    sound = workspace.artifact("raw")
    for _ in flips(workspace.manifest_path("raw@1")):
        assert workspace.header("raw@1") == sound.header and workspace.artifact("raw") == sound
    workspace.manifest_path("raw@1").unlink()
    assert workspace.publish("raw", [A]).name == "raw@2" and workspace.artifact("raw@1") == sound
    assert "raw@1.jsonl was damaged. It has been restored" in caplog.text


@pytest.mark.parametrize(
    "name", ["artifacts/raw@1.jsonl", "spare/raw@1.jsonl", "decisions.json", "spare/decisions.json"]
)
def test_verify_names_and_mends_a_file_or_its_copy(workspace, name):
    decide(workspace, A.id, "rollout", False)
    sound = (workspace.path / name).read_bytes()
    for at in (0, len(sound) // 2, -3):
        assert [flip(workspace.path / name, at)] == named()
        assert (workspace.path / name).read_bytes() == sound and not named()


def test_a_manifest_without_a_copy_is_named_until_it_is_remade_under_a_new_number(workspace):
    for reach in (1, 2):
        workspace.publish("contacts", [A], settings={"reach": reach})
    shutil.rmtree(workspace.spares.folder)
    path = workspace.manifest_path("contacts@2")
    path.write_bytes(path.read_bytes().replace(b'"reach":2', b'"reach":3'))
    with pytest.raises(WorkspaceError, match="no sound copy"):
        workspace.header("contacts@2")
    hoirefine.prune(delete=True)
    assert [(damage.file, damage.command) for damage in hoirefine.verify().damage] == [(path, "contacts")]
    assert workspace.publish("contacts", [A], settings={"reach": 1}).name == "contacts@3" and not named()


@pytest.mark.parametrize("bit", [1, 2])
def test_a_damaged_marker_is_not_taken_for_a_newer_one(workspace, bit):
    for path in flips(workspace.path / "workspace.json", bit):
        assert list(Workspace().spares.restored) == [path]
    assert [flip(path)] == named()


def test_another_programs_workspace_file_is_left_alone(tmp_path):
    (tmp_path / "workspace.json").write_text('{"folders": []}')
    with pytest.raises(WorkspaceError, match="not hoirefine's"):
        Workspace(tmp_path, create=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"folders": []}']


def test_no_decision_is_lost_or_changed_by_damage_and_an_edit_holds(workspace):
    made = decide(workspace, A.id, "rollout", False)
    for _ in flips(path := workspace.path / "decisions.json"):
        assert read_decisions(workspace) == made
    path.unlink()
    assert read_decisions(workspace) == made
    path.write_text(json.dumps(json.loads(path.read_text().replace("false", "true"))), "utf-8-sig")
    assert read_decisions(workspace)[A.id].keep and not named()
    path.write_bytes(b"")
    assert read_decisions(workspace)[A.id].keep


def test_decisions_without_a_copy_are_named_and_never_replaced(workspace):
    (path := workspace.path / "decisions.json").write_text('{"test/a": {"kee')
    for _ in range(2):
        (damage,) = hoirefine.verify().damage
        assert damage.file == path and "No command can remake" in damage.problem
    with pytest.raises(WorkspaceError, match="damaged"):
        hoirefine.prune(delete=True)
    assert path.read_text() == '{"test/a": {"kee'


def test_records_pieces_and_checkpoints_are_named_and_passed_over(workspace):
    workspace.index.put("key", A)
    pieces = Unfinished(workspace.path / "unfinished" / "key", workspace.files, Limits)
    pieces["0-0"], run = Limits(), Checkpoints(workspace.path / "runs" / "student-key")
    for state in (b"first", b"second", b"third"):
        run.write(state)
    paths = [flip(path) for path in (*workspace.index.paths(), pieces.folder / "0-0", run.newest())]
    assert pieces.get("0-0") is None and named() == paths and not named()
    assert run.newest().read_bytes() == b"second"
    flip(run.newest())
    assert run.newest() is None


def test_the_time_spent_outlasts_a_damaged_record(workspace):
    Ledger(workspace.index, ["teacher"], 100).note()
    for path in list(workspace.index.paths()):
        workspace.index.put(path.name, Spent(30))
    flip(path)
    assert Ledger(workspace.index, ["teacher"], 100).left == pytest.approx(70, abs=5)
    assert Ledger(workspace.index, ["teacher"], 100, anew=True).left == pytest.approx(100, abs=5)


def test_a_bad_sector_is_damage_like_any_other(workspace, monkeypatch):
    def read(path, read_bytes=Path.read_bytes):
        if path.suffix == ".h5" and path.exists():
            raise OSError(errno.EIO, "Input/output error")
        return read_bytes(path)

    name = workspace.files.put(Limits())
    monkeypatch.setattr(Path, "read_bytes", read)
    assert named() == [workspace.files.path(name)] and not workspace.files.has(name)
    with pytest.raises(ClipError, match="missing"):
        workspace.files.get(name, BodyText)


def test_a_workspace_that_was_moved_is_not_made_again_in_part(workspace, tmp_path):
    name, run = workspace.files.put(Limits()), Checkpoints(workspace.path / "runs" / "student-key")
    workspace.path.rename(tmp_path / "moved")
    for use in (
        lambda: workspace.files.read(name),
        lambda: workspace.files.put(Limits()),
        lambda: workspace.index.put("key", A),
        lambda: workspace.publish("raw", [A]),
        lambda: run.write(b"state"),
        lambda: decide(workspace, A.id, "rollout", True),
    ):
        with pytest.raises(WorkspaceError, match="was moved"):
            use()
    assert not workspace.path.exists()
