import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace
from safetensors.numpy import save

import hoirefine
from hoirefine import jobs
from hoirefine.errors import ConfigError, WorkspaceError
from hoirefine.learning.config import StudentConfig
from hoirefine.learning.records import Progress
from hoirefine.stages import refine
from hoirefine.stages.batch import Batch
from hoirefine.stages.curriculum import curriculum
from hoirefine.stages.training import Trained
from hoirefine.store.checkpoints import Checkpoints
from hoirefine.store.decisions import decide
from hoirefine.store.index import result_key
from hoirefine.store.manifest import NETWORK, Lesson
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits

FIRST, SECOND = "intermimic/sub1_box_000", "intermimic/sub2_box_000"


def tree(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def renewed(refined, tensors):
    """The first clip has new content, which is refined, so all of number 1 is old."""
    hoirefine.filter()
    tensors.add("sub1_box_000", tensors.rows(8))
    hoirefine.ingest("intermimic", tensors.raw)
    hoirefine.refine()
    hoirefine.filter()
    return Workspace()


def test_old_artifacts_go_only_when_asked_and_the_rest_is_unharmed(renewed, tmp_path, command):
    old, mine = renewed.artifact("refined@1").entries[FIRST], renewed.path / "notes.damaged"
    leftovers = [renewed.files.folder / "ab" / name for name in (f".{'0' * 32}.partial", "ab12.damaged")]
    leftovers[0].parent.mkdir(exist_ok=True)
    for path in (mine, *leftovers):
        path.write_text("x")
    hoirefine.export("mujoco", tmp_path / "before")
    before, plan = tree(renewed.path), hoirefine.prune()
    assert "Add --delete" in command("prune").stdout and tree(renewed.path) == before
    assert plan.artifacts == ["raw@1", "contacts@1", "refined@1", "filtered@1"] and not plan.deleted

    assert hoirefine.prune(delete=True) == replace(plan, deleted=True)
    assert sum(map(len, before.values())) - sum(map(len, tree(renewed.path).values())) == plan.bytes
    assert mine.exists() and not any(path.exists() for path in leftovers)
    assert not renewed.files.has(old.capture) and not renewed.files.has(old.attempts[0].rollout)
    assert ((report := hoirefine.verify()).damage, report.incomplete) == ([], {})
    assert hoirefine.refine().computed == hoirefine.filter().computed == hoirefine.prune().bytes == 0
    hoirefine.export("mujoco", tmp_path / "after")
    assert tree(tmp_path / "after") == tree(tmp_path / "before") and renewed.names() == plan.kept


def test_what_is_named_or_decided_on_stays_with_all_that_it_was_made_from(renewed):
    assert hoirefine.prune(keep="contacts@1").artifacts == ["refined@1", "filtered@1"]
    with pytest.raises(ConfigError, match="has no refined@7"):
        hoirefine.prune(keep=["refined@7"], delete=True)
    decide(renewed, FIRST, renewed.artifact("refined@1").entries[FIRST].attempts[0].rollout, False)
    assert hoirefine.prune(delete=True, caches=True).artifacts == ["filtered@1"]
    assert hoirefine.load(FIRST, from_="refined@1").rollouts


def test_results_that_hold_again_stay_though_their_artifact_is_old(renewed, refined_once):
    hoirefine.ingest("intermimic", refined_once.parent / "raw")
    before = hoirefine.status().kept
    assert "refined@1" in hoirefine.prune(delete=True, caches=True).kept and hoirefine.status().kept == before == 2


def test_the_latest_results_of_another_body_stay(refined, g1):
    workspace = Workspace()
    human, robot = workspace.artifact("refined"), workspace.files.put(g1.text)
    for seed in (1, 2):
        entries = [replace(entry, body=robot, attempts=()) for entry in human.entries.values()]
        workspace.publish("refined", entries, [workspace.artifact("contacts")], seed=seed)
    assert hoirefine.prune(delete=True, caches=True).artifacts == ["refined@2"]
    assert hoirefine.load(FIRST, from_="refined@1").rollouts and workspace.files.has(robot)


def test_a_stopped_run_resumes_after_pruning(refined, tensors, monkeypatch):
    tensors.add("sub4_box_000", tensors.rows(8))
    hoirefine.ingest("intermimic", tensors.raw)
    (pieces := refined / "unfinished" / "key").mkdir(parents=True)
    with monkeypatch.context() as stopped, pytest.raises(ZeroDivisionError):
        stopped.setattr(refine, "_record", lambda *_: 1 / 0)
        hoirefine.refine()
    assert hoirefine.prune(delete=True).portions["files"].count == 0 < hoirefine.prune(caches=True).bytes
    assert pieces.exists() and (hoirefine.refine().computed, hoirefine.status().pending) == (0, {"filter": 3})


def test_a_training_run_goes_with_its_weights_unless_it_has_come_further(refined):
    workspace, runs = Workspace(), []
    clip = workspace.artifact("contacts").entries[FIRST]
    for seed, samples in enumerate((10, 20, 10)):
        key, weights = result_key("student", seed), workspace.files.put_weights(bytes([seed]))
        workspace.index.put(key, Trained(weights, Progress(10)))
        runs.append(run := refined / "runs" / f"student-{key[:12]}")
        Checkpoints(run).write(save({"w": np.zeros(1)}, {"progress": json.dumps({"samples": samples})}))
        workspace.publish("student", [replace(clip, lesson=Lesson("student", weights))], seed=seed)
    assert hoirefine.prune(delete=True).artifacts == ["student@1", "student@2"]
    assert [run.exists() for run in runs] == [False, True, True]
    hoirefine.prune(delete=True, caches=True)
    assert not any(run.exists() for run in runs) and workspace.files.has(weights) and not hoirefine.verify().damage


def test_the_weights_that_made_an_attempt_stay_and_if_lost_count_as_having_seen_the_test_clips(refined):
    workspace = Workspace()
    weights, entry = workspace.files.put_weights(b"old"), workspace.artifact("refined").entries[FIRST]
    entry = replace(entry, attempts=(replace(entry.attempts[0], settings={NETWORK: weights}),))
    workspace.publish("refined", [entry], [workspace.artifact("contacts")])
    assert hoirefine.prune(delete=True, caches=True).deleted and workspace.files.has(weights)
    workspace.files.path(weights).unlink()
    assert hoirefine.verify().incomplete == {"refined@2": 1}
    entry, config = workspace.artifact(hoirefine.filter().artifact).entries[FIRST], StudentConfig(teachers=False)
    batch = Batch(workspace, 1, progress=False)
    assert curriculum(batch, [entry], set(), config, Limits()).entries == [entry]
    assert curriculum(batch, [entry], {SECOND}, config, Limits()).unused == {FIRST: "not kept"}


def test_options_without_effect_on_a_policy_are_refused(refined, command):
    assert "takes only --from" in command("export", "policy", "out", "--clips", "*", status=2).stderr


def test_nothing_is_deleted_under_a_running_command_and_a_killed_one_is_no_hindrance(refined):
    with ThreadPoolExecutor(1) as other:
        batch = other.submit(Batch, Workspace(), 1, progress=False).result()
    (claim,) = (refined / "running").iterdir()
    shutil.copy(claim, claim.with_name("1-1-killed"))
    with pytest.raises(WorkspaceError, match="Another command is at work"):
        hoirefine.prune(delete=True)
    del batch
    assert hoirefine.prune(delete=True).deleted and not any((refined / "running").iterdir())


def test_a_full_disk_in_a_library_stops_the_run_and_is_no_fault_of_a_clip():
    def write():
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(WorkspaceError, match="No space left"):
        jobs.attempt(write)
