from dataclasses import fields, is_dataclass, replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

import hoirefine
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Mesh
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.store.lazy import skim
from hoirefine.viewing import palette
from hoirefine.viewing.bodies import body_solid, shapes
from hoirefine.viewing.camera import at_hand, following
from hoirefine.viewing.layout import NEAREST, SIZE, Layout
from hoirefine.viewing.meshes import face_normals, simplified
from hoirefine.viewing.paint import Paint, on_one_side
from hoirefine.viewing.palette import Mark
from hoirefine.viewing.reels import captured, simulated
from hoirefine.viewing.scenery import MOVING, Cast, Pane, paint_pane

# Machado, Oliveira and Fernandes (2009), at full severity, in linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
XYZ_OVER_WHITE = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]])


@pytest.mark.parametrize("vision", VISIONS)
def test_colours_stay_apart_for_colour_blind_people(vision):
    linear = palette.rgb(*palette.MARK_COLOURS, palette.OBJECT, palette.GHOST) ** 2.2
    x, y, z = np.cbrt(XYZ_OVER_WHITE @ (np.array(VISIONS[vision]) @ linear.T).clip(0, 1))
    lab = np.c_[116 * y, 500 * (x - y), 200 * (y - z)]
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > 20


@given(st.integers(0, 2**32 - 1))
def test_two_panes_share_out_every_triangle_with_its_colours(seed):
    corners = np.random.default_rng(seed).normal(size=(20, 3, 3)).astype(np.float32)
    left, right = (on_one_side(Paint(corners, 2 * corners), side) for side in (-1, 1))
    assert left.corners[..., 0].max() < 1e-5 and right.corners[..., 0].min() > -1e-5
    areas = [np.linalg.norm(face_normals(each), axis=1).sum() for each in (corners, left.corners, right.corners)]
    assert areas[0] == pytest.approx(areas[1] + areas[2], rel=1e-4)
    assert np.allclose(left.colours, 2 * left.corners, atol=1e-5)


@pytest.mark.parametrize(
    ("geom", "volume"),
    [
        ('type="sphere" size=".1"', 4 / 3 * np.pi * 0.1**3),
        ('type="capsule" size=".1" fromto="0 0 0 .3 .4 0"', np.pi * 0.01 * (0.5 + 0.4 / 3)),
        ('type="cylinder" size=".1 .2"', np.pi * 0.01 * 0.4),
        ('type="ellipsoid" size=".1 .2 .3"', 4 / 3 * np.pi * 0.006),
        ('type="box" size=".1 .2 .3" euler="10 20 30"', 0.048),
        ('type="mesh" mesh="wedge"', 1 / 6),
    ],
)
def test_every_kind_of_geom_becomes_its_solid(geom, volume):
    mjcf = f"""<mujoco><asset><mesh name="wedge" vertex="0 0 0 1 0 0 0 1 0 0 0 1"/></asset><worldbody><body name="a">
        <geom {geom}/><geom size="9" contype="0" conaffinity="0"/></body></worldbody></mujoco>"""
    solid = body_solid(shapes(SimpleNamespace(mjcf=mjcf, links=("a",), offsets=None)), 48)
    assert np.linalg.det(solid.corners).sum() / 6 == pytest.approx(volume, rel=0.01)
    assert (np.einsum("tij,tj->ti", solid.normals, face_normals(solid.corners)) > 0).all()


def test_a_simplified_mesh_keeps_its_edges():
    dense = trimesh.creation.box([0.4, 0.3, 0.2]).subdivide_to_size(0.01)
    light = simplified(Mesh(np.array(dense.vertices), np.array(dense.faces)), 600)
    assert 300 < len(light.faces) < 900
    assert np.abs((np.abs(light.vertices) - [0.2, 0.15, 0.1]).max(1)).max() < 0.002


def test_faults_are_marked_on_the_parts_that_have_them(curated):
    clip = hoirefine.load("b_lift")
    before, after = captured(clip.capture, clip.zones), simulated(clip.zones, clip.rollouts[0], human())
    hands, head = before.groups[:2].any(0), before.links.index("Head")
    for reel in (before, after):
        assert (reel.marks[55, hands] == Mark.MISSED).all() and reel.marks[55, head] == Mark.PENALIZE
        assert (reel.lanes[55] == Mark.MISSED).all() and (reel.lanes[0] == Mark.NEUTRAL).all()
    distances = np.zeros_like(clip.zones.distances)
    distances[70, head] = -0.05
    touching = captured(clip.capture, replace(clip.zones, distances=distances))
    assert (touching.lanes[55] == Mark.PROMOTE).all() and touching.worst_frame == 70
    assert np.argwhere(touching.marks == Mark.PENETRATING).tolist() == [[70, head]]


def test_a_robots_links_take_the_zones_of_the_joints_that_they_follow(by_robot):
    clip = hoirefine.load("c_table")
    reel = simulated(clip.zones, clip.rollouts[0], by_robot.body(by_robot.artifact("refined").entries["test/c_table"]))
    assert [np.array(reel.links)[hand].tolist() for hand in reel.groups[:2]] == [["claw_l"], ["claw_r"]]


@pytest.mark.parametrize("objects", [0, 1])
def test_the_camera_keeps_a_walking_person_in_the_pane(curated, objects):
    capture, layout = hoirefine.load("b_lift").capture, Layout(*SIZE)
    path = np.linspace([0, 0, 0], [6, -3, 0], capture.frames)[:, None]
    person = replace(capture.human, positions=capture.human.positions + path)
    capture = replace(capture, human=person, objects=capture.objects[:objects])
    reel = captured(capture, None)
    pane = Pane(-1, following(capture, reel), Cast(capture, reel))
    for frame in (0, 40, 80, capture.frames - 1):
        paint = paint_pane(pane, frame, layout, MOVING)
        body = (paint.colours[..., 2] > 1.5 * paint.colours[..., 0]) & (paint.corners[..., 2] > 2 * NEAREST)
        (left, top), (right, bottom) = np.quantile(layout.pixels(paint.corners[body]), [0, 1], axis=0)
        assert 0 < left < right < 630 and layout.scene_top < top < bottom < layout.scene_bottom and bottom - top > 150
        wrist = person.positions[frame, reel.links.index("R_Wrist")]
        assert np.linalg.norm(at_hand(reel, 1, frame, capture.frames).track[frame] - wrist) < 0.2


def test_a_skimmed_record_equals_one_that_is_read_whole(curated):
    def assert_equal(skimmed, whole):
        if is_dataclass(whole):
            for field in fields(whole):
                assert_equal(getattr(skimmed, field.name), getattr(whole, field.name))
        elif isinstance(whole, tuple):
            for pair in zip(skimmed, whole, strict=True):
                assert_equal(*pair)
        else:
            assert type(skimmed) is type(whole) and np.array_equal(skimmed, whole)

    entry = curated.artifact("refined").entries["test/c_table"]
    for name, cls in ((entry.capture, Capture), (entry.zones, Zones), (entry.attempts[0].rollout, Rollout)):
        assert_equal(skim(curated.files, name, cls), curated.files.get(name, cls))
