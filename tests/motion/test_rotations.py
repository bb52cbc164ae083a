import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from hoirefine.motion import rotations

seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_rotations_agree_with_scipy_on_numpy_and_torch(seed):
    a, b = (Rotation.random(5, rng=seed + offset) for offset in (0, 1))
    vectors = np.random.default_rng(seed).normal(size=(5, 3))
    for kind in (np.array, torch.tensor):
        first, second = (kind(each.as_quat(scalar_first=True)) for each in (a, b))
        assert np.allclose(rotations.rotate(first, kind(vectors)), a.apply(vectors))
        assert np.allclose(rotations.to_matrix(rotations.multiply(first, second)), (a * b).as_matrix())
        assert np.allclose(rotations.turn_between(first, second), (b * a.inv()).as_rotvec())
        assert np.allclose(rotations.angle_between(rotations.from_rotvec(kind(a.as_rotvec())), first), 0, atol=1e-7)


def test_half_way_to_a_quarter_turn_is_an_eighth():
    none, quarter = rotations.from_rotvec(np.array([[0, 0, 0], [0, 0, np.pi / 2]]))
    assert rotations.to_rotvec(rotations.slerp(none, -quarter, np.array([0.5]))) == pytest.approx([0, 0, np.pi / 4])


@pytest.mark.parametrize("kind", [np.float32, torch.tensor])
def test_unit_vectors_keep_their_dtype_and_zero_stays_zero(kind):
    vectors = kind([[3e-9, 0, 4e-9], [0, 0, 0]])
    assert rotations.unit(vectors).dtype == vectors.dtype
    assert np.allclose(rotations.unit(vectors), [[0.6, 0, 0.8], [0, 0, 0]])
