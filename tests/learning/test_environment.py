from dataclasses import replace

import numpy as np
import pytest
import torch

from hoirefine.judging.judge import judge
from hoirefine.learning.attempts import play, pushes
from hoirefine.learning.config import EpisodeConfig, RewardWeights
from hoirefine.learning.environment import Environment
from hoirefine.learning.goals import Goals
from hoirefine.learning.starts import SLOTS, Starts, StateBuffer
from hoirefine.motion.body import human
from hoirefine.physics.simulator import Simulator
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure

FROM_START = EpisodeConfig(from_start=1, push=0, frames=10_000)


def spoiled(course, rule):
    """From frame 5 the capture asks for what a person who stands still does not do."""
    capture, (box,) = course.capture, course.capture.objects
    if rule == "lost contact":
        course.zones.labels[5:, human().links.index("L_Wrist")] = 1
    elif rule == "object distance":
        box.positions[5:, 2] += 0.6
    else:
        capture.human.positions[5:, :, 1] += 0.6
    return course


@pytest.mark.parametrize(
    ("rule", "frame", "without_iet"), [("lost contact", 15, 19), ("object distance", 5, 19), ("body distance", 5, 5)]
)
def test_an_episode_ends_where_the_filter_would(course, rule, frame, without_iet):
    goals = Goals([spoiled(course(), rule)], human())
    for iet, end in ((True, frame), (False, without_iet)):
        environment = Environment(goals, replace(FROM_START, iet=iet), RewardWeights(), Limits(), 1, Simulator, 1)
        outcomes = [environment.step(goals.base(environment.now, environment.frames)) for _ in range(end)]
        assert [bool(each.ended) for each in outcomes] == [False] * (end - 1) + [True]
        assert bool(outcomes[-1].failed) == (end < 19) == (outcomes[-1].reward == 0) and environment.frames == 0
    played = play(goals, goals.base, pushes(0, 1), Limits())
    rollout = judge(goals.courses[0].capture, goals.courses[0].zones, human(), next(played.trajectories(0, "teacher")))
    assert first_failure(rollout, Limits()) == (rule, frame) and played.lasted == frame
    assert rollout.measures.drift.max() == 0
    assert played.errors[0, 0, 0] == pytest.approx(rollout.measures.body_error[:frame].mean(), abs=1e-5)


def test_a_diverged_environment_spoils_nothing_but_its_episode(course):
    goals = Goals([course()], human())
    environment = Environment(goals, FROM_START, RewardWeights(), Limits(), 2, Simulator, 1)
    environment.simulator.set_state(goals.guide.qpos[:1], goals.guide.qvel[:1] + 1e6, np.array([1]))
    outcome = environment.step(goals.ctrl[:2])
    assert outcome.failed.tolist() == [False, True] and outcome.reward[0] > 0.5 and outcome.reward[1] == 0
    assert environment.now.qvel.abs().max() < 10


def test_the_buffer_keeps_the_latest_states_of_high_return():
    buffer, frame = StateBuffer(3, 1, "cpu"), torch.tensor([1, 2, 0])
    for state in range(SLOTS + 2):
        buffer.offer(frame, torch.full((3, 1), float(state)), torch.tensor([1.0, 0.1, 0.9]))
    states, held = buffer.draw(torch.tensor([1] * 200 + [2]))
    assert set(states[:200, 0].tolist()) == set(range(2, SLOTS + 2)) and held[:200].all() and not held[200]


@pytest.mark.parametrize("frames", [3, 40, 700])
@pytest.mark.parametrize("psi", [True, False])
def test_episodes_start_anywhere_in_clips_of_any_length(course, frames, psi):
    goals = Goals([course(frames), course(frames)], human())
    starts, rows = Starts(goals, EpisodeConfig(psi=psi, push=0)), torch.arange(2 * frames)
    marked = torch.full((2 * frames, starts.buffer.states.shape[-1]), 7.0)
    starts.review(rows, marked, torch.ones(2 * frames), torch.zeros(2 * frames, dtype=torch.bool))
    drawn, states = starts.draw(torch.zeros(30 * frames + 200, dtype=torch.long))
    assert len(set(drawn.tolist())) > 0.99 * (2 * frames - 2) and (drawn < goals.last[drawn]).all()
    buffered = states[:, 0] == 7
    assert buffered.any() == psi and not buffered[drawn % frames == 0].any()


def test_more_episodes_start_shortly_before_a_failure(course):
    starts = Starts(Goals([course(400)], human()), EpisodeConfig(psi=False))
    starts.review(torch.tensor([300]), torch.zeros(1, 1), torch.ones(1), torch.tensor([True]))
    drawn = starts.draw(torch.zeros(2000, dtype=torch.long))[0]
    assert 0.55 < ((drawn > 250) & (drawn < 300)).float().mean() < 0.7
