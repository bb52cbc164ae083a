import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from hoirefine.motion.arrays import FPS
from hoirefine.motion.capture import Mesh, RigidObject
from hoirefine.motion.rotations import from_rotvec, multiply, rotate
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.dynamics import object_motion
from hoirefine.tracking.noise import derivative, derivative_noise, noise_level, window_for
from hoirefine.tracking.stretches import bridged, in_blocks, stretches, without_blips

TIMES = np.arange(900)[:, None] / FPS


@given(st.floats(0.0005, 0.01), st.integers(0, 999))
def test_noise_is_measured_under_brisk_motion(noise, seed):
    track = 0.5 * np.sin(4 * TIMES) + np.random.default_rng(seed).normal(0, noise, (len(TIMES), 3))
    assert noise_level(track) == pytest.approx(noise, rel=0.15)


@given(st.floats(0, 0.005))
def test_the_window_brings_the_noise_on_acceleration_down(noise):
    window = window_for(noise, 0.5)
    acceleration = derivative(np.random.default_rng(0).normal(0, noise, (3000, 3)), window, 2)
    assert acceleration.std() == pytest.approx(derivative_noise(noise, window, 2), rel=0.1, abs=1e-9)
    assert acceleration.std() < 0.55


@given(st.sampled_from([5, 7, 21]), st.integers(0, 2), st.integers(21, 40))
def test_derivatives_are_savitzky_golay_up_to_the_ends(window, order, frames):
    track = np.random.default_rng(frames).random((frames, 2, 3))
    assert np.allclose(derivative(track, window, order), savgol_filter(track, window, 2, order, 1 / FPS, axis=0))


def test_a_real_resting_object_is_not_driven_for_all_its_jitter(shared):
    folder = shared / "data" / "behave"
    fit = np.load(folder / "sequences" / "Date01_Sub01_backpack_back" / "object_fit_all.npz")
    scan = trimesh.load(folder / "objects" / "backpack" / "backpack_f1000.ply")
    mesh = Mesh(np.array(scan.vertices - scan.vertices.mean(0)), np.array(scan.faces, np.int32))
    z_up = from_rotvec(np.array([-np.pi / 2, 0, 0]))
    positions, rotations = rotate(z_up, fit["trans"]), multiply(z_up, from_rotvec(fit["angles"]))
    lowest = (rotate(rotations[:, None], mesh.vertices)[..., 2].min(1)) + positions[:, 2]
    lowest -= (floor := np.quantile(lowest, 0.02))
    item = RigidObject("backpack", mesh, 1.0, positions - [0, 0, floor], rotations)
    driven = object_motion(item, (), ContactConfig()).driven
    on_floor = np.r_[400:460, 800:865]
    assert np.linalg.norm(np.diff(positions, 2, axis=0)[on_floor], axis=1).max() * FPS**2 > 2.6
    assert not driven[on_floor].any() and driven[lowest > 0.15].all()


def test_stretches_blips_and_gaps():
    flags = np.array([0, 1, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0], bool)
    assert stretches(flags) == [range(1, 2), range(4, 7), range(10, 12)]
    assert stretches(without_blips(flags, 2)) == [range(4, 7), range(10, 12)]
    assert stretches(bridged(flags, 2)) == [range(1, 7), range(10, 12)]


@given(st.integers(1, 900))
def test_blocks_add_up_to_the_whole_track(frames):
    assert (in_blocks(np.add, TIMES[:frames], TIMES[:frames]) == 2 * TIMES[:frames]).all()
