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

CUBE = trimesh.creation.box([0.2] * 3)
MESH = Mesh(np.array(CUBE.vertices), np.array(CUBE.faces, np.int32))
PARTS = ConvexParts(MESH.vertices, np.zeros(8, np.int32))


def standing_course(frames=20, boxes=1, yaw=0.0, shift=(0, 0, 0), body=None):
    """A person who stands still, a metre from some 20 cm boxes, all turned and moved as one."""
    body, turn = body or human(), from_rotvec(np.array([0, 0, yaw]))
    places = [rotate(turn, np.array([1, 0.5 * box, 0.1])) + shift for box in range(boxes)]
    items = [RigidObject("box", MESH, 2.0, np.tile(place, (frames, 1)), np.tile(turn, (frames, 1))) for place in places]
    scene = Scene(scene_xml(body, items, [PARTS] * boxes), body)
    qpos = scene.model.qpos0.copy()
    qpos[:7] = *(np.array([0, 0, 0.932]) + shift), *multiply(turn, qpos[3:7])
    qpos[-7 * boxes :] = np.concatenate([[*place, *turn] for place in places])
    poses = Kinematics(scene).poses(qpos := np.tile(qpos, (frames, 1)))
    joints = (rows[:, scene.links].astype(np.float32) for rows in (poses.positions, poses.rotations))
    capture = Capture("stand", "test", "anna", Human(body.offsets.astype(np.float32), *joints), tuple(items))
    shape = frames, 52, boxes
    zones = Zones(np.zeros(shape, np.int8), np.ones(shape, np.float32), np.zeros((frames, boxes), bool))
    return Course(capture, zones, guides.following(scene, qpos))


@pytest.fixture
def course():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    return standing_course
