from dataclasses import replace

import numpy as np
import pytest

from hoirefine.errors import ConfigError
from hoirefine.motion.body import human
from hoirefine.motion.parts import ConvexParts
from hoirefine.repair.config import RepairConfig
from hoirefine.repair.repair import repair
from hoirefine.synthetic.faults import floating_feet, hands_short
from hoirefine.synthetic.handling import Script, handle_box
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure

PICK_UP = Script(
    seconds=2.2,
    bend={0.1: 0, 1.1: 1, 1.2: 1, 2.1: 0.45},
    grip={0.2: 0, 1.1: 1},
    box={1.2: (0.44, 0, 0), 2.1: (0.4, 0.34, 0)},
)


def repaired(capture, threads=1):
    corners = capture.objects[0].mesh.vertices
    parts = [ConvexParts(corners, np.zeros(len(corners), np.int32))]
    return repair(capture, infer_zones(capture, ContactConfig()), parts, human(), RepairConfig("fast"), 0, threads)


@pytest.fixture(scope="module")
def faulty():
    return floating_feet(hands_short(handle_box("pick_up", PICK_UP)))


@pytest.fixture(scope="module")
def rollout(faulty):
    return repaired(faulty)[1]


def test_a_floating_person_with_hands_short_of_the_box_comes_to_lift_it(rollout):
    measures = rollout.measures
    assert first_failure(rollout, Limits()) is None
    assert np.ptp(rollout.object_positions[:, 0, 2]) > 0.3 and measures.object_error.mean() < 0.03
    assert measures.touching[-15:, :2].all() and measures.depth.max() < 0.015
    assert rollout.link_positions[:, human().indices(*human().feet), 2].min(1).max() < 0.06
    assert measures.drift.max() == 0


def test_threads_do_not_change_the_result(faulty, rollout):
    assert (repaired(faulty, threads=2)[1].trajectory.qpos == rollout.trajectory.qpos).all()


def test_a_box_too_heavy_to_lift_fails_and_keeps_its_best_attempt(faulty):
    heavy = replace(faulty, objects=(replace(faulty.objects[0], mass=400.0),))
    attempt = repaired(heavy)[1]
    assert first_failure(attempt, Limits()) is not None
    assert len(attempt.frames) > 20 and attempt.measures.drift.max() == 0


def test_an_unknown_effort_is_refused_with_the_choices():
    with pytest.raises(ConfigError, match="fast, default, thorough"):
        RepairConfig("quick")
