"""The Isaac Gym back end, on the test double in `isaac_double`, under a real Python 3.8."""

import os
import pickle
import re
import subprocess
import sys
from contextlib import closing
from importlib.metadata import distribution
from itertools import combinations
from pathlib import Path

import numpy as np
import psutil
import pytest
import trimesh
from hypothesis import given, strategies
from scipy.spatial.transform import Rotation

from hoirefine.errors import ConfigError, HoirefineError
from hoirefine.motion.body import human, human_with
from hoirefine.motion.capture import Mesh, RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.physics import isaac
from hoirefine.physics.conformance.checks import conformance
from hoirefine.physics.isaac import gimbals, process
from hoirefine.physics.isaac.plan import collision_filters
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.physics.simulator import Simulator

WORKER = process.SCRIPT.read_text()
PYTHON38 = Path(__file__).parents[2] / ".python38" / "bin" / "python"


@pytest.fixture
def opener(monkeypatch):
    if not PYTHON38.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Python 3.8: run `bash .ci/python38`")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("isaac_double")))
    return pickle.loads(pickle.dumps(isaac.opener(PYTHON38)))


@pytest.fixture
def edit_worker(tmp_path, monkeypatch):
    def edit(old, new):
        assert WORKER.count(old) == 1
        (tmp_path / "worker.py").write_text(WORKER.replace(old, new))
        monkeypatch.setattr(process, "SCRIPT", tmp_path / "worker.py")

    return edit


def test_the_conformance_suite_passes(opener):
    assert [finding for finding in conformance(opener) if not finding.ok] == []


@pytest.mark.parametrize("hands", ["reduced", "full"])
def test_a_tumbling_body_and_two_lopsided_objects_move_as_in_mujoco(opener, hands):
    cube, random = trimesh.creation.box([0.2, 0.1, 0.3]), np.random.default_rng(0)
    mesh = Mesh(cube.vertices + np.array([0.2, 0, 0.1]), np.array(cube.faces))
    items = [RigidObject("box", mesh, mass, np.zeros((1, 3)), np.eye(4)[:1]) for mass in (1, 3)]
    body = human_with(hands)
    scene = Scene(scene_xml(body, items, [ConvexParts(mesh.vertices, np.zeros(8, int))] * 2), body)
    kinematics, shape = Kinematics(scene), (3, scene.model.nv)
    qpos = kinematics.advance(np.tile(scene.model.qpos0, (3, 1)), random.uniform(-0.3, 0.3, shape))
    qpos[:, [2, -12, -5]] = 5, 10, 15
    qvel, ctrl = random.uniform(-1, 1, shape), kinematics.joint_angles(qpos)
    with closing(opener([scene], [0] * 3)) as backend:
        states = [(each.set_state(qpos, qvel), each.step(ctrl)) for each in (backend, Simulator([scene], [0] * 3))]
        for ours, theirs in zip(*states, strict=True):
            assert ours.positions == pytest.approx(theirs.positions, abs=0.01)
            assert ours.qvel[:, -12:] == pytest.approx(theirs.qvel[:, -12:], abs=0.02)
            assert not ours.forces[:, -2:].any()
        posed = kinematics.poses(states[0][1].qpos)
        assert states[0][1].positions == pytest.approx(posed.positions[:, 1:], abs=1e-5)

        backend.set_state(qpos[:1] * np.nan, qvel[:1], [0])
        backend.step(ctrl * [[1], [np.inf], [1]])
        assert backend.step(ctrl).diverged.tolist() == [True, True, False]
        backend.set_state(qpos[:0], qvel[:0], [])
        backend.set_state(qpos[:1], qvel[:1], [1])
        backend.set_state(qpos[:1], qvel[:1], [0])
        again = backend.step(ctrl[[0, 0, 0]])
        assert not again.diverged.any() and again.qpos[:2] == pytest.approx(states[0][1].qpos[[0, 0]], abs=1e-5)


