"""A person in a T pose, whose left hand reaches to y = 0.85, and a box that moves by hand or in MuJoCo."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from hoirefine.errors import ConfigError
from hoirefine.motion.arrays import FPS
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Mesh, RigidObject, Support
from hoirefine.motion.clip import NEUTRAL, PENALIZE, PROMOTE
from hoirefine.motion.rotations import from_rotvec, multiply, rotate
from hoirefine.motion.shapes import spheres
from hoirefine.synthetic.demo import LIFT, SLIDE
from hoirefine.synthetic.faults import floating_feet, hands_short, noisy_object
from hoirefine.synthetic.handling import handle_box
from hoirefine.synthetic.posing import at_rest, turned
from hoirefine.tracking.causes import capture_faults
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import ANY_PART, HANDS, required_contacts

X, Y, Z = np.eye(3)
UNTURNED = np.array([1.0, 0, 0, 0])
FRAMES, HALF = 60, 0.15
TIMES = np.arange(FRAMES)[:, None] / FPS
CUBE = trimesh.creation.box([2 * HALF] * 3)
MESH = Mesh(np.array(CUBE.vertices), np.array(CUBE.faces, np.int32))
BODY = human()


def cube(positions, rotations=UNTURNED):
    return RigidObject("cube", MESH, 1.0, np.zeros((FRAMES, 3)) + positions, np.zeros((FRAMES, 4)) + rotations)


def standing(shift=0.0):
    return at_rest(np.zeros((FRAMES, 3)) + 0.935 * Z + shift)


def outermost(person, link, direction):
    """The point of a link, or of what hangs from it, that reaches farthest in a direction in frame 0."""
    solid = spheres(BODY)
    skin = solid.posed(person.positions[0], person.rotations[0]) + solid.radii[:, None] * direction
    skin = skin[np.isin(solid.links, BODY.subtree(link))]
    return skin[(skin @ direction).argmax()]


def simulated(position, velocity, spin=(0, 0, 0), wait=0):
    """A cube that rests for `wait` frames, and is then let go with a velocity."""
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><default><geom friction="0.5" solref="0.02 0.4"/></default><option timestep="{1 / 600}"/>
        <worldbody><geom type="plane" size="9 9 1"/>
        <body><freejoint/><geom type="box" size="{HALF} {HALF} {HALF}"/></body></worldbody></mujoco>"""
    )
    data = mujoco.MjData(model)
    data.qpos[:3], data.qvel[:] = position, [*velocity, *spin]
    poses = []
    for frame in range(FRAMES):
        poses.append(data.qpos.copy())
        mujoco.mj_step(model, data, 20 * (frame >= wait))
    return cube(*np.hsplit(np.array(poses), [3]))


def scene(person, *objects, **fields):
    return Capture("clip", "test", "someone", person, objects, **fields)


def infer(capture):
    return infer_zones(capture, ContactConfig())


def promoted(zones, frames=slice(None), item=0):
    return {BODY.links[link] for link in np.flatnonzero((zones.labels[frames, :, item] == PROMOTE).any(0))}


def beside_left_hand(gap):
    return outermost(standing(), "L_Wrist", Y) + (HALF + gap) * Y


@pytest.fixture(scope="module")
def lift():
    return handle_box("lift", LIFT)


@pytest.mark.parametrize("gap", [0.0, 0.03, 0.08, 0.15])
def test_a_hand_short_of_a_hovering_object_holds_it(gap):
    zones = infer(scene(standing(), cube(beside_left_hand(gap))))
    assert zones.driven.all()
    assert (required_contacts(zones)[..., 0] == [True, False, True]).all()
    assert zones.distances.min() == pytest.approx(gap, abs=0.003)


def test_zones_around_a_resting_object_go_by_distance():
    toe = outermost(standing(), "L_Ankle", X)
    zones = infer(scene(standing(), cube([toe[0] + HALF + 0.04, toe[1], HALF])))
    assert not zones.driven.any() and promoted(zones) == set()
    assert (zones.labels[:, BODY.indices("L_Toe", "Head"), 0] == [NEUTRAL, PENALIZE]).all()


def test_a_support_explains_an_object_off_the_floor():
    centre = beside_left_hand(0.03)
    table = Support("table", centre - (HALF + 0.02) * Z, np.array([0.1, 0.1, 0.02]), UNTURNED)
    zones = infer(scene(standing(), cube(centre), supports=(table,)))
    assert not zones.driven.any() and promoted(zones) == set()


def test_both_hands_hold_from_before_the_lift_until_after_it(lift):
    required = required_contacts(infer(noisy_object(hands_short(lift))))[:, HANDS, 0]
    assert required[34:92].all()
    assert not required[:24].any() and not required[104:].any()


