from dataclasses import replace

import msgspec
import numpy as np
import pytest
import torch

from hoirefine.errors import ConfigError
from hoirefine.judging.judge import judge
from hoirefine.learning.attempts import play, pushes
from hoirefine.learning.bodies import body_of, require_body, with_hands
from hoirefine.learning.contacts import link_labels, touching_parts
from hoirefine.learning.control import shape_for
from hoirefine.learning.goals import Goals
from hoirefine.learning.records import VERSION, Card, Progress
from hoirefine.learning.rewards import costs
from hoirefine.motion.body import human, parse_body
from hoirefine.motion.clip import PENALIZE, PROMOTE
from hoirefine.tracking.limits import Limits


def test_a_link_stands_for_the_joints_that_the_robot_lacks(course, g1):
    zones = course().zones
    zones.labels[:] = PENALIZE
    zones.labels[:, human().indices("L_Index3", "R_Toe")] = PROMOTE
    promoted = {link for link, label in zip(g1.links, link_labels(zones, g1)[0, :, 0], strict=True) if label == PROMOTE}
    assert promoted == {g1.links[link] for end in (g1.hands[0], g1.feet[1]) for link in g1.subtree(end)}
    assert (link_labels(zones, human()) == zones.labels).all()
    assert all((touching_parts(body).sum(0) == 1).all() for body in (g1, human()))


def test_any_link_of_a_promoted_part_meets_its_contact(course, g1):
    (standing := course(body=g1)).zones.labels[:, human().indices("L_Knee", "R_Thumb1")] = PROMOTE
    goals, frames = Goals([standing], g1), torch.tensor([0])
    now, missing = goals.guide.at(frames), []
    for link in ("pelvis", "left_ankle_pitch_link", "right_wrist_yaw_link"):
        now.forces[0, g1.links.index(link), 1] = 1
        missing.append(costs(goals, frames, now, now)["promoted"].item())
    assert missing == [1, 0.5, 0]


def test_a_robots_attempt_has_the_errors_that_the_judge_finds(course, g1):
    standing = course(8, boxes=2, body=g1)
    played = play(goals := Goals([standing], g1), goals.base, pushes(0, 1), Limits())
    measures = judge(standing.capture, standing.zones, g1, next(played.trajectories(0, "teacher"))).measures
    assert played.complete.all() and measures.drift.max() == 0
    assert played.errors[0, 0] == pytest.approx([measures.body_error.mean(), measures.object_error.mean()], abs=1e-4)


def test_a_card_carries_its_body_and_refuses_any_other(course, g1):
    shape = shape_for(Goals([course(body=g1)], g1), "mlp", (8,), (1,))
    card = Card(VERSION, "student", g1.name, "reduced", shape, [], [], Progress(), robot=g1.text)
    card = msgspec.json.decode(msgspec.json.encode(card), type=Card)
    assert body_of(card).text == g1.text and np.unique(list(shape.units.values())).tolist() == [0.1]
    require_body(card, g1)
    with pytest.raises(ConfigError, match="drives the body g1, and the clips are for the body human"):
        require_body(card, human())
    with pytest.raises(ConfigError, match="another g1"):
        require_body(card, parse_body(**vars(replace(g1.text, roles=g1.roles.replace("kp = ", "kp = 1", 1)))))
    with pytest.raises(ConfigError, match="Only the human has full hands"):
        with_hands(g1, "full")
