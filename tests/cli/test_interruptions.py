"""Real commands on a real workspace, stopped in the ways that they are in practice."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

import hoirefine
from hoirefine.errors import WorkspaceError
from hoirefine.store.workspace import Workspace

NEW_CLIPS = 4


@pytest.fixture
def pending(refined, tensors):
    """The workspace, with more clips that wait for `refine`."""
    for take in range(NEW_CLIPS):
        tensors.add(f"sub4_box_{take:03}")
    hoirefine.ingest("intermimic", tensors.raw)
    hoirefine.contacts()
    return refined


def plans(workspace):
    """The rollouts that the index knows, by clip."""
    records = (json.loads(path.read_bytes().partition(b"\n")[2]) for path in workspace.glob("index/*/[!.]*"))
    return {record["name"]: record["attempts"] for record in records if "attempts" in record}


def start_refining(command, workspace):
    """Return once a new clip is finished, with the command and its workers."""
    known, deadline = len(plans(workspace)), time.monotonic() + 300
    process = command.start("refine", "--jobs", 1, "--json", start_new_session=True)
    while len(plans(workspace)) == known:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    return process, psutil.Process(process.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_resumes(workspace):
    finished = plans(workspace)
    report = hoirefine.refine(jobs=1)
    assert report.done == NEW_CLIPS + 2
    assert report.computed == NEW_CLIPS + 2 - len(finished) > 0
    assert plans(workspace).items() >= finished.items()
    assert hoirefine.verify().damage == []


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_a_stopped_run_leaves_no_worker_and_resumes(pending, command, how):
    process, workers = start_refining(command, pending)
    if how == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)  # a terminal signals the whole group
        assert "resume" in command.finish(process, 130).stderr.splitlines()[-1]
    else:
        process.kill()
        process.communicate(timeout=60)  # the pipes close once no worker holds them
    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert_resumes(pending)


def test_a_killed_worker_costs_nothing(pending, command):
    process, children = start_refining(command, pending)
    max(children, key=lambda child: child.memory_info().rss).kill()
    assert json.loads(command.finish(process).stdout)["done"] == NEW_CLIPS + 2


def test_a_full_disk_stops_the_run_with_a_message_and_it_resumes(pending, command):
    def fill_up():  # writes then fail half-way, as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "run the same command again" in command("refine", "--jobs", 1, status=1, preexec_fn=fill_up).stderr
    assert not list(pending.rglob("*.partial"))
    assert_resumes(pending)


def test_two_commands_at_once_both_keep_their_results(pending, command):
    both = [command.start("refine", "--jobs", 1, "--clips", f"sub4_box_00[{takes}]") for takes in ("0-2", "2-3")]
    for process in both:
        command.finish(process)
    assert sum(bool(entry.attempts) for entry in Workspace().artifact("refined").entries.values()) == NEW_CLIPS + 2
    assert hoirefine.verify().damage == []


def test_a_newer_workspace_is_refused_by_its_version_and_left_alone(refined, refined_once, command):
    (refined / "workspace.json").write_text('{"format_version": 2, "more": true}')
    before = {path: path.stat().st_mtime_ns for path in refined.rglob("*")}
    for call in (["status"], ["refine"], ["ingest", "intermimic", refined_once.parent / "raw"]):
        assert "format version 2" in command(*call, status=1).stderr
    assert {path: path.stat().st_mtime_ns for path in refined.rglob("*")} == before


def test_prune_is_refused_beside_refine_and_a_moved_workspace_resumes(pending, command, tmp_path, monkeypatch):
    process, _ = start_refining(command, pending)
    process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(WorkspaceError, match=f"process {process.pid}"):
            hoirefine.prune(delete=True)
        moved = pending.rename(tmp_path / "moved")
    finally:
        process.send_signal(signal.SIGCONT)
    assert "was moved" in command.finish(process, 1).stderr and not pending.exists()
    monkeypatch.setenv("HOIREFINE_WORKSPACE", str(moved))
    hoirefine.prune(delete=True)
    assert hoirefine.refine(jobs=1).computed < NEW_CLIPS and hoirefine.status().pending == {"filter": NEW_CLIPS + 2}


READ_ONLY = """
import os, hoirefine, pytest
from hoirefine import export, load, prune, refine, report, show, status, verify
export("mujoco", "warm", workspace="writable"), report("warm.html", workspace="writable")  # imports all that is needed
if os.geteuid() == 0:  # whom no permission stops
    os.setuid(65534)
assert status().kept == 2 and show("sub1_box_000").kept and load("sub1_box_000").rollouts and not prune().deleted
assert export("mujoco", "out").done == report("out/report.html").kept == 2
assert [damage.file.name for damage in verify().damage] == ["filtered@1.jsonl"]
with pytest.raises(hoirefine.HoirefineError, match="Cannot write in"):
    hoirefine.filter(config={"filter": {"mean_object_error": 0.01}})
"""


def test_a_read_only_workspace_is_read_and_exported_even_with_a_damaged_manifest(refined):
    hoirefine.filter()
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        Path(folder).chmod(0o777)
        copy, _ = (shutil.copytree(refined, Path(folder, name)) for name in ("w", "writable"))
        os.truncate(copy / "artifacts" / "filtered@1.jsonl", 500)
        for path in (copy, *copy.rglob("*")):
            path.chmod(0o555)
        environment = os.environ | {"HOIREFINE_WORKSPACE": str(copy)}
        subprocess.run([sys.executable, "-c", READ_ONLY], cwd=folder, env=environment, check=True)
