"""Ray is only ever started in namespaces of its own: it reaches no network, and its processes end with the test."""

import os
import pickle
import socket
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest

import hoirefine
from hoirefine import nodes
from hoirefine.errors import ClusterError, ConfigError
from hoirefine.stages.batch import Batch
from hoirefine.store.workspace import Workspace

UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
WITH_LOOPBACK = [*UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's namespaces")
def test_on_two_real_nodes(tmp_path):
    if subprocess.run([*UNSHARE, "true"]).returncode and not os.environ.get("CI"):
        pytest.skip("this user may not make namespaces")
    inside = [sys.executable, "-m", "pytest", "-x", "--basetemp", tmp_path, Path(__file__).with_name("two_nodes.py")]
    ended = subprocess.run([*WITH_LOOPBACK, *inside], capture_output=True, text=True, timeout=600)
    assert ended.returncode == 0, ended.stdout + ended.stderr


@pytest.mark.parametrize(("cpus", "gpus", "slots"), [(1, 0, 5), (2, 0, 2), (8, 0, 1), (1, 1, 1)])
def test_slots_of_one_machine(tmp_path, cpus, gpus, slots):
    assert Batch(Workspace(tmp_path, create=True), 5, progress=False).slots(cpus, gpus) == slots


def test_one_machine_needs_no_ray(tensors, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    tensors.add("sub1_box_000")
    assert hoirefine.ingest("intermimic", tensors.raw, workspace=tmp_path / "w").done == 1
    with pytest.raises(ConfigError, match=r"pip install .*\[ray\]"):
        hoirefine.contacts(workspace=tmp_path / "w", ray="auto")


@pytest.mark.parametrize("address", ["", "local", "127.0.0.1", "127.0.0.1:99999", "ray://127.0.0.1:10001"])
def test_an_address_that_names_no_running_cluster_is_refused(tmp_path, monkeypatch, address):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ConfigError, match="HOST:PORT"):
        Batch(Workspace(tmp_path, create=True), 1, progress=False, ray=address)


def test_a_closed_port_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", object())
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match=r"Cannot join .* refused"):
            Batch(Workspace(tmp_path, create=True), 1, progress=False, ray=f"127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("found", ["no hoirefine", "hoirefine 0.0.1"])
def test_a_node_with_another_hoirefine_says_so_before_it_reads_a_job(tmp_path, found):
    (tmp_path / "cloudpickle").symlink_to(Path(cloudpickle.__file__).parent)
    if found != "no hoirefine":
        for file, text in (("hoirefine/__init__.py", ""), ("hoirefine-0.0.1.dist-info/METADATA", "Version: 0.0.1")):
            (tmp_path / file).parent.mkdir()
            (tmp_path / file).write_text(text)
    node = [sys.executable, "-S", "-c", "import pickle, sys; print(pickle.load(sys.stdin.buffer)(b'no pickle'))"]
    said = subprocess.run(node, input=cloudpickle.dumps(nodes.checked_runner({})), cwd=tmp_path, capture_output=True)
    assert f"has {found}".encode() in said.stdout, said.stderr
    assert nodes.checked_runner({})(pickle.dumps(int)) == (None, 0)


def test_a_node_with_another_mujoco_is_refused(tmp_path, monkeypatch):
    run = nodes.checked_runner({})
    (tmp_path / "mujoco-2.0.dist-info").mkdir()
    (tmp_path / "mujoco-2.0.dist-info" / "METADATA").write_text("Version: 2.0")
    monkeypatch.syspath_prepend(tmp_path)
    assert "MuJoCo 2.0), and this machine has" in run(pickle.dumps(int))[0]
