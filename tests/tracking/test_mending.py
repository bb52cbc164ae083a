"""What `contacts` mends in a capture, and what it leaves alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Support
from hoirefine.motion.rotations import angle_between, from_rotvec, multiply, rotate
from hoirefine.motion.surface import surface
from hoirefine.store.files import Files
from hoirefine.synthetic import faults, props
from hoirefine.synthetic.acting import X, Y, Z
from hoirefine.synthetic.demo import LIFT
from hoirefine.synthetic.handling import handle_box
from hoirefine.synthetic.scenes import scene, sound_scene
from hoirefine.tracking.causes import Cause, capture_faults
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.glitches import without_glitches
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.mending import mended
from hoirefine.tracking.metrics import object_error
from hoirefine.tracking.required import HANDS, required_contacts
from hoirefine.tracking.tools import with_joints

CONFIG = ContactConfig()
SOUND = handle_box("lift", LIFT)


def causes(capture):
    return [fault.cause for fault in capture_faults(capture, infer_zones(capture, CONFIG), Limits())]


def tops(capture):
    return [support.centre[2] + support.half_size[2] for support in mended(capture, CONFIG).supports]


@pytest.mark.parametrize("kind", ["mid_grasp", "throwing", "stacking"])
def test_a_sound_capture_comes_through_as_it_is(kind):
    capture = scene(kind)
    assert mended(capture, CONFIG) is capture


@settings(max_examples=25)
@given(st.integers(4, 108), st.integers(1, 6), st.floats(0.06, 2))
def test_a_leap_of_any_size_that_returns_soon_is_bridged(start, frames, size):
    capture = without_glitches(faults.teleported_object(SOUND, slice(start, start + frames), size * Y), CONFIG)
    assert np.abs(capture.objects[0].positions - SOUND.objects[0].positions).max() < 0.01
    assert capture.notes[0].startswith("Bridged glitches of the box in frame") and capture.human is SOUND.human


def test_a_snap_is_eased_but_a_large_jump_is_left_to_be_rejected():
    snapped = mended(faults.teleported_object(SOUND, slice(60, None), 0.1 * Y), CONFIG)
    assert np.abs(np.diff(snapped.objects[0].positions[:, 1])).max() < 0.02
    assert snapped.notes == ("Eased snaps of the box in frame 60",)
    assert Cause.OBJECT_JUMP in causes(mended(faults.teleported_object(SOUND, slice(50, 70), 0.3 * Y), CONFIG))


def test_two_snaps_in_a_row_are_one_jump():
    twice = faults.teleported_object(
        faults.teleported_object(SOUND, slice(60, None), 0.12 * Y), slice(61, None), 0.12 * Y
    )
    assert without_glitches(twice, CONFIG) is twice


TIMES = np.arange(SOUND.frames)[:, None] / 30


@pytest.mark.parametrize("height", [4.905 * (TIMES % 0.77) * (0.77 - TIMES % 0.77), 0.1 * np.sin(6 * np.pi * TIMES)])
def test_a_bounce_or_a_shake_is_no_glitch(height):
    capture = replace(SOUND, objects=(props.prop("ball", props.ball(0.1), 0.5, X + height * Z),))
    assert without_glitches(capture, CONFIG) is capture


def test_no_table_hides_a_lost_track():
    far_away = faults.teleported_object(SOUND, slice(None), (2, 0, 0.5))
    leaping = faults.teleported_object(SOUND, slice(0, 25), (0.1, 0, 0.5))
    assert not tops(far_away) and not tops(leaping)


def test_a_capture_without_objects_has_empty_zones():
    assert infer_zones(mended(replace(SOUND, objects=()), CONFIG), CONFIG).labels.shape == (SOUND.frames, 52, 0)


def test_the_glitches_of_a_poor_tracker_are_mended_in_object_and_person():
    capture = mended(faults.glitching(SOUND, np.random.default_rng(0)), CONFIG)
    assert angle_between(capture.objects[0].rotations, SOUND.objects[0].rotations).max() < 0.2
    assert np.abs(capture.human.positions - SOUND.human.positions).max() < 0.01 and not causes(capture)


def test_a_table_is_added_at_the_height_at_which_the_object_rests():
    capture = sound_scene("onto_table")
    bottom = capture.objects[0].positions[-1, 2] - 0.1
    assert tops(capture) == [pytest.approx(bottom, abs=0.002)]
    assert infer_zones(capture, CONFIG).driven[-1] and not infer_zones(mended(capture, CONFIG), CONFIG).driven[-1]
    assert len(tops(mended(capture, CONFIG))) == 1


def test_objects_at_one_height_share_a_table():
    assert len(tops(scene("one_in_each_hand"))) == 1


def test_no_table_is_added_under_a_held_object_or_where_the_person_passes():
    paused = handle_box("pause", replace(LIFT, box={1.2: (0.44, 0, 0), 2.1: (0.4, 0.34, 0)}, grip={0.2: 0, 1.1: 1}))
    assert not tops(faults.hands_short(paused, 0.05))
    capture = sound_scene("onto_table")
    ahead = np.linspace(-3, 1, capture.frames).clip(max=0)[:, None, None] * X + 0.45 * X
    assert not tops(replace(capture, human=replace(capture.human, positions=capture.human.positions + ahead)))


@pytest.mark.parametrize("kind", ["sitting", "leaning", "leaning_back"])
def test_what_bears_the_person_gets_a_firm_footing_and_nothing_else(kind):
    capture = mended(scene(kind), CONFIG)
    assert capture.objects[0].firm and len(capture.notes) == 1


def test_a_seat_is_added_only_where_there_is_none():
    stool = sound_scene("sitting").objects[0]
    assert tops(scene("sitting_on_nothing")) == [pytest.approx(2 * stool.positions[0, 2], abs=0.04)]
    bench = Support("bench", stool.positions[0], stool.mesh.vertices.max(0), stool.rotations[0])
    capture = replace(scene("sitting_on_nothing"), supports=(bench,))
    assert mended(capture, CONFIG) is capture


@pytest.mark.parametrize(
    ("swing", "pivots"), [((0.5, 0.3, 1), 1), ((0.5, 0, 1), 2), ((0, 0, 1), 3), ((0.5, 0, 0), 1), ((0, 0, 0), 1)]
)
def test_the_parts_of_a_tool_get_the_joint_that_their_motion_shows(swing, pivots, tmp_path):
    times = np.linspace(0, 6, SOUND.frames)[:, None]
    turns = swing[0] * np.sin(times) * X + swing[1] * np.sin(2 * times) * Y
    head = props.prop("head", props.box(0.1, 0.3, 0.04), 0.4, times * X / 6)
    handle = props.prop(
        "handle", props.box(0.03, 0.03, 1), 0.5, head.positions + rotate(from_rotvec(turns), Z / 2), turns
    )
    both = from_rotvec(swing[2] * times * Z / 4)
    parts = tuple(
        replace(o, part_of="mop", positions=rotate(both, o.positions), rotations=multiply(both, o.rotations))
        for o in (handle, head)
    )
    files = Files(tmp_path)
    joint = files.get(files.put(with_joints(replace(SOUND, objects=parts))), Capture).objects[1].joint
    assert joint.to == "handle" and len(joint.pivots) == pivots
    assert np.allclose(joint.pivots[0], [0 * Z, -Z / 2], atol=0.025)
    loose = with_joints(replace(SOUND, objects=(parts[0], replace(parts[1], positions=head.positions[::-1]))))
    assert loose.objects[1].joint is None and "unjoined" in loose.notes[0]


@pytest.mark.parametrize(
    ("mesh", "axes"), [(props.ball(0.1), 3), (props.cylinder(0.06, 0.104), 1), (props.box(0.03, 0.03, 1), 0)]
)
def test_only_the_spin_of_a_symmetric_object_is_no_error(mesh, axes):
    skin, rest = surface(mesh), (np.zeros(3), np.eye(4)[0])
    spin, tilt = (object_error((np.zeros(3), from_rotvec(turn)), rest, skin.landmarks) for turn in (Z, X))
    assert len(skin.spin_axes) == axes and (spin < 0.002) == (axes > 0) and (tilt < 0.002) == (axes == 3)


@pytest.mark.parametrize("kind", ["ball", "rolled_mat", "pole"])
def test_a_symmetric_object_comes_to_turn_with_the_hands_and_stays_where_it_was(kind):
    capture = scene(kind)
    (before,), (after,) = capture.objects, mended(capture, CONFIG).objects
    landmarks = surface(before.mesh).landmarks
    assert (
        object_error((after.positions, after.rotations), (before.positions, before.rotations), landmarks).max() < 1e-6
    )
    wrist = capture.human.rotations[:, human().links.index("L_Wrist")]
    grip = multiply(after.rotations * [1, -1, -1, -1], wrist)
    assert angle_between(grip[45], grip[-1]) < 0.1


def test_a_kicked_ball_comes_to_roll_and_then_needs_no_more_mending():
    capture = mended(sound_scene("kicking"), CONFIG)
    (ball,) = capture.objects
    turn, way = angle_between(*ball.rotations[-3:-1]), np.linalg.norm(np.diff(ball.positions[-3:-1], axis=0))
    assert turn * ball.positions[0, 2] == pytest.approx(way, rel=0.05) and not causes(capture)
    assert mended(capture, CONFIG) is capture


def test_a_hand_holds_the_carrier_and_not_what_rides_on_it():
    zones = infer_zones(scene("one_on_another"), CONFIG)
    assert zones.driven[-1].tolist() == [True, False]
    assert required_contacts(zones)[-1, HANDS].all(0).tolist() == [True, False]
