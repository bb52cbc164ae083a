import numpy as np
import pytest
import torch
import trimesh

from hoirefine.learning import guides
from hoirefine.learning.goals import Course
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Human, Mesh, RigidObject
from hoirefine.motion.clip import Zones
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import from_rotvec, multiply, rotate
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.repair.retarget import rest_poses

CUBE = trimesh.creation.box([0.2] * 3)
MESH = Mesh(np.array(CUBE.vertices), np.array(CUBE.faces, np.int32))


def standing(scene, frames, places, turn, shift):
    qpos, height = scene.model.qpos0.copy(), rest_poses(scene.body).positions[0, 2] if scene.body.is_robot else 0.932
    qpos[:7] = *(np.array([0, 0, height]) + shift), *multiply(turn, qpos[3:7])
    qpos[-7 * len(places) :] = np.concatenate([[*place, *turn] for place in places])
    return np.tile(qpos, (frames, 1))


def standing_course(frames=20, boxes=1, yaw=0.0, shift=(0, 0, 0), body=None, mesh=MESH):
    """A body that stands still, a metre from some objects of 20 cm, all turned and moved as one."""
    body, turn = body or human(), from_rotvec(np.array([0, 0, yaw]))
    places = [rotate(turn, np.array([1, 0.5 * box, 0.1])) + shift for box in range(boxes)]
    items = [RigidObject("box", mesh, 2.0, np.tile(place, (frames, 1)), np.tile(turn, (frames, 1))) for place in places]
    parts = [ConvexParts(mesh.vertices, np.zeros(len(mesh.vertices), np.int32))] * boxes
    scene = Scene(scene_xml(body, items, parts), body)
    qpos = standing(scene, frames, places, turn, shift)
    person = Scene(scene_xml(human(), items, parts), human())
    poses = Kinematics(person).poses(standing(person, frames, places, turn, shift))
    joints = (rows[:, person.links].astype(np.float32) for rows in (poses.positions, poses.rotations))
    capture = Capture("stand", "test", "anna", Human(human().offsets.astype(np.float32), *joints), tuple(items))
    shape = frames, 52, boxes
    zones = Zones(np.zeros(shape, np.int8), np.ones(shape, np.float32), np.zeros((frames, boxes), bool))
    return Course(capture, zones, guides.following(scene, qpos))


@pytest.fixture
def course():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    return standing_course
