import numpy as np
import pytest
import trimesh

from hoirefine.motion.body import human
from hoirefine.motion.capture import Mesh, RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.physics.scene import Scene, scene_xml


def standing_by_a_box(mass=2.0):
    """A scene, and the pose in which the person and a 20 cm box rest on the floor."""
    cube = trimesh.creation.box([0.2] * 3)
    mesh = Mesh(np.array(cube.vertices), np.array(cube.faces, np.int32))
    box = RigidObject("box", mesh, mass, np.zeros((1, 3)), np.eye(4)[:1])
    scene = Scene(scene_xml(human(), [box], [ConvexParts(mesh.vertices, np.zeros(8, np.int32))]), human())
    qpos = scene.model.qpos0.copy()
    qpos[2], qpos[-7:-4] = 0.932, (1, 0, 0.1)
    return scene, qpos


@pytest.fixture
def standing():
    return standing_by_a_box
