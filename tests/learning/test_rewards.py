import math
from dataclasses import replace

import pytest
import torch
from torch import tensor

from hoirefine.learning import rewards
from hoirefine.learning.config import RewardWeights
from hoirefine.learning.goals import Goals
from hoirefine.motion.body import human
from hoirefine.tracking.metrics import nearness_weights

NEARNESS = tensor([[0.8, 0.2]])
OFF, ORIGIN = tensor([[[0.3, 0.4, 0], [0, 0, 0.1]]]), torch.zeros(1, 2, 3)
UPRIGHT = tensor([[[1.0, 0, 0, 0]] * 2])
TURNED = tensor([[[math.cos(0.5), math.sin(0.5), 0, 0], [math.cos(0.1), 0, 0, math.sin(0.1)]]])  # by 1 and 0.2 rad


def flags(*rows):
    return tensor([rows], dtype=torch.bool)[..., None]


def test_nearness_is_by_inverse_square_half_in_each_motion():
    assert nearness_weights(tensor([0.2, 0.4]), tensor([0.3, 0.3])).tolist() == pytest.approx([0.65, 0.35])


def test_position_counts_more_near_the_object():
    assert rewards.position_cost(OFF, ORIGIN, NEARNESS).item() == pytest.approx(0.65 * 0.5 + 0.35 * 0.1)


def test_rotation_counts_more_away_from_it():
    assert rewards.rotation_cost(TURNED, UPRIGHT, NEARNESS).item() == pytest.approx(0.2 * 1 + 0.8 * 0.2)


def test_interaction_compares_the_vectors_to_the_surface():
    assert rewards.interaction_cost(OFF[None], ORIGIN[None], NEARNESS[None]).item() == pytest.approx(0.42)


def test_objects_count_alike():
    assert rewards.object_position_cost(OFF, ORIGIN).item() == pytest.approx(0.3)
    assert rewards.object_rotation_cost(TURNED, UPRIGHT).item() == pytest.approx(0.6)


def test_promoted_and_penalized_contacts():
    touches = flags(1, 0, 0, 1, 1)
    assert rewards.promoted_cost(touches, flags(1, 1, 1, 0, 0)).item() == pytest.approx(2 / 3)
    assert rewards.promoted_cost(touches, flags(0, 0, 0, 0, 0)).item() == 0
    assert rewards.penalized_cost(touches, flags(0, 0, 1, 1, 1)).item() == 2


def test_only_a_hand_that_is_near_is_asked_to_close():
    hands = tensor([[1, 1, 1, 1, 0, 0], [0, 0, 0, 0, 1, 1]], dtype=torch.bool)
    assert rewards.hand_cost(flags(1, 0, 0, 0, 0, 0), hands, flags(1, 0)).item() == pytest.approx(0.75 / 2)


def test_energies():
    assert rewards.energy_cost(tensor([[1.0, -2.0]]), tensor([[0.9, -1.7]])).item() == pytest.approx(6)
    assert rewards.contact_energy_cost(tensor([[[700.0, 0], [5, 900]]])).item() == 900


def test_the_reward_is_the_product_of_its_terms():
    weights = replace(RewardWeights(), position=2.0, energy=0.5)
    costs = dict.fromkeys(vars(weights), tensor([0.0])) | {"position": tensor([0.25]), "energy": tensor([3.0])}
    assert rewards.reward(costs, weights).item() == pytest.approx(math.exp(-0.5) * math.exp(-1.5))


def test_the_guide_itself_costs_nothing_and_a_moved_box_only_what_concerns_it(course):
    goals, frames = Goals([course(boxes=2)], human()), tensor([3])
    now = goals.guide.at(frames)
    assert {name: cost.item() for name, cost in rewards.costs(goals, frames, now, now).items()} == pytest.approx(
        dict.fromkeys(vars(RewardWeights()), 0), abs=1e-5
    )
    moved = now._replace(object_positions=now.object_positions + tensor([[0, 0, 0.2], [0, 0, 0]]))
    costly = {name: cost.item() for name, cost in rewards.costs(goals, frames, moved, now).items() if cost > 1e-5}
    assert costly == pytest.approx({"object_position": 0.1})
