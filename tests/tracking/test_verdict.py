from dataclasses import replace

import numpy as np
import pytest

from hoirefine.errors import ConfigError
from hoirefine.formats import intermimic
from hoirefine.motion.rollout import Measures, Rollout, Trajectory
from hoirefine.motion.rotations import from_rotvec, multiply
from hoirefine.synthetic import faults
from hoirefine.synthetic.demo import LIFT
from hoirefine.synthetic.handling import handle_box
from hoirefine.tracking.causes import Cause, capture_faults
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.iet import Rule
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure
from hoirefine.tracking.unflip import unflipped
from hoirefine.tracking.verdict import verdict

SOUND = handle_box("lift", LIFT)
FRAMES = SOUND.frames
LATE = slice(50, None)


def rollout(states=FRAMES, first_frame=0, **changes):
    """Faultless measures, but for each `name=(where, value)`. The rules read nothing else."""
    measures = {name: np.zeros(states) for name in ("body_error", "floor_depth", "self_depth")}
    measures |= {name: np.ones(states) for name in ("height", "captured_height")}
    measures |= {name: np.zeros((states, 1)) for name in ("object_error", "interaction_error", "depth", "mesh_gap")}
    measures |= {name: np.ones((states, 3, 1), bool) for name in ("required", "touching")}
    measures |= {name: np.zeros(states - 1) for name in ("drift", "unexplained_force", "torque")}
    for name, (where, value) in changes.items():
        measures[name][where] = value
    trajectory = Trajectory(first_frame, "plan", "human", "", None, None, None)
    return Rollout(trajectory, FRAMES, "", (), (), (), np.zeros((states, 52, 3)), *[None] * 4, Measures(**measures))


def judged(capture, played, **limits):
    return verdict(capture, infer_zones(capture, ContactConfig()), played, Limits(**limits))


def with_object(**changes):
    return replace(SOUND, objects=(replace(SOUND.objects[0], **changes),))


def spun():
    rotations = SOUND.objects[0].rotations.copy()
    rotations[LATE] = multiply(rotations[LATE], from_rotvec(np.array([0, 0, np.pi / 2])))
    return with_object(rotations=rotations)


def test_a_sound_clip_that_is_played_well_is_kept_whole():
    result = judged(SOUND, rollout())
    assert (result.kept, result.rule, result.cause, result.frames) == (True, "", "", (0, FRAMES - 1))


@pytest.mark.parametrize(
    ("changes", "rule", "frames", "lifted_by"),
    [
        ({"height": (50, 0.3)}, Rule.FALL, (50, 50), {"fall_share": 0.2}),
        ({"body_error": (50, 0.5)}, Rule.BODY_DISTANCE, (50, 50), {"body_distance": 1}),
        ({"object_error": (50, 0.5)}, Rule.OBJECT_DISTANCE, (50, 50), {"object_distance": 1}),
        ({"interaction_error": (50, 0.6)}, Rule.INTERACTION_DISTANCE, (50, 50), {"interaction_distance": 1}),
        ({"touching": (np.s_[50:61, 1], False)}, Rule.LOST_CONTACT, (50, 60), {"lost_contact_frames": 11}),
        ({"drift": (50, 0.001)}, Rule.REPLAY, (50, 50), {"replay_drift": 0.01}),
        ({"torque": (50, 601)}, Rule.TORQUE, (50, 50), {"torque": 700}),
        ({"unexplained_force": (LATE, 0.02)}, Rule.UNEXPLAINED_FORCE, (50, 50), {"mean_unexplained_force": 0.02}),
        ({"object_error": (LATE, 0.17)}, Rule.OBJECT_ERROR, (50, 50), {"mean_object_error": 0.2}),
        ({"depth": (50, 0.07)}, Rule.PENETRATION, (50, 50), {"peak_depth": 0.1}),
        ({"depth": (LATE, 0.02)}, Rule.PENETRATION, (50, 50), {"mean_depth": 0.02}),
        ({"mesh_gap": (LATE, 0.04)}, Rule.MESH_GAP, (50, 50), {"mean_mesh_gap": 0.04}),
    ],
)
def test_each_rule_rejects_with_its_frames_until_its_limit_is_lifted(changes, rule, frames, lifted_by):
    result = judged(SOUND, rollout(**changes))
    assert (result.kept, result.rule, result.frames) == (False, rule, frames)
    assert result.cause == (Cause.SUPPORT_THROUGH_PENETRATION if rule == Rule.PENETRATION else Cause.OUT_OF_BUDGET)
    assert "50" in result.message
    assert judged(SOUND, rollout(**changes), **lifted_by).kept


