from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoirefine.formats import intermimic
from hoirefine.motion.body import human
from hoirefine.motion.rotations import angle_between, from_rotvec, rotate
from hoirefine.synthetic.demo import LIFT
from hoirefine.synthetic.faults import flipped_hand
from hoirefine.synthetic.handling import handle_box
from hoirefine.synthetic.posing import turned
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import required_contacts
from hoirefine.tracking.stretches import stretches
from hoirefine.tracking.unflip import unflipped
from hoirefine.tracking.wrists import arm_of, flipped_frames

LIFTING = handle_box("lift", LIFT)
X, Y, Z = np.eye(3)


def rolled(person, joint, axis, angles):
    """Turn a joint about one of its own axes."""
    own_axis = rotate(person.rotations[:, human().links.index(joint)], axis)
    return turned(person, joint, from_rotvec(own_axis * angles[:, None]))


def during(start, stop, ramp=1):
    return np.interp(np.arange(LIFTING.frames), [start - ramp, start, stop - 1, stop], [0, 1, 1, 0])


def assert_mended(person):
    capture = unflipped(replace(LIFTING, human=person))
    mended, notes = capture.human, capture.notes
    assert len(notes) == 1
    assert angle_between(mended.rotations, LIFTING.human.rotations).max() < 0.2
    assert np.abs(mended.positions - LIFTING.human.positions).max() < 0.03
    return notes[0]


def test_a_sound_person_is_left_as_it_is():
    assert unflipped(LIFTING) is LIFTING


@given(st.sampled_from(human().hands), st.integers(0, 118), st.integers(1, 119))
def test_a_flipped_stretch_is_found_and_turned_back(wrist, start, length):
    frames = range(LIFTING.frames)[start : start + length]
    person = flipped_hand(LIFTING, wrist, slice(frames.start, frames.stop)).human
    assert stretches(flipped_frames(person, wrist, Limits())) == [frames]
    if 1 < start < 117 and frames.stop not in (118, 119):
        where = f"frames {frames[0]} to {frames[-1]}" if len(frames) > 1 else f"frame {frames[0]}"
        assert f"{wrist} back over in {where}" in assert_mended(person)


def test_a_flip_about_the_hand_itself_is_turned_back_though_resampling_spread_it():
    assert_mended(rolled(LIFTING.human, "L_Wrist", Y, np.pi * during(50, 80, ramp=2)))


def test_a_flip_that_elbow_and_wrist_share_is_turned_back():
    arm, share = arm_of(LIFTING.human, "L_Wrist"), during(50, 80)
    roll = rotate(arm.forearm, arm.axis) * share[:, None]
    assert_mended(
        turned(turned(LIFTING.human, "L_Wrist", from_rotvec((np.pi - 1) * roll)), "L_Elbow", from_rotvec(roll))
    )


@pytest.mark.parametrize(
    "person",
    [
        flipped_hand(LIFTING, "L_Wrist").human,
        rolled(rolled(LIFTING.human, "L_Wrist", Y, np.full(120, -1.0)), "L_Elbow", Y, np.full(120, -1.5)),
        rolled(LIFTING.human, "L_Wrist", X, np.pi * during(50, 80)),
    ],
    ids=["throughout", "twisted at elbow and wrist", "folded back"],
)
def test_a_hand_in_doubt_is_left_to_be_rejected(person):
    assert unflipped(replace(LIFTING, human=person)).human is person
    assert flipped_frames(person, "L_Wrist", Limits()).any() and not flipped_frames(person, "R_Wrist", Limits()).any()


@pytest.mark.parametrize(("clip", "hand"), [("sub2_largetable_004", 1), ("sub3_woodchair_000", 0)])
def test_real_flipped_hands_come_to_hold_their_object(shared, clip, hand):
    data = shared / "data" / "omomo"
    capture = intermimic.find(data / "raw" / f"{clip}.pt", data / "objects")[0].read()
    capture = unflipped(capture)
    assert not flipped_frames(capture.human, human().hands[hand], Limits()).any()
    assert required_contacts(infer_zones(capture, ContactConfig()))[80:95, hand].all()
