"""Which stretches are kept, from measures that are made up. The box is handled about every five seconds."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoirefine.motion.rollout import Measures, Rollout, Trajectory
from hoirefine.repair.restarts import Restarts
from hoirefine.synthetic import faults
from hoirefine.synthetic.recording import long_recording
from hoirefine.tracking.causes import Cause, capture_faults
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.keeping import holds_interaction
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.parting import feasible_frames, parted
from hoirefine.tracking.required import required_contacts
from hoirefine.tracking.rules import failure_within
from hoirefine.tracking.stretches import stretches

CAPTURE = long_recording(20)
ZONES, FRAMES, LIMITS = infer_zones(CAPTURE, ContactConfig()), CAPTURE.frames, Limits()
REQUIRED = required_contacts(ZONES)
HELD = stretches(REQUIRED[:, 0, 0])[2][20]


def rollout(frames=range(FRAMES), **changes):
    """Faultless measures, but for each `name=(frames of the capture, values)`."""
    whole = {name: np.zeros(FRAMES) for name in ("body_error", "floor_depth", "self_depth")}
    whole |= {name: np.ones(FRAMES) for name in ("height", "captured_height")}
    whole |= {name: np.zeros((FRAMES, 1)) for name in ("object_error", "interaction_error", "depth", "mesh_gap")}
    whole |= {"required": REQUIRED, "touching": REQUIRED.copy()}
    steps = {name: np.zeros(FRAMES) for name in ("drift", "unexplained_force", "torque")}
    for name, (where, values) in changes.items():
        (whole | steps)[name][where] = values
    measures = {name: rows[frames] for name, rows in whole.items()} | {n: r[frames[:-1]] for n, r in steps.items()}
    trajectory, links = Trajectory(frames.start, "plan", "human", "", None, None, None), np.zeros((len(frames), 1, 3))
    return Rollout(trajectory, FRAMES, "", (), (), (), links, *[None] * 4, Measures(**measures))


def kept(*rollouts, limits=LIMITS):
    return [run for run, _ in parted(CAPTURE, ZONES, rollouts, limits)[0]]


@pytest.mark.parametrize("seen", [45, 28])
def test_a_stretch_ends_before_a_topple_begins_however_much_of_it_was_played(seen):
    topple = 0.005 * np.exp(np.arange(45) / 9)
    (run,) = kept(rollout(range(300 + seen), body_error=(slice(300, 345), topple)))
    assert run.start == 0 and 280 < run.stop <= 308 and topple[8] < 0.013


def test_a_stretch_ends_before_a_drop_and_starts_again_only_when_all_is_well():
    fall = np.minimum(9.81 / 2 * (np.arange(100) / 30) ** 2, 0.3)[:, None]
    lost = slice(HELD, HELD + 100)
    before, after = kept(rollout(object_error=(lost, fall), touching=(lost, False)))
    assert HELD - 20 < before.stop < HELD and after == range(HELD + 100, FRAMES)


def test_frames_that_spoil_a_mean_are_left_out_with_that_rule():
    runs, (said,) = parted(CAPTURE, ZONES, [rollout(mesh_gap=(slice(200, 400), 0.08))], LIMITS)
    assert [run for run, _ in runs] == [range(185), range(400, FRAMES)]
    assert (said.rule, said.frames) == ("mesh gap", (185, 399))


def test_length_and_contact_are_settings():
    broken = rollout(torque=(slice(90, None), 900))
    assert kept(broken) == [range(75)]
    assert kept(broken, limits=Limits(stretch_seconds=2.7)) == []
    assert kept(broken, limits=Limits(stretch_contact_frames=70)) == []


def test_a_kick_is_an_interaction_and_a_brush_or_the_start_of_a_grasp_is_not():
    brief, late, never = np.zeros((3, 60, 1), bool)
    brief[20:23], late[-5:] = True, True
    assert holds_interaction(brief, brief, LIMITS)
    assert not holds_interaction(brief, never, LIMITS) and not holds_interaction(late, late, LIMITS)


def test_each_fault_has_its_own_frames_and_only_those_are_not_planned():
    capture = faults.teleported_object(faults.flipped_hand(CAPTURE, frames=slice(480, 490)), slice(140, 160))
    capture = faults.teleported_object(capture, slice(300, 320))
    found = [(fault.cause, fault.frames) for fault in capture_faults(capture, ZONES, LIMITS) if fault.fatal]
    assert found == [(Cause.OBJECT_JUMP, (140, 160)), (Cause.OBJECT_JUMP, (300, 320)), (Cause.FLIPPED_HAND, (480, 489))]
    assert feasible_frames(capture, ZONES, LIMITS) == [range(137), range(164, 297), range(324, 477), range(493, 600)]
    soft = replace(CAPTURE, objects=(replace(CAPTURE.objects[0], soft=True),))
    assert feasible_frames(soft, ZONES, LIMITS) == [] == parted(soft, ZONES, [rollout()], LIMITS)[0]


@st.composite
def rollouts(draw):
    first, at = draw(st.integers(0, FRAMES - 2)), draw(st.integers(0, FRAMES - 1))
    name = draw(st.sampled_from(["body_error", "object_error", "depth", "mesh_gap", "drift", "touching"]))
    value = False if name == "touching" else draw(st.sampled_from([0.03, 0.2, 0.6, np.nan]))
    frames = range(first, draw(st.integers(first + 1, FRAMES)))
    return rollout(frames, **{name: (slice(at, at + draw(st.integers(1, 200))), value)})


@given(st.lists(rollouts(), min_size=1, max_size=4))
def test_stretches_pass_every_rule_and_each_other_frame_has_one_cause(played):
    runs, verdicts = parted(CAPTURE, ZONES, played, LIMITS)
    assert all(len(run) >= 60 and not failure_within(played[index], run, LIMITS) for run, index in runs)
    covered = [*(run for run, _ in runs), *(range(said.frames[0], said.frames[1] + 1) for said in verdicts)]
    assert sorted(frame for run in covered for frame in run) == list(range(FRAMES)) * bool(runs)
    assert all(said.cause and said.message for said in verdicts)


def test_the_effort_on_a_hopeless_recording_is_bounded():
    restarts, starts = Restarts(CAPTURE, ZONES, range(FRAMES)), []
    while todo := restarts.todo:
        starts.append(todo.start)
        assert not restarts.after(rollout(todo[:5], body_error=(slice(None), 1)))
    assert len(starts) <= 15 and np.diff(starts).min() >= 15 and restarts.probing < 0.12


def test_a_restart_first_tries_the_failure_again_and_then_goes_past_it():
    restarts, failing = Restarts(CAPTURE, ZONES, range(FRAMES)), {"torque": (HELD, 900)}
    assert restarts.after(rollout(range(HELD + 5), **failing)) and restarts.todo == range(HELD - 15, FRAMES)
    assert not restarts.after(rollout(range(HELD - 15, HELD + 5), **failing)) and restarts.todo.start == HELD
    assert restarts.after(rollout(restarts.todo)) and restarts.todo is None


def test_good_frames_do_not_dilute_a_bad_spell():
    spell = rollout(object_error=(slice(420, 560), 0.38))
    assert spell.measures.object_error.mean() < LIMITS.mean_object_error
    assert failure_within(spell, spell.frames, LIMITS) == ("object error", 420)
    (run,) = kept(spell)
    assert run.start == 0 and 380 < run.stop < 420


@pytest.mark.parametrize("depth", ["floor_depth", "self_depth"])
def test_a_body_inside_the_ground_or_itself_is_rejected(depth):
    sunk = rollout(**{depth: (slice(7, 9), 0.1)})
    assert failure_within(sunk, sunk.frames, LIMITS) == ("penetration", 7)
