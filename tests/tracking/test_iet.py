import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from hoirefine.motion.capture import Mesh
from hoirefine.motion.rotations import from_rotvec
from hoirefine.motion.surface import surface
from hoirefine.tracking.iet import IET_RULES, Rule, Tracking, iet_step
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.metrics import body_error, interaction_error, object_error, surface_distance

libraries = pytest.mark.parametrize("as_array", [np.asarray, torch.as_tensor], ids=["numpy", "torch"])
HELD = np.ones((3, 1), bool)
SOUND = Tracking(0.9, 1.0, 0.1, [0.1], [0.1], HELD, HELD)


def broken_rules(as_array, *frames):
    lost = as_array(np.zeros((3, 1), int))
    for frame in frames:
        lost, broken = iet_step(lost, Tracking(*map(as_array, frame)), Limits())
    assert type(broken) is type(lost)
    return [rule for rule, flag in zip(IET_RULES, broken, strict=True) if flag]


@libraries
@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({}, []),
        ({"height": 0.4}, [Rule.FALL]),
        ({"height": 0.35, "captured_height": 0.45}, []),
        ({"height": 0.08, "captured_height": 0.2}, []),
        ({"body_error": 0.45}, []),
        ({"body_error": 0.5}, [Rule.BODY_DISTANCE]),
        ({"body_error": np.nan}, [Rule.BODY_DISTANCE]),
        ({"object_error": [0.1, 0.5]}, [Rule.OBJECT_DISTANCE]),
        ({"object_error": [np.nan]}, [Rule.OBJECT_DISTANCE]),
        ({"interaction_error": [0.51]}, [Rule.INTERACTION_DISTANCE]),
    ],
)
def test_each_rule_and_that_sitting_and_lying_are_no_falls(as_array, change, rules):
    assert broken_rules(as_array, SOUND._replace(**change)) == rules


@libraries
def test_a_contact_may_be_absent_for_ten_frames_in_a_row(as_array):
    left, right = (SOUND._replace(touching=np.arange(3)[:, None] != hand) for hand in (0, 1))
    assert broken_rules(as_array, *[left] * 10) == []
    assert broken_rules(as_array, *[left] * 11) == [Rule.LOST_CONTACT]
    assert broken_rules(as_array, *[left] * 10, SOUND, *[left] * 10) == []
    assert broken_rules(as_array, *[left] * 10, *[right] * 10) == []
    assert broken_rules(as_array, *[left._replace(required=~HELD)] * 20) == []


@given(st.integers(0, 999))
def test_a_torch_batch_gives_what_numpy_gives_one_by_one(seed):
    rng, batch = np.random.default_rng(seed), (2, 3)
    lost = rng.integers(0, 11, (*batch, 3, 2))
    now = [*rng.random((3, *batch)), *0.6 * rng.random((2, *batch, 2)), *(rng.random((2, *lost.shape)) < 0.5)]
    together = iet_step(torch.as_tensor(lost), Tracking(*map(torch.as_tensor, now)), Limits())
    for index in np.ndindex(batch):
        alone = iet_step(lost[index], Tracking(*(values[index] for values in now)), Limits())
        assert [values[index].tolist() for values in together] == [values.tolist() for values in alone]


@libraries
def test_errors_worked_out_by_hand(as_array):
    def array(*values):
        return as_array(np.array(values, float))

    assert float(body_error(array([3, 4, 0], [0, 0, 1]), array([0, 0, 0], [0, 0, 0]))) == 3
    rest, half_turn = (array(0, 0, 0), array(1, 0, 0, 0)), (array(0, 0, 0), from_rotvec(array(0, 0, np.pi)))
    assert float(object_error(half_turn, rest, array([1, 0, 0], [0, 0, 1]))) == pytest.approx(1)
    # The weights are 0.8 and 0.2 in one motion, and a half each in the other.
    assert float(interaction_error(array(0.1, 0.2), array(0.2, 0.2))) == pytest.approx(0.65 * 0.1)
    cube = trimesh.creation.box([0.2] * 3)
    grid, raised = surface(Mesh(cube.vertices, cube.faces)).grid, (array(0, 0, 1), half_turn[1])
    distances = surface_distance(array([0, 0, 1.15], [0.6, 0, 1]), raised, grid)
    assert distances.tolist() == pytest.approx([0.05, 0.5], abs=0.006)
