"""A student in the user's own MuJoCo loop."""

import mujoco
import numpy as np
import torch

from hoirefine.judging.replay import contact_rows
from hoirefine.learning.goals import Course, Goals
from hoirefine.learning.joints import layout_matrix
from hoirefine.learning.networks import Policy
from hoirefine.learning.observation import Observer
from hoirefine.learning.senses import Sensed
from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.physics.interface import State


class Pilot:
    """A student that follows one clip. `model` is the clip's scene, and `substeps` of it make one of the `frames`.

    `actuators` names the controls. The human's targets by link (51 x 3, flattened) times `layout` are its controls.
    """

    def __init__(self, policy: Policy, course: Course, body: Body) -> None:
        self._policy, self._goals, self._guide = policy, Goals([course], body), course.guide
        self._observe, scene = Observer(self._goals, policy.shape.ahead, policy.shape.sees_spin), self._goals.scenes[0]
        self.model, self.substeps, self.frames = scene.model, scene.substeps, course.capture.frames
        self.scene_xml, self.layout = scene.xml, layout_matrix(scene)
        self.actuators, self._partners = list(policy.shape.units), np.r_[0, scene.objects]
        self._posed = mujoco.MjData(self.model)

    def start(self, frame: int = 0) -> mujoco.MjData:
        """New data, in the clip's state at this frame."""
        data = mujoco.MjData(self.model)
        data.qpos[:], data.qvel[:] = self._guide.qpos[frame], self._guide.qvel[frame]
        mujoco.mj_forward(self.model, data)
        return data

    def _sense(self, data: mujoco.MjData, frames: torch.Tensor) -> Sensed:
        model, posed = self.model, self._posed
        posed.qpos[:] = data.qpos
        mujoco.mj_kinematics(model, posed)
        geoms, _, on_second, _ = contact_rows(model, data)
        between = np.zeros((model.nbody, model.nbody, 3))
        np.add.at(between, tuple(model.geom_bodyid[geoms].T), on_second)
        forces = (between.swapaxes(0, 1) - between)[:, self._partners]
        fields = data.qpos, data.qvel, posed.xpos[1:], posed.xquat[1:], forces[1:], np.array(False)
        return self._goals.sense(State(*(field[None] for field in fields)), frames)

    def observe(self, data: mujoco.MjData, frame: int) -> tuple[Array, Array]:
        """The inputs `observation` and `base` of an exported policy, each as a batch of one."""
        frames = torch.tensor([min(max(frame, 0), self.frames - 1)])
        now = self._sense(data, frames)
        return self._observe(now, frames).numpy(), self._goals.base(now, frames).numpy()

    def control(self, data: mujoco.MjData, frame: int) -> Array:
        """The controls to hold from this frame to the next."""
        observation, base = self.observe(data, frame)
        return np.asarray((base + self._policy(torch.from_numpy(observation)).numpy())[0])
