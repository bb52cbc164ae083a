"""A robot is its own MJCF file and a map."""

import re

import mujoco
import numpy as np
import pytest

from hoirefine.errors import ConfigError
from hoirefine.motion.body import BODIES, human, parse_body
from hoirefine.motion.rotations import unit
from hoirefine.motion.shapes import spheres
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.linear import Lineariser, Modes
from hoirefine.physics.mjcf import MOST_CORNERS
from hoirefine.physics.robot_file import compiled
from hoirefine.physics.robots import load_body
from hoirefine.physics.scene import TIMESTEP, Scene, as_text, scene_xml
from hoirefine.physics.trace import trace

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
    original, model, rng, seen = compiled(g1_file, g1.hands), model_of(g1), np.random.default_rng(0), set()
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
        ("left_elbow_joint = ", '"*_elbow_joint" = ', "no joint matches"),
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


def edited(g1_file, path, *changes):
    xml = g1_file.read_text()
    for old, new in changes:
        xml, count = re.subn(old, new, xml)
        assert count
    path.write_text(xml)
    return load_body("g1", path)


@pytest.mark.parametrize("name", ["G1.XML", "g1.mjcf"])
def test_the_ending_of_the_file_and_what_only_its_scene_needs_change_nothing(g1, g1_file, tmp_path, name):
    (tmp_path / "scenery.xml").write_text(
        '<mujoco><size memory="900G"/><compiler fusestatic="true"/><asset><texture type="2d" file="lost.png"/></asset>'
        '<contact><pair geom1="left_hand_collision" geom2="floor"/></contact>'
        '<worldbody><geom type="plane" size="1 1 1"/></worldbody></mujoco>'
    )
    assert edited(g1_file, tmp_path / name, ("</mujoco>", '<include file="scenery.xml"/></mujoco>')).text == g1.text


def test_links_that_collide_only_by_pairs_are_solid_and_do_not_fight_each_other(g1, g1_file, tmp_path):
    unsolid = 'contype="1" conaffinity="1"', 'contype="0" conaffinity="0"'
    with pytest.raises(ConfigError, match="no geom that collides"):
        edited(g1_file, tmp_path / "g1.xml", unsolid)
    names = re.findall(r'"(\w+_collision)"', g1_file.read_text())
    pairs = "".join(f'<pair geom1="{name}" geom2="floor"/>' for name in names)
    body = edited(g1_file, tmp_path / "g1.xml", unsolid, ("(?s)<contact>.*</contact>", f"<contact>{pairs}</contact>"))
    model = model_of(body)
    assert model.ngeom == model_of(g1).ngeom and not overlaps(model, posed(model, model.qpos0))
    assert set(model.exclude_signature) <= set(model_of(g1).exclude_signature)


def test_a_hand_that_is_only_shown_beyond_a_wrist_of_meshes_is_solid_with_few_corners(g1_file, tmp_path):
    ball = np.random.default_rng(0).normal(size=(2000, 3))
    ball *= 0.03 / np.linalg.norm(ball, axis=1, keepdims=True)
    meshes = f'<mesh name="wrist" vertex="{as_text(ball)}"/><mesh name="left_rubber_hand" vertex="{as_text(ball)}"/>'
    body = edited(
        g1_file,
        tmp_path / "g1.xml",
        ('<mesh name="left_rubber_hand"[^>]*>', meshes),
        ('<geom class="visual" mesh="left_wrist_yaw_link"/>', '<geom class="visual" mesh="wrist"/>'),
        ('<geom name="left_hand_collision"[^>]*>', '<geom type="mesh" mesh="wrist"/>'),
    )
    own = spheres(body).centres[spheres(body).links == body.links.index("left_wrist_yaw_link")]
    assert len(own) == pytest.approx(2 * MOST_CORNERS, abs=8)
    assert own[:, 0].max() == pytest.approx(0.0415 + 0.03, abs=0.002)


@pytest.mark.parametrize(("compiler", "inertial"), [('inertiafromgeom="true"', r"\g<0>"), ("", "")])
def test_a_geom_that_is_only_shown_keeps_its_weight(g1_file, tmp_path, compiler, inertial):
    body = edited(
        g1_file,
        tmp_path / "g1.xml",
        ("<compiler", f'<compiler boundmass="0.01" boundinertia="1e-5" {compiler}'),
        ('<inertial pos="0 0 -0.07605"[^>]*>', f'{inertial}<geom class="visual" type="sphere" size="0.1" mass="9"/>'),
    )
    assert model_of(body).body("pelvis").mass == pytest.approx(9 + 1000 * 4 / 3 * np.pi * 0.07**3, rel=1e-4)


@pytest.mark.parametrize("kind", ["sphere", "cylinder", "ellipsoid", "box"])
def test_the_spheres_of_a_geom_stay_inside_it(g1_file, tmp_path, kind):
    geom = f'<geom type="{kind}" size="0.08 0.04 0.05"/>'
    body = edited(g1_file, tmp_path / "g1.xml", ('<geom name="pelvis_collision"[^>]*>', geom))
    directions, solid = unit(np.random.default_rng(0).normal(size=(500, 3))), spheres(body)
    points = solid.centres[solid.links == 0, None] + solid.radii[0] * directions
    reach = {
        "sphere": np.linalg.norm(points, axis=-1) / 0.08,
        "cylinder": np.maximum(np.linalg.norm(points[..., :2], axis=-1) / 0.08, np.abs(points[..., 2]) / 0.04),
        "ellipsoid": np.linalg.norm(points / [0.08, 0.04, 0.05], axis=-1),
        "box": np.abs(points / [0.08, 0.04, 0.05]),
    }
    assert reach[kind].max() == pytest.approx(1, abs=0.005)


def test_the_lower_of_a_joints_own_torque_limit_and_the_maps_holds(g1_file, tmp_path):
    model = model_of(edited(g1_file, tmp_path / "g1.xml", ("<joint ", '<joint actuatorfrcrange="-35 35" ')))
    assert set(model.actuator_forcerange[:, 1]) == {5, 25, 35}


@pytest.mark.parametrize("passive", ['damping="2"', 'stiffness="20"'])
def test_the_planner_knows_a_joints_own_spring_and_damper(g1_file, tmp_path, passive):
    body = edited(g1_file, tmp_path / "g1.xml", ("<joint ", f"<joint {passive} "))
    kinematics = Kinematics(Scene(scene_xml(body, (), ()), body))
    model, change = kinematics.model, np.random.default_rng(0).normal(0, 1e-6, 29)
    falling = np.r_[0, 0, 2, model.qpos0[3:], np.zeros(model.nv)]
    now, then = (trace(kinematics, falling, 1, lambda *_, ctrl=ctrl: ctrl) for ctrl in (0 * change, change))
    linear = Lineariser(kinematics)(now, Modes(np.zeros((1, 1, 4)), np.ones((1, 1)), np.zeros((1, 1), bool)))
    found = (then.states - now.states)[1, model.nq :]
    assert np.linalg.norm(linear.next_state[0, model.nv :, -29:] @ change - found) < 0.01 * np.linalg.norm(found)