def test_a_worker_that_is_killed_is_reported_and_leaves_nothing(opener, standing):
    scene, _ = standing()
    backend = opener([scene], [0])
    (worker,) = (child for child in psutil.Process().children() if str(process.SCRIPT) in child.cmdline())
    assert not Path(worker.cmdline()[-2]).exists()
    worker.kill()
    with pytest.raises(HoirefineError, match="stopped with status -9"):
        backend.step(np.zeros((1, scene.model.nu)))
    backend.close()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("import json\n", "import json, torch\n", "imported before isaacgym"),
        ("unwrap(actors)", "unwrap(actors.clone())", "was freed"),
        ("unwrap(people), len(people)", "unwrap(actors), len(actors)", "only actors with degrees of freedom"),
        ('shared["reset"].zero_()', "gym.set_dof_state_tensor_indexed(sim, unwrap(dofs), unwrap(people), 1)", "once"),
        ('shared["reset"].zero_()', "print('otherwise the simulation will miss interactions')", "dropping contacts"),
    ],
)
def test_a_broken_rule_or_a_full_buffer_is_reported(opener, edit_worker, standing, old, new, complaint):
    scene, _ = standing()
    edit_worker(old, new)
    with pytest.raises(HoirefineError, match=complaint), closing(opener([scene], [0])) as backend:
        backend.step(np.zeros((1, scene.model.nu)))


def test_a_wrong_python_is_named(standing, tmp_path):
    with pytest.raises(ConfigError, match="is not a program"):
        isaac.opener(tmp_path)
    with pytest.raises(HoirefineError, match=r"(?s)Python 3\.8 with isaacgym.*No module named 'isaacgym'"):
        isaac.opener(Path(sys.executable))([standing()[0]], [0])


def test_the_worker_fits_the_published_stubs(tmp_path):
    stubs = Path(distribution("isaacgym-stubs").locate_file("isaacgym-stubs/gymapi.pyi")).read_text()
    (tmp_path / "isaacgym").mkdir()
    (tmp_path / "isaacgym/__init__.pyi").write_text("from typing import Any\ngymtorch: Any\n")
    # The stubs name a property `lambda`, and have faults of their own.
    (tmp_path / "isaacgym/gymapi.pyi").write_text("# mypy: ignore-errors\n" + stubs.replace("def lambda(", "def _("))
    (tmp_path / "worker.py").write_text(WORKER)
    (tmp_path / "misspelt.py").write_text(WORKER.replace("gym.fetch_results", "gym.fetch_result"))
    options = ["--no-site-packages", "--ignore-missing-imports", "--strict", "--config-file", ""]
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "worker.py", "misspelt.py"], cwd=tmp_path, capture_output=True
    )
    assert re.findall(r"(\w+)\.py:\d+: error", checked.stdout.decode()) == ["misspelt"], checked


@given(strategies.lists(strategies.floats(-1.2, 1.2), min_size=6, max_size=6))
def test_three_hinges_make_one_spherical_joint(numbers):
    hinges = np.reshape(numbers, (3, 2))
    now, soon = (Rotation.from_euler("XYZ", hinges @ [1, time]) for time in (0, 1e-6))
    spherical = np.column_stack([now.as_rotvec(), (now.inv() * soon).as_rotvec() / 1e-6])
    assert gimbals.to_spherical(hinges) == pytest.approx(spherical, abs=1e-4)
    assert gimbals.to_hinges(spherical) == pytest.approx(hinges, abs=1e-4)


@given(strategies.sets(strategies.sampled_from(list(combinations("abcdefgh", 2)))))
def test_filters_let_just_the_named_pairs_collide(pairs):
    for links, wanted in (("abcdefgh", pairs), (human().links, human().kept_apart)):
        filters = collision_filters(links, wanted)
        colliding = {frozenset(pair) for pair in combinations(links, 2) if not filters[pair[0]] & filters[pair[1]]}
        assert colliding == set(map(frozenset, wanted))