@pytest.mark.parametrize(
    "name", ["body_error", "object_error", "depth", "mesh_gap", "drift", "unexplained_force", "torque"]
)
def test_a_measure_that_is_nan_fails(name):
    assert first_failure(rollout(**{name: (50, np.nan)}), Limits()).frame == 50


def test_depth_is_averaged_over_the_frames_in_contact():
    brief = {"required": (LATE, False), "touching": (LATE, False), "depth": (slice(50), 0.012)}
    assert first_failure(rollout(**brief), Limits()) == (Rule.PENETRATION, 0)


def test_the_earliest_failure_counts_in_the_frames_of_the_capture():
    assert first_failure(rollout(60, 20, height=(40, 0), torque=(30, 900)), Limits()) == (Rule.TORQUE, 50)


def test_the_message_names_the_hand_that_lets_go():
    assert "The right hand loses" in judged(SOUND, rollout(touching=(np.s_[50:, 1], False))).message


@pytest.mark.parametrize(
    ("played", "missing"),
    [(rollout(119), (119, 119)), (rollout(80), (80, 119)), (rollout(100, 20), (0, 19)), (None, (0, 119))],
)
def test_an_incomplete_clip_is_out_of_budget(played, missing):
    result = judged(SOUND, played)
    assert (result.kept, result.rule, result.cause, result.frames) == (False, "incomplete", "out of budget", missing)


@pytest.mark.parametrize(
    ("capture", "cause", "frames"),
    [
        (with_object(soft=True), Cause.SOFT_OBJECT, (0, 119)),
        (faults.teleported_object(SOUND, slice(50, 70)), Cause.OBJECT_JUMP, (50, 70)),
        (faults.teleported_object(SOUND, slice(119, None), (0.2, 0, 0)), Cause.OBJECT_JUMP, (119, 119)),
        (spun(), Cause.OBJECT_JUMP, (50, 50)),
        (faults.distant_object(SOUND), Cause.NOTHING_COULD_HOLD, (39, 84)),
        (faults.distant_object(SOUND, slice(2, 10)), Cause.NOTHING_COULD_HOLD, (7, 13)),
        (faults.flipped_hand(SOUND, "L_Wrist", slice(50, 70)), Cause.FLIPPED_HAND, (50, 69)),
    ],
)
def test_a_fault_of_the_capture_rejects_it_however_well_it_is_played(capture, cause, frames):
    for played in (rollout(), None):
        result = judged(capture, played)
        assert (result.kept, result.rule, result.cause) == (False, Rule.CAPTURE, cause)
        assert result.frames == pytest.approx(frames, abs=2 * (cause == Cause.NOTHING_COULD_HOLD))


@pytest.mark.parametrize(
    ("shift", "words"), [((-0.4, 0, 0), "person is up to"), ((0, 0, -0.1), "0.10 m inside the floor")]
)
def test_overlap_in_the_capture_is_blamed_only_if_the_rollout_fails_there(shift, words):
    capture = with_object(positions=SOUND.objects[0].positions + shift)
    assert judged(capture, rollout()).kept
    result = judged(capture, rollout(height=(40, 0)))
    assert (result.rule, result.cause) == (Rule.FALL, Cause.SUPPORT_THROUGH_PENETRATION) and words in result.message


def test_an_object_briefly_out_of_reach_is_blamed_only_if_the_rollout_fails_there():
    capture, lenient = faults.distant_object(SOUND, slice(60, 61), 0.5), {"fault_frames": 20}
    assert judged(capture, rollout(), **lenient).kept
    assert judged(capture, rollout(height=(65, 0)), **lenient).cause == Cause.NOTHING_COULD_HOLD
    assert judged(capture, rollout(height=(110, 0)), **lenient).cause == Cause.OUT_OF_BUDGET


def test_a_negative_limit_is_refused_by_name():
    with pytest.raises(ConfigError, match="mean_depth must be 0 or more"):
        Limits(mean_depth=-0.01)


def test_no_real_clip_has_a_fault_once_its_hands_are_turned_back(shared):
    data = shared / "data" / "omomo"
    for recording in intermimic.find(data / "raw", data / "objects"):
        capture = unflipped(recording.read())
        assert capture_faults(capture, infer_zones(capture, ContactConfig()), Limits()) == [], capture.name