def test_hands_short_of_a_box_that_slides_along_the_floor_push_it():
    zones = infer(hands_short(handle_box("slide", SLIDE)))
    assert zones.driven[48:58].all() and not zones.driven[:30].any() and not zones.driven[75:].any()
    assert required_contacts(zones)[38:68, HANDS].all()


def test_a_hand_that_lingers_as_near_as_it_held_touches_too():
    spot = beside_left_hand(0.03)
    shelf = Support("shelf", spot - (HALF + 0.02) * Z, np.array([0.1, 0.1, 0.02]), UNTURNED)
    rise = np.interp(TIMES * FPS, [10, 24], [0.25, 0]) * Z
    away = np.interp(TIMES * FPS, [28, 34, 38, 44], [0, -0.2, -0.2, 0]) * Y
    zones = infer(scene(standing(rise + away), cube(spot + rise), supports=(shelf,)))
    left = required_contacts(zones)[:, 0, 0]
    assert left[:28].all() and not left[31:42].any() and left[46:].all() and not zones.driven[30:].any()


def test_a_foot_pushes_what_slides_steadily_ahead_of_it():
    toe, travel = outermost(standing(), "L_Ankle", X), 0.4 * TIMES * X
    zones = infer(scene(standing(travel), cube(np.add([toe[0] + HALF + 0.04, toe[1] + 0.12, HALF], travel))))
    assert zones.driven.all() and required_contacts(zones)[:, ANY_PART].all()
    assert promoted(zones) <= {"L_Ankle", "L_Toe"}


@pytest.mark.parametrize("noise", [0, 0.002])
@pytest.mark.parametrize("velocity", [(1.5, 0, 0), (4, 0, 0), (4, 0, 3)])
def test_a_kick_promotes_the_foot_for_a_moment(velocity, noise):
    toe = outermost(standing(), "L_Ankle", X)
    kicked = simulated([toe[0] + HALF + 0.03, toe[1] + 0.12, HALF], velocity, wait=20)
    capture = noisy_object(scene(standing(), kicked), noise)
    zones = infer(capture)
    assert set() < promoted(zones, slice(18, 23)) <= {"L_Ankle", "L_Toe"}
    assert promoted(zones, slice(15)) == promoted(zones, slice(26, None)) == set()
    assert capture_faults(capture, zones, Limits()) == []


@pytest.mark.parametrize("noise", [0, 0.002])
@pytest.mark.parametrize("spin", [(0, 0, 0), (6, 2, 0)])
def test_a_thrown_object_is_not_held_even_as_it_passes_the_hand(spin, noise):
    capture = noisy_object(scene(standing(), simulated(beside_left_hand(0.03), (0, 0.1, 3), spin, wait=15)), noise)
    zones = infer(capture)
    assert required_contacts(zones)[:10, 0].all()
    assert zones.distances[31:35].min() < 0.12
    assert not zones.driven[17:38].any() and promoted(zones, slice(17, None)) == set()
    assert capture_faults(capture, zones, Limits()) == []


@settings(max_examples=25)
@given(st.floats(0.3, 2), st.floats(0, 3), st.tuples(*[st.floats(-6, 6)] * 3), st.sampled_from([0, 0.002]))
def test_whatever_falls_bounces_and_tumbles_needs_nobody(height, speed, spin, noise):
    capture = noisy_object(scene(standing(), simulated([2, 0, height], (speed, 0, 0), spin)), noise)
    assert capture_faults(capture, infer(capture), Limits()) == []


def seated(gap):
    person = standing()
    for side in "LR":
        person = turned(turned(person, f"{side}_Hip", from_rotvec(-1.57 * Y)), f"{side}_Knee", from_rotvec(1.57 * Y))
    solid = spheres(BODY)
    bottom = (solid.posed(person.positions[0], person.rotations[0])[:, 2] - solid.radii)[solid.links == 0].min()
    person = replace(person, positions=person.positions + (2 * HALF + gap - bottom) * Z)
    return scene(person, cube(HALF * Z))


@pytest.mark.parametrize("gap", [0.0, 0.07])
def test_someone_who_sits_on_an_object_touches_it(gap):
    zones = infer(seated(gap))
    assert not zones.driven.any() and required_contacts(zones)[:, ANY_PART].all()
    assert promoted(zones) <= {"Pelvis", "L_Hip", "R_Hip"}


