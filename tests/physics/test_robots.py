"""A robot is its own MJCF file and a map."""

import re

import mujoco
import numpy as np
import pytest

from hoirefine.errors import ConfigError
from hoirefine.motion.body import BODIES, human, parse_body
from hoirefine.motion.shapes import spheres
from hoirefine.physics.mjcf import compiled
from hoirefine.physics.robots import load_body
from hoirefine.physics.scene import TIMESTEP, Scene, scene_xml

MAP = (BODIES / "g1.toml").read_text()


def model_of(body):
    return Scene(scene_xml(body, (), ()), body).model


def posed(model, qpos):
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_forward(model, data)
    return data


def overlaps(model, data):
    pairs = model.geom_bodyid[data.contact.geom][data.contact.dist < -0.001]
    return {tuple(sorted(pair)) for pair in pairs.tolist() if min(pair)}


def test_the_scene_holds_the_robot_of_the_file_with_self_collision(g1, g1_file):
    original, model, rng, seen = compiled(g1_file), model_of(g1), np.random.default_rng(0), set()
    for field in ("body_mass", "body_inertia", "body_ipos", "jnt_range", "jnt_axis"):
        assert getattr(model, field) == pytest.approx(getattr(original, field), abs=2e-5)
    for _ in range(40):
        qpos = np.r_[0, 0, 2, 1, 0, 0, 0, rng.uniform(*original.jnt_range[1:].T)]
        ours, theirs = posed(model, qpos), posed(original, qpos)
        assert ours.xpos == pytest.approx(theirs.xpos, abs=1e-5)
        assert overlaps(model, ours) == overlaps(original, theirs)
        seen |= overlaps(model, ours)
    assert len(seen) > 10


def test_each_joint_has_the_servo_and_the_rotor_of_its_drive(g1):
    model = model_of(g1)
    assert model.nu == 29
    for joint, torque in (("left_knee_joint", 139), ("waist_yaw_joint", 88), ("right_wrist_yaw_joint", 5)):
        assert model.actuator(joint).forcerange.tolist() == [-torque, torque]
    assert model.joint("left_knee_joint").armature == pytest.approx(0.0251 + 15 * TIMESTEP, rel=1e-5)


def test_a_body_comes_back_from_its_text_and_names_a_joint_for_every_link(g1):
    again = parse_body(**vars(g1.text))
    assert scene_xml(again, (), ()) == scene_xml(g1, (), ())
    assert again.captured_joints("left_hip_yaw_link", "waist_yaw_link") == human().indices("L_Hip", "Pelvis")


def test_a_capture_shrinks_towards_the_floor_under_its_pelvis(g1):
    joints = np.zeros((52, 3))
    joints[0], joints[human().links.index("L_Wrist")] = (5, 0, 1), (6, 0, 2)
    assert g1.captured_positions(joints, g1.hands[0])[0] == pytest.approx([5 + g1.size, 0, 2 * g1.size])
    assert (human().captured_positions(joints, *human().links) == joints).all()


def test_a_hand_that_collides_as_a_mesh_travels_in_the_text(g1_file, tmp_path):
    corners = "0 -.02 -.04  0 .02 -.04  0 0 .04  .15 0 0  .05 0 0"
    xml = g1_file.read_text().replace("<asset>", f'<asset><mesh name="paw" vertex="{corners}"/>')
    xml = re.sub(r'<geom name="left_hand_collision"[^>]*>', '<geom type="mesh" mesh="paw"/>', xml)
    (tmp_path / "paw.xml").write_text(xml)
    body = load_body("G1", tmp_path / "paw.xml")
    own = spheres(body).centres[spheres(body).links == body.links.index("left_wrist_yaw_link")]
    assert len(own) == 4 and own.max(0) == pytest.approx([0.15, 0.02, 0.04], abs=1e-5)
    assert model_of(body.limb(body.hands[0])).nmesh == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size =", "sise =", "key 'sise'"),
        ("kp = 30,", "kp = -30,", "drives.4..kp"),
        ("armature = 0.0043", "armatur = 1", "key 'armatur'"),
        ('"Chest"', '"Breast"', "no joint 'Breast'"),
        ("torso_link =", "trunk =", "has no link trunk"),
        ('pelvis = "Pelvis"', "", 'needs pelvis = "Pelvis"'),
        ('"*_knee_joint"', '"*_Knee"', r"no joint matches '\*_Knee'"),
        (', "*_knee_joint"', "", "no drive names left_knee_joint"),
        ("[t_pose]", "[t_pose]\nleft_knee_joint = 1", "x forward, y left and z up"),
        ("[t_pose]", "[t_pose", "is wrong"),
    ],
)
def test_a_wrong_map_is_named(g1_file, tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(MAP.replace(old, new))
    with pytest.raises(ConfigError, match=message):
        load_body(tmp_path / "mine.toml", g1_file)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<freejoint name="floating_base_joint"/>', "", "free joint"),
        ('name="waist_yaw_joint"', 'name="waist_yaw_joint" type="slide"', "no hinge"),
        ("<contact>", '<equality><joint joint1="waist_yaw_joint"/></equality><contact>', "equality"),
        ("</worldbody>", "", "cannot load"),
        ('_collision" class="foot_capsule"', '_collision" class="foot_capsule" contype="0" conaffinity="0"', "touch"),
    ],
)
def test_a_robot_that_cannot_be_planned_is_named(g1_file, tmp_path, old, new, message):
    (tmp_path / "g1.xml").write_text(g1_file.read_text().replace(old, new))
    with pytest.raises(ConfigError, match=message):
        load_body("g1", tmp_path / "g1.xml")


def test_a_map_saved_on_windows_gives_the_same_robot(g1, g1_file, tmp_path):
    (tmp_path / "g1.toml").write_text(MAP, "utf-8-sig", newline="\r\n")
    assert load_body(tmp_path / "g1.toml", g1_file).text == g1.text
