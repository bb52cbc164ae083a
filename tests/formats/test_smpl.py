import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoirefine.formats import smpl
from hoirefine.formats.take import Motion
from hoirefine.formats.timing import samplings
from hoirefine.motion.body import human
from hoirefine.motion.rotations import angle_between, from_rotvec

UNTURNED = np.array([1.0, 0, 0, 0])


def person(poses):
    return smpl.posed_human(smpl.canonical_bones(), np.zeros((len(poses), 3)), from_rotvec(poses[:, smpl.SMPLH_JOINT]))


def test_taking_the_curl_out_of_the_canonical_fingers_leaves_them_straight():
    bones = smpl.canonical_bones()[smpl.FINGERS].reshape(2, 5, 3, 3)[:, :4, 1:]
    directions = bones / np.linalg.norm(bones, axis=-1, keepdims=True)
    assert np.abs(directions[..., 1]).max() < 0.25  # curled, the last bones point 0.95 of the way down


def test_a_relaxed_hand_is_the_rest_pose_and_is_not_curled_twice():
    poses = np.zeros((2, 52, 3))
    poses[0, 22:] = smpl.CURL.reshape(30, 3)
    relaxed_then_flat = person(poses)
    bends = angle_between(smpl.local_rotations(relaxed_then_flat.rotations)[:, smpl.FINGERS], UNTURNED)
    assert relaxed_then_flat.fingers_captured and bends[0].max() < 1e-3 and bends[1].mean() > 0.5
    assert relaxed_then_flat.offsets == pytest.approx(human().offsets, abs=1e-6)


def test_constant_fingers_are_not_captured():
    fist = person(np.full((3, 52, 3), 0.4))
    assert not fist.fingers_captured
    assert angle_between(smpl.local_rotations(fist.rotations)[:, smpl.FINGERS], UNTURNED).max() < 1e-3


@given(st.integers(0, 1000))
def test_poses_come_back_and_offsets_explain_the_joints(seed):
    poses = np.random.default_rng(seed).uniform(-1, 1, (3, 52, 3))
    posed = person(poses)
    assert smpl.smpl_poses(posed) == pytest.approx(poses.reshape(3, -1), abs=1e-4)
    assert np.abs(smpl.bones_between(posed.positions, posed.rotations) - posed.offsets).max() < 1e-5


@given(st.sampled_from([20, 24, 29.97, 30, 50, 60, 120]), st.integers(30, 200))
def test_a_steady_turn_stays_steady_at_any_rate_although_its_vector_wraps(fps, rows):
    angles = (2 + 5 * np.arange(rows) / fps + np.pi) % (2 * np.pi) - np.pi
    ((sampling,),), _ = samplings(Motion(np.ones((rows, 66)), np.ones((rows, 3)), (), fps))
    turns = sampling.rotations(from_rotvec(np.outer(angles, [0, 0, 1])))
    assert len(turns) == int((rows - 1) * 30 / fps + 1e-6) + 1
    assert angle_between(turns[:-1], turns[1:]) == pytest.approx(5 / 30, abs=1e-4)
