import csv

import mujoco
import numpy as np
import pytest
import trimesh
from scipy.spatial import Delaunay

from hoirefine.motion.capture import Mesh
from hoirefine.physics.convex import decompose
from hoirefine.physics.scene import OBJECT_FRICTION, shell_inertia


def as_mesh(solid):
    return Mesh(np.array(solid.vertices), np.array(solid.faces, np.int32))


def test_a_hollow_cube_has_five_eighteenths_of_mass_times_edge_squared():
    centre, inertia = shell_inertia(as_mesh(trimesh.creation.box([1, 1, 1]).apply_translation([3, 0, 0])), 2.0)
    assert centre == pytest.approx([3, 0, 0]) and inertia == pytest.approx(2 * 5 / 18 * np.eye(3), abs=1e-4)


def test_a_pushed_box_slides_without_hopping_against_coulomb_friction(standing):
    scene, qpos = standing(mass=2.0)
    model, data, heights = scene.model, mujoco.MjData(scene.model), []
    data.qpos[:] = qpos
    for _ in range(40):
        data.qfrc_applied[-6] = 2.0 * (9.81 * OBJECT_FRICTION + 20 * (0.5 - data.qvel[-6]))
        mujoco.mj_step(model, data)
        heights.append(data.qpos[-5])
    assert data.qvel[-6] == pytest.approx(0.5, abs=0.03) and np.ptp(heights[25:]) < 3e-4


def test_the_body_has_the_published_offsets(standing, shared):
    model = standing()[0].model
    with (shared / "data" / "humanoid.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 52
    for row in rows[1:]:
        assert model.body(row["body"]).pos == pytest.approx(np.array(row["offset_m"].split(), float), abs=1e-4)


def test_convex_parts_cover_an_arch_and_leave_its_opening_free():
    blocks = [([0.5, 0.2, 0.04], [0, 0, 0.32]), *(([0.04, 0.2, 0.3], [x, 0, 0.15]) for x in (-0.23, 0.23))]
    arch = trimesh.util.concatenate([trimesh.creation.box(size).apply_translation(at) for size, at in blocks])
    hulls = [Delaunay(hull) for hull in decompose(as_mesh(arch)).hulls]

    def inside(point):
        return any(hull.find_simplex(point) >= 0 for hull in hulls)

    assert all(inside(at) for _, at in blocks) and len(hulls) <= 8
    assert not any(inside([x, 0, z]) for x in (-0.18, 0, 0.18) for z in (0.05, 0.27))
