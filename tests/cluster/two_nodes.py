"""The tests that `test_cluster.py` runs inside its namespaces. They share one cluster, and the last ones ruin it."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import ray
from safetensors.numpy import load_file

import hoirefine
from hoirefine.errors import ClusterError, WorkspaceError
from hoirefine.stages.batch import Batch
from hoirefine.store.workspace import Workspace
from hoirefine_cli.app import Interrupted, _interrupt

ADDRESS, CLIPS = "127.0.0.1:6379", 3
TINY = "[teachers]\nwidths = [16]\nsamples = 64\nppo = { envs = 4, horizon = 4 }"
QUIET_AND_ALERT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "300",
    "RAY_task_retry_delay_ms": "0",
}


def until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A core on each node, and a nominal GPU on the second. Neither sees what is in the folder `private`."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Ray is started only where it can reach nothing"
    os.environ.update(QUIET_AND_ALERT, RAY_AUTH_TOKEN=secrets.token_hex())
    private = tmp_path_factory.mktemp("private")

    def start(*options):
        blind = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', private]
        node = [Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats", "--num-cpus=1"]
        sizes = ["--object-store-memory=100000000", "--node-ip-address=127.0.0.1"]
        return psutil.Popen([*blind, *node, *sizes, *options], cwd=private.parent, stdout=subprocess.PIPE, text=True)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as logs:  # short, for Ray's sockets
        os.environ.update(RAY_TMPDIR=logs, PYTHONUNBUFFERED="1")
        nodes = [start("--head", "--include-dashboard=false", "--num-gpus=0")]
        nodes.append(start("--address", ADDRESS, "--num-gpus=1"))
        assert all(any("Ray runtime started" in line for line in node.stdout) for node in nodes)
        yield SimpleNamespace(private=private, second=nodes[1])
        ray.shutdown()
        kill(nodes[0])


def kill(node):
    for process in (node, *node.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.fixture
def batch(cluster, tmp_path):
    return Batch(Workspace(tmp_path / "w", create=True), None, progress=False, ray=ADDRESS)


def run(batch, *work, **needs):
    return list(batch.map("Jobs", dict(enumerate(work)), dict.fromkeys(range(len(work)), 1), **needs).values())


def test_jobs_get_what_they_ask_for_or_an_error(batch):
    until(lambda: batch.slots() == 2)
    assert batch.slots(1, 1) == Batch(batch.workspace, 1, progress=False, ray="auto").slots() == 1
    assert batch.cluster.has_gpus()
    assert run(batch, lambda: os.environ["CUDA_VISIBLE_DEVICES"], gpus=1) == ["0"]
    for needs in ({"cpus": 2}, {"gpus": 2}):
        with pytest.raises(ClusterError, match="nodes have: 1 CPU and 0 GPU; 1 CPU and 1 GPU"):
            run(batch, int, **needs)


def test_a_failing_job_costs_only_itself_and_a_full_disk_stops_all(batch, monkeypatch):
    def full():
        raise WorkspaceError("No space left")

    monkeypatch.setattr("hoirefine.cluster.RETRIES", 0)  # each try starts a worker
    raised, died, threads = run(batch, lambda: 1 / 0, lambda: os._exit(1), lambda: os.environ["OPENBLAS_NUM_THREADS"])
    assert "ZeroDivisionError" in raised.message and "died" in died.message and threads == "1"
    with pytest.raises(WorkspaceError, match=r"^No space left$"):
        run(batch, full)


def test_ctrl_c_ends_the_running_jobs(batch):
    driver = os.getpid()

    def interrupt_and_stay():
        os.kill(driver, signal.SIGINT)
        time.sleep(600)

    handler = signal.signal(signal.SIGINT, _interrupt)
    with pytest.raises(Interrupted):
        run(batch, interrupt_and_stay, gpus=1)
    signal.signal(signal.SIGINT, handler)
    assert run(batch, int, gpus=1) == [0]


def test_a_node_says_what_it_cannot_see(cluster, tensors, tmp_path):
    tensors.add("sub1_box_000")
    with pytest.raises(ClusterError, match=f"cannot see the workspace {cluster.private}"):
        hoirefine.ingest("intermimic", tensors.raw, workspace=cluster.private, ray=ADDRESS)
    meshes = tensors.objects.rename(cluster.private / "objects")
    with pytest.raises(ClusterError, match=r"cannot see the input .*box\.obj"):
        hoirefine.ingest("intermimic", tensors.raw, objects=meshes, workspace=tmp_path / "w", ray=ADDRESS)


def test_a_node_dies_while_it_plans_and_the_result_equals_the_local_one(cluster, tensors, command, tmp_path):
    for take in range(CLIPS):
        tensors.add(f"sub{take % 2}_box_{take:03}", tensors.rows(12 + take))
    os.truncate(tensors.add("sub2_box_cut"), 5000)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tensors.raw.parent)
        hoirefine.ingest("intermimic", "raw", workspace=tmp_path / "there", ray=ADDRESS)
    hoirefine.contacts(workspace=tmp_path / "there", ray=ADDRESS)
    (config := tmp_path / "tiny.toml").write_text(TINY)
    teaching = "--teachers", 2, "--sim", "mujoco", "--config", config
    refining = command.start("refine", *teaching, "--workspace", tmp_path / "there", "--ray", ADDRESS, "--json")
    until(lambda: refining.poll() is not None or any(map(is_planning, cluster.second.children(recursive=True))))
    assert refining.poll() is None, refining.communicate()
    kill(cluster.second)
    assert json.loads(command.finish(refining).stdout)["done"] == CLIPS

    hoirefine.ingest("intermimic", tensors.raw, workspace=tmp_path / "here")
    hoirefine.refine(workspace=tmp_path / "here", teachers=2, sim="mujoco", config=config, jobs=1)
    there, here = (Workspace(tmp_path / name) for name in ("there", "here"))
    assert there.latest("refined").entries == here.latest("refined").entries  # with each file's checksum
    assert len(networks(there)) == CLIPS
    np.testing.assert_equal(networks(there), networks(here))
    assert hoirefine.verify(workspace=there.path).damage == []


def networks(workspace):
    """Their files differ, by the time that training took."""
    lessons = (entry.lesson for entry in workspace.latest("teachers").entries.values() if entry.lesson)
    return [load_file(workspace.files.path(lesson.weights)) for lesson in lessons]


def is_planning(worker):
    with suppress(psutil.Error):
        return "ray::Planning" in "".join(worker.cmdline())


def test_a_gpu_job_does_not_wait_for_the_dead_node(batch):
    with pytest.raises(ClusterError, match="needs 1 CPU and 1 GPU"):
        run(batch, int, gpus=1)
    assert not batch.cluster.has_gpus()
