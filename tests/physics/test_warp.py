"""Warp on the CPU. Most batches here have seven environments, since each size compiles a kernel of its own."""

import pickle
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import trimesh

import hoirefine
from hoirefine.errors import HoirefineError
from hoirefine.motion.body import human
from hoirefine.motion.capture import Mesh, RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import from_rotvec
from hoirefine.physics.backends import choose
from hoirefine.physics.conformance.checks import conformance
from hoirefine.physics.conformance.playing import opened, play
from hoirefine.physics.conformance.trials import TABLE, Trial, trials
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.physics.simulator import Simulator
from hoirefine.physics.warp import backend as warp_backend
from hoirefine.synthetic import props

on_cpu = partial(warp_backend.WarpSimulator, device="cpu")


def rock(rng, parts):
    """Parts of twelve random vertices each, side by side."""
    points = rng.normal(size=(parts, 12, 3))
    points = 0.06 * points / np.linalg.norm(points, axis=-1, keepdims=True) + 0.05 * np.arange(parts)[:, None, None]
    hull = trimesh.convex.convex_hull(points.reshape(-1, 3))
    item = RigidObject("rock", Mesh(hull.vertices, hull.faces), rng.uniform(0.5, 5), np.zeros((1, 3)), np.eye(4)[:1])
    return item, ConvexParts(points.reshape(-1, 3), np.repeat(np.arange(parts), 12))


def test_warp_passes_the_suite_through_a_pickled_opener():
    findings = conformance(pickle.loads(pickle.dumps(choose("warp").open)))
    assert [finding for finding in findings if not finding.ok] == []


def test_scenes_with_other_parts_masses_and_supports_move_as_in_mujoco():
    rng, starts = np.random.default_rng(0), []
    for env in range(7):
        supports = [replace(TABLE, centre=np.add(TABLE.centre, [0, row, 0.1 * env])) for row in range(env % 3)]
        scene = Scene(scene_xml(human(), *zip(rock(rng, 1 + env % 4), strict=True), supports), human())
        qpos = scene.model.qpos0.copy()
        top = supports[0].centre[2] + supports[0].half_size[2] if supports else 0
        qpos[2], qpos[-7:] = 0.93, (3, 0, top + 0.05, *from_rotvec(rng.normal(0, 0.2, 3)))
        starts.append(Trial(scene, qpos, np.zeros(scene.model.nv), rng.normal(0, 0.1, (4, scene.model.nu))))
    for seen, wanted in zip(*(play(opened(each, starts), starts, 4) for each in (on_cpu, Simulator)), strict=True):
        assert wanted.forces[1:, -1, 0, 2].max() > 1
        assert seen.positions == pytest.approx(wanted.positions, abs=3e-4)
        assert seen.forces[1:] == pytest.approx(wanted.forces[1:], abs=1, rel=0.02)


@pytest.mark.parametrize("speed", [1e5, np.nan])
def test_a_diverged_environment_stays_flagged_and_finite_until_it_is_set(speed):
    starts = list(trials().values())
    with closing(opened(on_cpu, starts)) as backend:
        play(backend, starts, 1)
        ctrl, start = np.concatenate([trial.ctrl for trial in starts]), starts[3]
        backend.set_state(start.qpos[None], start.qvel[None] + speed, np.array([3]))
        flagged = backend.step(ctrl)
        backend.set_state(start.qpos[None], start.qvel[None], np.array([3]))
        assert np.flatnonzero(flagged.diverged).tolist() == [3] and np.isfinite(flagged.positions).all()
        assert not backend.step(ctrl).diverged.any()


def test_an_overflow_is_flagged_and_reported_and_the_room_grows(monkeypatch):
    monkeypatch.setattr(warp_backend, "AUDIT_FRAMES", 1)
    starts = list(trials().values())
    backend = opened(partial(on_cpu, contacts=4), starts)
    flagged = [bool(state.diverged[-1]) for state in play(backend, starts, 1)]
    assert flagged == [name in ("on the floor", "on the table", "grasping") for name in trials()]
    with pytest.warns(RuntimeWarning, match="overflowed the room for 4"):
        assert backend.step(np.concatenate([trial.ctrl for trial in starts])).diverged.tolist() == flagged
    assert backend.contacts == 8
    monkeypatch.setattr(warp_backend, "MOST_CONTACTS", 8)
    with pytest.warns(RuntimeWarning), pytest.raises(HoirefineError, match="--sim mujoco"):
        play(backend, starts, 2)


def test_an_overflow_of_the_shared_pool_is_reported_on_closing():
    starts = [trials()["sliding"]] * 7
    backend = opened(partial(on_cpu, contacts=1), starts)
    assert all(state.diverged[-1] for state in play(backend, starts, 1))
    with pytest.warns(RuntimeWarning, match="overflowed"):
        backend.close()


def test_a_real_grasp_moves_as_in_mujoco(shared, tmp_path):
    data, clip = shared / "data" / "omomo", "sub8_largebox_000"
    hoirefine.ingest("intermimic", data / "raw" / f"{clip}.pt", objects=data / "objects", workspace=tmp_path)
    hoirefine.refine(effort="fast", workspace=tmp_path, jobs=1)
    report = hoirefine.doctor(sim="warp", workspace=tmp_path)
    assert report.ok and report.checks[-1].name == f"grasp in {clip}"


def test_a_thin_object_keeps_its_own_cushion_beside_a_thick_one():
    starts = []
    for env in range(7):
        item = props.prop("box", props.box(0.2, 0.2, height := (0.2, 0.01)[env % 2]), 1.0, np.zeros((1, 3)))
        scene = Scene(scene_xml(human(), [item], [ConvexParts(item.mesh.vertices, np.zeros(8, np.int32))]), human())
        qpos = scene.model.qpos0.copy()
        qpos[2], qpos[-7:-4] = 0.93, (3, 0, height / 2)
        starts.append(Trial(scene, qpos, np.zeros(scene.model.nv), np.zeros((4, scene.model.nu))))
    for seen, wanted in zip(*(play(opened(each, starts), starts, 4) for each in (on_cpu, Simulator)), strict=True):
        assert seen.positions == pytest.approx(wanted.positions, abs=1e-4)
