"""The canonical body holds its T pose, with a box on the floor or dropped on its left hand."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import trimesh

from hoirefine.errors import ClipError
from hoirefine.formats import intermimic
from hoirefine.formats.mujoco import Card, write_clip
from hoirefine.judging.choice import best
from hoirefine.judging.judge import judge
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Mesh, RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import WORLD, Trajectory
from hoirefine.motion.rotations import inverse, multiply
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.synthetic.posing import at_rest
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.iet import Rule
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure
from hoirefine.tracking.summary import after

BODY, FRAMES, MASS = human(), 14, 0.5
ON_FLOOR, ON_HAND = (1, 0, 0.05), (-0.07, 0.7, 1.42)


def resting(position):
    cube = trimesh.creation.box([0.1] * 3)
    mesh = Mesh(np.array(cube.vertices), np.array(cube.faces, np.int32))
    item = RigidObject("box", mesh, MASS, np.tile(position, (FRAMES, 1)), np.tile([1.0, 0, 0, 0], (FRAMES, 1)))
    return Capture("clip", "test", "someone", at_rest(np.tile([0, 0, 0.94], (FRAMES, 1))), (item,))


def played(capture, first=0, frames=FRAMES, push=0.0):
    """Start in a frame of the capture, with zero as every target. `push` is a hidden upward force on the object."""
    item, person = capture.objects[0], capture.human
    corners = item.mesh.vertices[:: 1 + len(item.mesh.vertices) // 200]
    scene = Scene(scene_xml(BODY, [item], [ConvexParts(corners, np.zeros(len(corners), np.int32))]), BODY)
    model, data = scene.model, mujoco.MjData(scene.model)
    data.qpos[:7] = *person.positions[first, 0], *person.rotations[first, 0]
    data.qpos[-7:] = *item.positions[first], *item.rotations[first]
    for joint in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_BALL):
        link = BODY.links.index(model.body(model.jnt_bodyid[joint]).name)
        data.joint(joint).qpos = multiply(
            inverse(person.rotations[first, BODY.parents[link]]), person.rotations[first, link]
        )
    data.qfrc_applied[-4] = push
    states = []
    for _ in range(frames):
        states.append((data.qpos.copy(), data.qvel.copy()))
        mujoco.mj_step(model, data, scene.substeps)
    qpos, qvel = map(np.array, zip(*states, strict=True))
    return Trajectory(first, "test", BODY.name, scene.xml, qpos, qvel, np.zeros((frames - 1, model.nu)))


def judged(capture, trajectory):
    return judge(capture, infer_zones(capture, ContactConfig()), BODY, trajectory)


CAPTURE = resting(ON_FLOOR)
TRAJECTORY = played(CAPTURE)


def test_a_true_trajectory_replays_exactly_and_the_floor_bears_the_box():
    rollout = judged(CAPTURE, TRAJECTORY)
    assert first_failure(rollout, Limits()) is None and rollout.measures.drift.max() == 0
    contacts = rollout.contacts
    under_box = (contacts.state == FRAMES - 1) & (contacts.solids == [WORLD, len(BODY.links)]).all(1)
    assert contacts.force[under_box].sum(0) == pytest.approx([0, 0, MASS * 9.81], abs=0.05)
    figures = after(CAPTURE, rollout, BODY)
    assert figures.floor_gap < 0.005 and figures.e_o < 0.002 and figures.e_h < 0.03


def test_touch_goes_to_the_hand_that_bears_the_box():
    capture = resting(ON_HAND)
    measures = judged(capture, played(capture)).measures
    assert measures.touching[..., 0].any(0).tolist() == [True, False, True]
    assert 0 < measures.mesh_gap.max() < 0.005


def test_errors_are_against_the_frames_that_the_states_stand_for():
    item = CAPTURE.objects[0]
    moving = replace(
        CAPTURE, objects=(replace(item, positions=item.positions + np.arange(FRAMES)[:, None] * [0.01, 0, 0]),)
    )
    rollout = judged(moving, played(CAPTURE, first=10, frames=3))
    assert rollout.frames == range(10, 13)
    assert rollout.measures.object_error[:, 0] == pytest.approx([0.1, 0.11, 0.12], abs=0.001)


def test_a_hidden_force_does_not_replay():
    capture = resting((1, 0, 1))
    assert first_failure(judged(capture, played(capture, push=MASS * 9.81)), Limits()) == (Rule.REPLAY, 0)


def test_a_solver_that_stops_early_shows_as_unexplained_force():
    hasty = replace(TRAJECTORY, scene_xml=re.sub(r' iterations="\d+"', ' iterations="0"', TRAJECTORY.scene_xml))
    assert judged(CAPTURE, hasty).measures.unexplained_force.mean() > 0.01
    assert judged(CAPTURE, TRAJECTORY).measures.unexplained_force.mean() < 0.001


@pytest.mark.parametrize("states", [1, 6])
def test_a_trajectory_that_diverges_is_cut_before_it_does(states):
    qvel = TRAJECTORY.qvel.copy()
    qvel[states:] = np.nan
    assert first_failure(judged(CAPTURE, replace(TRAJECTORY, qvel=qvel)), Limits()) == (Rule.INCOMPLETE, states)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"ctrl": TRAJECTORY.ctrl[1:]}, "the scene needs"),
        ({"first_frame": 1}, "do not fit 14 frames"),
        ({"qpos": TRAJECTORY.qpos * np.nan}, "first state is not finite"),
        ({"scene_xml": TRAJECTORY.scene_xml.replace('mass="0.5"', 'mass="0.1"')}, "object masses"),
        ({"scene_xml": TRAJECTORY.scene_xml.replace("<option ", '<option gravity="0 0 -1" ')}, "gravity"),
    ],
)
def test_a_trajectory_that_is_not_of_this_clip_is_refused(changes, words):
    with pytest.raises(ClipError, match=words):
        judged(CAPTURE, replace(TRAJECTORY, **changes))


def test_the_best_rollout_passes_with_the_least_error_or_else_lasts_longest():
    def off(distance, frames=FRAMES):
        return judged(CAPTURE, played(resting(np.add(ON_FLOOR, [distance, 0, 0])), frames=frames))

    exact, near, far, lost, short, shorter = off(0), off(0.05), off(0.2), off(0.6), off(0, 9), off(0, 5)
    ranked = [exact, near, far, short, shorter, lost]
    assert [best(ranked[rank:][::-1]) for rank in range(len(ranked))] == ranked


def test_the_measures_are_those_of_the_independent_referee(shared, tmp_path):
    """A real clip, from which the body strays at once: it kicks and hits the box, so that no measure is zero."""
    data, clip = shared / "data" / "omomo", "sub8_largebox_000"
    capture = intermimic.find(data / "raw" / f"{clip}.pt", data / "objects", data / "masses.csv")[0].read()
    rollout = judged(capture, replace(played(capture, first=50, frames=capture.frames), first_frame=0))
    write_clip(tmp_path / clip, Card(clip, False, None, "", "", (), {}), rollout)
    report = tmp_path / "report.json"
    subprocess.run(
        [sys.executable, shared / "tools" / "referee.py", tmp_path, "--only", clip, "--json", report], check=True
    )
    (theirs,), ours = json.loads(report.read_text())["clips"], rollout.measures
    touching = ours.touching[:, 2]
    assert theirs["e_h"] == pytest.approx(100 * ours.body_error.mean(), rel=1e-5)
    assert theirs["e_o"] == pytest.approx(100 * ours.object_error.mean(), rel=0.01)
    assert theirs["depth"] == pytest.approx(1000 * ours.depth[touching].mean(), rel=1e-5)
    assert theirs["gap"] == pytest.approx(1000 * ours.mesh_gap[touching].mean(), abs=20 - 1000 * Limits().mean_mesh_gap)
    assert theirs["floor"] == pytest.approx(1000 * ours.floor_depth.max(), rel=1e-5)
    assert theirs["self"] == pytest.approx(1000 * ours.self_depth.max(), abs=1e-6)
    lenient = Limits(body_distance=9, object_distance=9, interaction_distance=9, fall_share=0, peak_depth=9)
    assert first_failure(rollout, replace(lenient, lost_contact_frames=theirs["lost"] - 1)).rule == Rule.LOST_CONTACT
    assert set(theirs["faults"]) <= {
        "left the reference by 0.5 m",
        "contact lost over 10 frames",
        "object error over 10 cm",
    }
