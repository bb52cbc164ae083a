"""A scene's joints: batched arithmetic on qpos, and the body's named layout of targets."""

import mujoco
import numpy as np
import torch
from torch import Tensor

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import inverse, multiply, to_rotvec
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene

# In radians: the output of a network that counts as large.
UNIT, FINGER_UNIT = 0.1, 0.3


def layout_matrix(scene: Scene) -> Array | None:
    """(51 x 3, nu): from the human's exponential maps by link to the actuators. A robot's joints go by name alone."""
    if scene.body.is_robot:
        return None
    model = scene.model
    matrix = np.zeros((len(scene.links) - 1, 3, model.nu))
    for actuator, joint in enumerate(model.actuator_trnid[:, 0]):
        ball = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_BALL
        axis = model.actuator_gear[actuator, :3] if ball else model.jnt_axis[joint]
        matrix[model.jnt_bodyid[joint] - scene.links[1], :, actuator] = axis
    return matrix.reshape(-1, model.nu)


def action_units(scene: Scene) -> Array:
    kinematics = Kinematics(scene)
    fingers = kinematics.fingers[scene.model.dof_bodyid[kinematics.driven_dofs]]
    return np.where(fingers & (not scene.body.is_robot), FINGER_UNIT, UNIT)


def _names(scene: Scene) -> tuple[list[tuple[str, int]], ...]:
    model = scene.model
    joints = [model.joint(index).name for index in range(model.njnt)]
    widths = np.diff(model.jnt_qposadr, append=model.nq), np.diff(model.jnt_dofadr, append=model.nv)
    named = ([(name, at) for name, width in zip(joints, each, strict=True) for at in range(width)] for each in widths)
    return *named, [(model.actuator(index).name, 0) for index in range(model.nu)]


def sources(old: Scene, new: Scene) -> list[Array]:
    """For each column of the new scene's qpos, qvel and ctrl, the old scene's column, or -1 if it lacks that joint."""
    pairs = zip(_names(old), _names(new), strict=True)
    return [np.array([there.index(name) if name in there else -1 for name in here]) for there, here in pairs]


class Joints:
    def __init__(self, scene: Scene, device: str) -> None:
        model, turning = scene.model, []
        turned, sliding, slid = list[int](), list[int](), list[int]()
        for kind, position, dof in zip(model.jnt_type, model.jnt_qposadr, model.jnt_dofadr, strict=True):
            free, ball = kind == mujoco.mjtJoint.mjJNT_FREE, kind == mujoco.mjtJoint.mjJNT_BALL
            linear = 3 if free else int(not ball)
            sliding += range(position, position + linear)
            slid += range(dof, dof + linear)
            if free or ball:
                turning.append(position + linear + np.arange(4))
                turned += range(dof + linear, dof + linear + 3)
        self._quaternions, self._linear, self._order, self.driven = (
            torch.as_tensor(np.array(indices), device=device)
            for indices in (turning, sliding, np.argsort(turned + slid), Kinematics(scene).driven_dofs)
        )
        self._rest = torch.as_tensor(model.qpos0[None], dtype=torch.float32, device=device)

    def difference(self, start: Tensor, end: Tensor) -> Tensor:
        """MuJoCo's step (envs, nv) from the poses `start` to the poses `end`."""
        turns = to_rotvec(multiply(inverse(start[:, self._quaternions]), end[:, self._quaternions]))
        return torch.cat([turns.flatten(1), (end - start)[:, self._linear]], 1)[:, self._order]

    def angles(self, qpos: Tensor) -> Tensor:
        """What each actuator measures, (envs, nu)."""
        return self.difference(self._rest, qpos)[:, self.driven]
