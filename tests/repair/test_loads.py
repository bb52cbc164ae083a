import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from hoirefine.repair.holds import hold_frames
from hoirefine.repair.loads import SHORTFALL, least_forces


@given(st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([0, 0.2]))
def test_batched_forces_are_those_of_non_negative_least_squares(seed, count, preload):
    rng = np.random.default_rng(seed)
    pushes, needed = rng.normal(size=(3, count, 6)), rng.normal(size=(3, 6))
    for case, effort in enumerate(least_forces(needed, pushes, preload).effort):
        system = np.vstack([pushes[case].T * SHORTFALL, np.eye(count)])
        assert effort == pytest.approx(nnls(system, np.r_[needed[case] * SHORTFALL, [preload] * count])[1], rel=0.05)


def test_a_hand_that_moves_to_another_place_has_two_holds():
    places = np.repeat([[0.0, 0, 0], [0.3, 0, 0]], 40, axis=0)
    always = np.ones(80, bool)
    first, second = hold_frames(places, always, always, ~always)
    assert (first, second.stop) == (range(40), 80) and 40 < second.start <= 45


def test_a_hand_takes_its_time_only_while_the_object_needs_none():
    required, idle = np.arange(60) >= 10, np.zeros(60, bool)
    assert hold_frames(np.zeros((60, 3)), required, required, np.zeros(60, bool)) == [range(10, 60)]
    assert hold_frames(np.zeros((60, 3)), required, idle, np.zeros(60, bool)) == [range(15, 60)]
