import numpy as np
import pytest
import torch
from hypothesis import given, strategies

from hoirefine.errors import ConfigError
from hoirefine.learning.attempts import play, pushes
from hoirefine.learning.conditions import Conditions
from hoirefine.learning.config import EpisodeConfig, Randomisation, RewardWeights
from hoirefine.learning.environment import EPISODES_PER_DRAW, Environment
from hoirefine.learning.goals import Goals
from hoirefine.motion.arrays import FPS, GRAVITY
from hoirefine.motion.body import human
from hoirefine.physics.simulator import Simulator
from hoirefine.stages.settings import read_settings
from hoirefine.tracking.limits import Limits


def test_a_ramp_of_targets_arrives_late_by_the_delay(course):
    goals = Goals([course(2)], human())

    @given(strategies.floats(0, 0.2))
    def check(delay):
        conditions = Conditions(Randomisation(delay=(delay, delay)), goals, object(), 2, np.random.default_rng(0))
        for frame in range(10):
            fresh = torch.tensor([frame == 0, frame in (0, 9)])
            got = conditions.delayed(torch.full_like(goals.ctrl, 5.0 + frame), fresh)
            assert got[0, 0].item() == pytest.approx(5 + max(frame - FPS * delay, 0), abs=1e-4)
        assert got[1, 0].item() == pytest.approx(14)

    check()


@pytest.mark.parametrize("name", list(vars(Randomisation())))
def test_each_setting_changes_the_motion_and_the_same_attempts_repeat(course, name):
    (standing := course(5)).guide.ctrl[1:] += 0.1
    standing.guide.qvel[0, -6] = 0.5
    goals, ranges = Goals([standing], human()), Randomisation(**{name: (0.1, 0.2)})
    true, drawn, again = (
        play(goals, goals.base, pushes(0, 2), Limits(), 1, r) for r in (Randomisation(), *[ranges] * 2)
    )
    assert (drawn.qpos == again.qpos).all()
    # Only a touch would show a lighter box in the motion.
    assert (np.abs(drawn.qpos - true.qpos).max() > 1e-3) == (name != "object_mass")


def test_training_draws_again_and_starts_every_episode_anew(course):
    goals, ranges = Goals([course(40)], human()), Randomisation(object_mass=(2, 5))
    environment = Environment(goals, EpisodeConfig(frames=3), RewardWeights(), Limits(), 6, Simulator, 1, ranges)
    masses = []
    for _ in range(2):
        outcomes = [environment.step(goals.ctrl[:6]) for _ in range(3 * EPISODES_PER_DRAW)]
        assert outcomes[-1].ended.all() and not outcomes[-2].ended.all()
        for _ in range(10):
            state = environment.simulator.step(goals.ctrl[:6])
        masses += (state.forces[:, -1, 0, 2] / GRAVITY).tolist()
    assert min(masses) > 3.9 and max(masses) < 10.1 and len(set(np.round(masses, 2))) > 9


def test_a_back_end_with_fixed_physics_refuses_what_it_cannot_do(course):
    with pytest.raises(ConfigError, match="cannot randomise link_mass, gains"):
        ranges = Randomisation(link_mass=(0.9, 1.1), gains=(1, 2), delay=(0, 0.1))
        Conditions(ranges, Goals([course(2)], human()), object(), 1, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"delay": [0, 20]}, "seconds from 0 to 0.2"),
        ({"friction": [1.2, 0.8]}, r"\[least, most\]"),
        ({"gains": [0, 1]}, "factors from 0.1 to 10"),
        ({"gains": 0.1}, "array"),
        ({"mass": [1, 2]}, "link_mass, object_mass"),
    ],
)
def test_bad_ranges_are_refused(table, message):
    with pytest.raises(ConfigError, match=message):
        read_settings({"student": {"randomise": table}})
