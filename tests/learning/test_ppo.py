import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor

from hoirefine.learning import ppo
from hoirefine.learning.config import StudentConfig
from hoirefine.learning.student import phase

REWARDS, VALUES = tensor([[1.0], [2.0], [3.0]]), tensor([[10.0], [20.0], [30.0], [40.0]])
NEVER, SECOND = torch.zeros(3, 1, dtype=torch.bool), tensor([[False], [True], [False]])


def test_advantages_sum_the_later_surprises():
    # The surprises are 1 + 10 - 10, 2 + 15 - 20 and 3 + 20 - 30, and each step back weighs 0.5 x 0.8.
    found = ppo.advantages(REWARDS, VALUES, NEVER, NEVER, 0.5, 0.8)
    assert found.ravel().tolist() == pytest.approx([1 - 0.4 * 5.8, -3 - 0.4 * 7, -7])


def test_nothing_follows_a_failure():
    found = ppo.advantages(REWARDS, VALUES, SECOND, SECOND, 0.5, 0.8)
    assert found.ravel().tolist() == pytest.approx([1 - 0.4 * 18, 2 - 20, -7])


def test_an_episode_that_runs_out_of_frames_keeps_its_value_and_not_the_next_episodes():
    found = ppo.advantages(REWARDS, VALUES, NEVER, SECOND, 0.5, 0.8)
    assert found.ravel().tolist() == pytest.approx([1 - 0.4 * 8, 2 + 10 - 20, -7])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12), st.floats(0.1, 0.99), st.integers(0, 99))
def test_without_decay_advantage_and_value_make_the_discounted_return(rewards, discount, seed):
    values = torch.rand(len(rewards) + 1, 1, generator=torch.Generator().manual_seed(seed))
    never = torch.zeros(len(rewards), 1, dtype=torch.bool)
    found = ppo.advantages(tensor(rewards)[:, None], values, never, never, discount, 1.0)
    expected = sum(reward * discount**step for step, reward in enumerate([*rewards, values[-1].item()]))
    assert (found[0] + values[0]).item() == pytest.approx(expected, abs=1e-4)


def test_likelihood_ratios_are_a_gaussians():
    actions, old, new = tensor([[0.3, -0.1]]), tensor([[0.0, 0.0]]), tensor([[0.2, 0.1]])
    gaussian = [torch.distributions.Normal(means, 0.5).log_prob(actions).sum() for means in (old, new)]
    ratio = ppo.log_likelihood(actions, new, 0.5) - ppo.log_likelihood(actions, old, 0.5)
    assert ratio.item() == pytest.approx((gaussian[1] - gaussian[0]).item()) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("ratio", "advantage", "loss"), [(1.5, 2, -2.4), (1.5, -2, 3), (0.5, 2, -1), (0.5, -2, 1.6), (1.1, 2, -2.2)]
)
def test_the_surrogate_gains_nothing_from_a_ratio_past_the_clip(ratio, advantage, loss):
    assert ppo.surrogate_loss(tensor([math.log(ratio)]), tensor([advantage]), 0.2).item() == pytest.approx(loss)


def test_value_imitation_and_mixed_losses():
    assert ppo.value_loss(tensor([1.0, 5.0]), tensor([2.0, 2.0])).item() == 5
    assert ppo.imitation_loss(tensor([[3.0, 4.0], [1.0, 1.0]]), tensor([[0.0, 0.0], [1.0, 2.0]])).item() == 3
    assert ppo.mixed_loss(tensor(8.0), tensor(4.0), 0.25).item() == 5


def test_any_budget_passes_through_cloning_dagger_and_ppo():
    config = StudentConfig(cloning=0.2, dagger=0.4)
    phases = [phase(spent, config) for spent in (0, 0.2, 0.3, 0.5, 0.8, 1)]
    assert [each.driving for each in phases] == pytest.approx([1, 1, 0.5, 0, 0, 0])
    assert [each.ppo for each in phases] == pytest.approx([0, 0, 0, 0, 0.5, 1])
    assert phase(0, StudentConfig(teachers=False)).ppo == 1
    assert phase(1, StudentConfig(cloning=0.2, dagger=0.8)).ppo == 0
