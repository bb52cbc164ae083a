import numpy as np
import pytest

from hoirefine.motion.body import human
from hoirefine.motion.rotations import angle_between, unrotate
from hoirefine.synthetic import faults
from hoirefine.synthetic.demo import LIFT, SET_ASIDE, SLIDE, demo_captures
from hoirefine.synthetic.handling import handle_box
from hoirefine.tracking.causes import Cause, capture_faults
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.noise import noise_level
from hoirefine.tracking.summary import before

SOUND = handle_box("lift", LIFT)


def figures(capture):
    return before(capture, infer_zones(capture, ContactConfig()))


def bone_error(person):
    parents = human().parents[1:]
    bones = unrotate(person.rotations[:, parents], person.positions[:, 1:] - person.positions[:, parents])
    return np.abs(bones - person.offsets[1:]).max()


@pytest.mark.parametrize("script", [LIFT, SET_ASIDE, SLIDE], ids=["lift", "set aside", "slide"])
def test_a_script_gives_smooth_motion_with_feet_on_the_floor_and_hands_on_the_box(script):
    capture = handle_box("clip", script)
    assert capture.frames == round(script.seconds * 30) and bone_error(capture.human) < 1e-5
    assert angle_between(capture.human.rotations[:-1], capture.human.rotations[1:]).max() < 0.25
    found = figures(capture)
    assert max(found.floor_gap, found.foot_slide, found.hand_gap, found.penetration) < 0.004


def test_floating_feet_and_short_hands_show_in_the_figures():
    assert figures(faults.floating_feet(SOUND, 0.05)).floor_gap == pytest.approx(0.05, abs=0.004)
    assert figures(faults.hands_short(SOUND, 0.03)).hand_gap == pytest.approx(0.03, abs=0.004)


@pytest.mark.parametrize("fault", [faults.floating_feet, faults.hands_short, faults.flipped_hand])
def test_a_fault_keeps_the_bones_and_spares_the_original(fault):
    positions = SOUND.human.positions.copy()
    spoiled = fault(SOUND).human
    assert bone_error(spoiled) < 1e-5 and np.abs(spoiled.positions - positions).max() > 0.02
    assert (SOUND.human.positions == positions).all()


def test_faults_of_the_object_have_the_size_asked_for():
    def shift(capture):
        return capture.objects[0].positions - SOUND.objects[0].positions

    assert noise_level(shift(faults.noisy_object(SOUND, 0.002))) == pytest.approx(0.002, rel=0.2)
    assert np.flatnonzero(shift(faults.teleported_object(SOUND, slice(7, 9))).any(1)).tolist() == [7, 8]
    assert np.linalg.norm(shift(faults.distant_object(SOUND, slice(40, 80))), axis=1).max() == pytest.approx(1)


def test_only_the_last_demo_capture_is_beyond_repair():
    found = [capture_faults(capture, infer_zones(capture, ContactConfig()), Limits()) for capture in demo_captures()]
    assert found[:3] == [[], [], []] and found[3][0].cause == Cause.OBJECT_JUMP
