from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from published import layouts
from published.scene import LINKS, benchmark_scene
from scipy.spatial.transform import Rotation

import hoirefine
from hoirefine.formats.floor import find_floor
from hoirefine.formats.footing import Footing
from hoirefine.formats.take import Z_UP, World
from hoirefine.motion.body import human
from hoirefine.tracking.metrics import in_world
from hoirefine.tracking.proximity import ground_distances

WALKS = ("sub2_largetable_000", "sub2_largetable_004", "sub2_largetable_014", "sub2_largetable_015")


def footing(turn, reach, floating=0.0, rests=()):
    places = np.random.default_rng(0).uniform(-1, 1, (30, 3)) * [reach, reach, 0.004] + [0, 0, floating]
    return Footing(turn.apply([0.03, 0, 1]), turn.apply(places), tuple(turn.apply([[0.5, 0, z]]) for z in rests))


@given(st.tuples(*[st.floats(-3, 3)] * 3))
def test_any_world_is_found_from_feet_that_cover_ground(vector):
    turn = Rotation.from_rotvec(vector)
    floor = find_floor(World(), [footing(turn, 1.0)])
    assert floor.up == pytest.approx(turn.apply([0, 0, 1]), abs=0.007)
    assert floor.height == pytest.approx(0, abs=0.003)


def test_no_tilt_is_assumed_from_a_small_patch_or_from_people_who_float_differently():
    turn = Rotation.from_euler("x", 3, degrees=True)
    assert find_floor(World(Z_UP), [footing(turn, 0.2)]).up == Z_UP
    low, high = (footing(Rotation.identity(), 0.2, floating) for floating in (0.0, 0.06))
    assert find_floor(World(Z_UP), [low, replace(high, soles=high.soles + np.array([2, 0, 0]))]).up == Z_UP


def test_height_is_that_of_objects_on_the_floor_and_not_on_a_table():
    level = Rotation.identity()
    assert find_floor(World(Z_UP), [footing(level, 1, 0.06, [0.01, 0.75, 0.75])]).height == pytest.approx(0.01)
    assert find_floor(World(Z_UP), [footing(level, 1, 0.06, [0.75])]).height == pytest.approx(0.06, abs=0.003)


def test_a_dates_takes_share_one_floor_and_later_ones_change_no_earlier_one(download, shared):
    scenes = [benchmark_scene(shared / "data" / "omomo", clip) for clip in WALKS]
    names, betas = [f"Date01_Sub02_largetable_{take}" for take in range(4)], download.models.betas(scenes[0], 10)
    for name, scene in zip(names[:3], scenes, strict=False):
        layouts.behave(download.root, name, scene, betas)
    download.ingest("behave", clips=names[0])
    download.ingest("behave")
    first, second = (download.capture(name).world_from_source for name in names[:2])
    assert (first == second).all()
    layouts.behave(download.root, names[3], scenes[3], betas)
    report = download.ingest("behave")
    assert (report.computed, report.replaced) == (1, [])
    for name, scene in zip(names, scenes, strict=True):
        assert np.abs(download.capture(name).human.positions[:, LINKS, 2] - scene.joints()[..., 2]).max() < 0.015


def test_a_subjects_approximate_body_is_fitted_once(download, real):
    scene = replace(real, rest=real.rest + np.array([0, 0.05, 0]))
    written = layouts.behave(download.root, "Date01_Sub02_largetable_a", scene, np.zeros(10))
    first = download.only("behave", body_models=None, approximate_body=True)
    truth = written.joints() @ first.world_from_source[:3, :3].T + first.world_from_source[:3, 3]
    assert np.linalg.norm(first.human.positions[:, LINKS] - truth, axis=-1)[:, 20:22].mean() < 0.06
    layouts.behave(download.root, "Date02_Sub02_largetable_b", scene.at(np.arange(80)), np.zeros(10))
    assert len(download.ingest("behave", body_models=None, approximate_body=True).approximate_body) == 2
    assert download.capture("Date02_Sub02_largetable_b").human.offsets == pytest.approx(first.human.offsets)


def test_the_real_behave_sequence_stands_on_the_floor_beside_its_backpack(shared, tmp_path):
    hoirefine.ingest("behave", shared / "data" / "behave", approximate_body=True, workspace=tmp_path)
    hoirefine.contacts(workspace=tmp_path)
    clip, body, resting = hoirefine.load("Date01_Sub01_backpack_back", tmp_path), human(), slice(400, 467)
    person, (backpack,) = clip.capture.human, clip.capture.objects
    heights = ground_distances(body, (person.positions, person.rotations), ())
    speeds = 30 * np.linalg.norm(np.gradient(person.positions, axis=0), axis=-1)
    soles = np.concatenate(
        [heights[speeds[:, body.links.index(f)] < 0.25][:, body.subtree(f)].min(1) for f in body.feet]
    )
    assert np.mean(np.abs(soles) < 0.03) > 0.95
    assert np.median(person.positions[:, body.links.index("Head"), 2]) > 1.4
    lowest = in_world(backpack.mesh.vertices, (backpack.positions, backpack.rotations))[resting, :, 2].min(1)
    assert np.abs(lowest).max() < 0.03
    assert not clip.zones.driven[resting].any()
    promoted = clip.zones.labels[resting, :, 0] == 1  # in the last frames the left hand takes hold, to lift it
    assert not promoted[:-10].any() and not np.delete(promoted, body.subtree("L_Wrist"), axis=1).any()
    assert backpack.soft and clip.capture.approximate_body and not person.fingers_captured
