"""A batch's buffers on the device, and the launches that step it. None of them waits for the device."""

from typing import Any

import mujoco
import mujoco_warp as mjw
import warp as wp

from hoirefine.motion.rotations import to_matrix
from hoirefine.physics.warp import kernels
from hoirefine.physics.warp.floor import add_floor_contacts

_FEWEST = 16  # contacts are pooled, and a smaller batch is too small to even them out


class Worlds:
    """Each environment has room for `contacts`. `lost` counts those that were flagged for needing more."""

    def __init__(self, host: mujoco.MjModel, model: Any, envs: int, objects: int, contacts: int) -> None:
        pool = max(envs, _FEWEST) * contacts
        rows = 4 * contacts + 3 * host.neq + int(host.jnt_limited.sum()) + int((host.dof_frictionloss > 0).sum())
        self.model, self.data = model, mjw.make_data(host, envs, naconmax=pool, naccdmax=pool // 3, njmax=rows)
        model.callback.contactfilter = add_floor_contacts
        # Warp poses static geoms only once, and from the frame's numbers.
        self.data.geom_xpos.assign(model.geom_pos.numpy())
        self.data.geom_xmat.assign(to_matrix(model.geom_quat.numpy()))
        self.forces = wp.zeros((envs, host.nbody - 1, 1 + objects), wp.vec3)
        self.fresh, self.diverged, self.lost = wp.zeros(envs, bool), wp.zeros(envs, bool), wp.zeros(1, int)
        self._before = wp.clone(self.data.qpos)
        self._slots, self._wrenches = wp.array(range(pool), int), wp.zeros(pool, wp.spatial_vector)

    def step(self, substeps: int) -> None:
        model, data = self.model, self.data
        pushes = data.qfrc_actuator, data.qfrc_passive, data.qfrc_bias
        wp.copy(self._before, data.qpos)
        for _ in range(substeps):
            # As mjw.step, without sensors and without the unconstrained solution, which a warm start has no use for.
            mjw.fwd_position(model, data, factorize=False)
            mjw.fwd_velocity(model, data)
            mjw.fwd_actuation(model, data)
            wp.launch(kernels.drive, data.qvel.shape, [*pushes, data.qfrc_smooth])
            mjw.solve(model, data)
            mjw.euler(model, data)
        mjw.contact_force(model, data, self._slots, True, self._wrenches)
        self.forces.zero_()
        touches = data.nacon, data.contact.geom, data.contact.worldid, self._wrenches
        wp.launch(kernels.sum_forces, data.naconmax, [*touches, model.geom_bodyid, self.forces])
        self.settle()

    def settle(self) -> None:
        """Take up the states that are marked `fresh`, flag what has gone wrong, and pose the solids."""
        data, flags = self.data, (self.fresh, self.diverged)
        wp.launch(kernels.flag, data.nworld, [data.qvel, data.overflow, *flags, self.lost])
        state = data.qpos, data.qvel, data.qacc_warmstart, self.forces
        wp.launch(kernels.calm, data.nworld, [*flags, self._before, *state])
        mjw.kinematics(self.model, data)
