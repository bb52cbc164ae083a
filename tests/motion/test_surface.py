import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from hoirefine.motion.capture import Mesh
from hoirefine.motion.surface import surface

HALF = np.array([0.1, 0.2, 0.3])
BOX = trimesh.creation.box(2 * HALF)


def mesh(faces=slice(None)):
    return Mesh(np.array(BOX.vertices), np.array(BOX.faces[faces], np.int32))


def exact_distance(points):
    beyond = np.abs(points) - HALF
    return np.linalg.norm(beyond.clip(min=0), axis=-1) + beyond.max(-1).clip(max=0)


@given(st.integers(0, 999), st.sampled_from([0.3, 3]))
def test_distances_to_a_box_inside_near_and_far(seed, spread):
    points = np.random.default_rng(seed).uniform(-spread, spread, (10, 20, 3))
    found, exact = surface(mesh()).distance(points), exact_distance(points)
    assert np.abs(np.abs(found) - np.abs(exact)).max() < 1.5 * surface(mesh()).grid.cell
    assert (np.sign(found) == np.sign(exact))[np.abs(exact) > 0.025].all()


def test_an_open_box_is_hollow():
    lidless = mesh(BOX.face_normals[:, 2] < 0.5)
    assert surface(lidless).distance(np.zeros((1, 3))) == pytest.approx(0.1, abs=0.003)
    assert surface(mesh()).distance(np.zeros((1, 3))) == pytest.approx(-0.1, abs=0.003)


def test_the_closest_point_comes_with_its_normal():
    point, normal = surface(mesh()).closest(np.array([0.15, 0.05, 0]))
    assert point == pytest.approx([0.1, 0.05, 0], abs=0.008) and normal == pytest.approx([1, 0, 0])


def test_the_grid_gives_torch_what_it_gives_numpy():
    grid, points = surface(mesh()).grid, np.random.default_rng(0).normal(0, 0.4, (4, 50, 3)).astype(np.float32)
    assert (grid.nearest(torch.from_numpy(points)).numpy() == grid.nearest(points)).all()


def test_the_outline_reaches_every_corner():
    gaps = np.linalg.norm(surface(mesh()).outline - BOX.vertices[:, None], axis=-1)
    assert gaps.min(1).max() < 0.015


def test_equal_meshes_share_one_surface():
    assert surface(mesh()) is surface(mesh()) is not surface(mesh(slice(6)))