@pytest.mark.parametrize("floating", [0, 0.07])
def test_knees_and_hands_on_the_floor_are_not_penalized(floating):
    person = turned(standing(), "Pelvis", from_rotvec(1.45 * Y))
    for side, sign in (("L", 1), ("R", -1)):
        person = turned(turned(person, f"{side}_Hip", from_rotvec(-1.45 * Y)), f"{side}_Knee", from_rotvec(1.85 * Y))
        person = turned(person, f"{side}_Shoulder", from_rotvec(-sign * 1.1 * X))
    person = replace(person, positions=person.positions - outermost(person, "Pelvis", -Z) * Z)
    labels = infer(floating_feet(scene(person, cube([3, 0, HALF])), floating)).labels[..., 0]
    assert (labels[:, BODY.indices("L_Knee", "R_Knee", "L_Middle3", "R_Middle3")] == NEUTRAL).all()
    assert (labels[:, BODY.indices("Pelvis", "Chest", "Head")] == PENALIZE).all()


@given(st.floats(0, 0.005), st.integers(0, 999))
def test_noise_does_not_set_a_resting_object_in_motion(noise, seed):
    toe = outermost(standing(), "L_Ankle", X)
    zones = infer(noisy_object(scene(standing(), cube([toe[0] + HALF + 0.06, toe[1], HALF])), noise, seed))
    assert not zones.driven.any() and promoted(zones) == set()


def labelled(capture, link, frames):
    labels = np.full((capture.frames, 52, 1), PENALIZE, np.int8)
    labels[frames, BODY.links.index(link)] = PROMOTE
    return replace(capture, source_labels=labels)


def test_what_the_source_promotes_stays_promoted_however_far_it_is():
    zones = infer(labelled(scene(standing(), simulated([2, 0, 2], (0, 0, 0))), "R_Thumb3", slice(3, 9)))
    assert np.argwhere(zones.labels[..., 0] == PROMOTE).tolist() == [
        [t, BODY.links.index("R_Thumb3")] for t in range(3, 9)
    ]


def test_a_hand_that_the_source_misses_is_added_while_it_carries(lift):
    zones = infer(labelled(hands_short(lift), "L_Wrist", slice(33, 93)))
    right = required_contacts(zones)[:, 1, 0]
    assert right[45:82].all() and not right[:36].any()
    assert {link for link in promoted(zones) if link.startswith("L_")} == {"L_Wrist"}


def test_sitting_is_added_to_a_source_that_labels_only_hands():
    assert required_contacts(infer(labelled(seated(0.05), "L_Wrist", slice(2))))[:, ANY_PART].all()


def test_an_object_that_rides_on_a_held_one_is_not_held_itself():
    tray = beside_left_hand(0.02)
    zones = infer(scene(standing(), cube(tray), cube(tray + 2 * HALF * Z + 0.05 * Y)))
    assert (zones.driven == [True, False]).all()
    assert promoted(zones, item=0) and not promoted(zones, item=1)


def test_an_object_stacked_on_a_resting_one_needs_nobody():
    assert not infer(scene(standing(), cube([2, 0, HALF]), cube([2, 0, 3 * HALF]))).driven.any()


def test_an_object_held_past_its_balance_is_driven():
    tilt, tall = from_rotvec(0.6 * Y), replace(MESH, vertices=MESH.vertices * [1, 1, 4])
    height = -rotate(tilt, tall.vertices)[:, 2].min()
    assert infer(scene(standing(), replace(cube([2, 0, height], tilt), mesh=tall))).driven.all()


@settings(max_examples=5)
@given(st.floats(-3, 3), st.floats(-50, 50))
def test_it_does_not_matter_where_in_the_room_a_clip_plays(lift, heading, shift):
    def moved(thing):
        turn = from_rotvec(heading * Z)
        return replace(
            thing, positions=rotate(turn, thing.positions) + shift * X, rotations=multiply(turn, thing.rotations)
        )

    elsewhere = replace(lift, human=moved(lift.human), objects=(moved(lift.objects[0]),))
    assert (required_contacts(infer(elsewhere)) == required_contacts(infer(lift))).all()


@pytest.mark.parametrize("frames", [1, 2, 4, 5])
def test_the_shortest_clips_get_zones(frames):
    def cut(thing):
        return replace(thing, positions=thing.positions[:frames], rotations=thing.rotations[:frames])

    capture = scene(cut(standing()), cut(cube(beside_left_hand(0.03))))
    zones = infer(capture)
    assert required_contacts(zones)[:, 0].all() and capture_faults(capture, zones, Limits()) == []


def test_a_negative_setting_is_refused_by_name():
    with pytest.raises(ConfigError, match="reach must be 0 or more"):
        ContactConfig(reach=-1)
