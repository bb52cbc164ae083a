"""A batch's buffers on the device, and the launches that step it. None of them waits for the device."""

from typing import Any

import mujoco
import mujoco_warp as mjw
import warp as wp
from mujoco_warp._src.types import OverflowType

from hoirefine.motion.rotations import to_matrix
from hoirefine.physics.trace import FASTEST
from hoirefine.physics.warp.floor import add_floor_contacts

wp.set_module_options({"enable_backward": False})
_FULL = int(OverflowType.NEFC | OverflowType.BROADPHASE | OverflowType.NARROWPHASE | OverflowType.CCD)
_FEWEST = 16  # contacts are pooled, and a smaller batch is too small to even them out


@wp.kernel
def _sum_forces(
    count: wp.array[int],
    geoms: wp.array[wp.vec2i],
    envs: wp.array[int],
    wrenches: wp.array[wp.spatial_vector],
    bodies: wp.array[int],
    forces: wp.array3d[wp.vec3],
) -> None:
    contact = wp.tid()
    if contact < count[0]:
        links = forces.shape[1] - forces.shape[2] + 1
        for side in range(2):
            solid = bodies[geoms[contact][side]]
            partner = bodies[geoms[contact][1 - side]]
            if solid > 0 and (partner == 0 or partner > links):
                force = float(2 * side - 1) * wp.spatial_top(wrenches[contact])
                wp.atomic_add(forces, envs[contact], solid - 1, wp.max(partner - links, 0), force)


@wp.kernel
def _flag(
    qvel: wp.array2d[float],
    overflow: wp.array[int],
    fresh: wp.array[bool],
    diverged: wp.array[bool],
    lost: wp.array[int],
) -> None:
    env = wp.tid()
    flagged = bool(diverged[env] and not fresh[env])
    if not flagged and (overflow[env] & _FULL) != 0:
        wp.atomic_add(lost, 0, 1)
        flagged = True
    for dof in range(qvel.shape[1]):
        if not wp.abs(qvel[env, dof]) < FASTEST:
            flagged = True
    diverged[env] = flagged
    overflow[env] = 0


@wp.kernel
def _calm(
    fresh: wp.array[bool],
    diverged: wp.array[bool],
    before: wp.array2d[float],
    qpos: wp.array2d[float],
    qvel: wp.array2d[float],
    guess: wp.array2d[float],
    forces: wp.array3d[wp.vec3],
) -> None:
    """A diverged environment stands still, since NaN would keep the solver going for the whole batch."""
    env = wp.tid()
    if diverged[env] and not fresh[env]:
        for index in range(qpos.shape[1]):
            qpos[env, index] = before[env, index]
    if diverged[env] or fresh[env]:
        for dof in range(qvel.shape[1]):
            guess[env, dof] = 0.0
            if diverged[env]:
                qvel[env, dof] = 0.0
        for solid in range(forces.shape[1]):
            for partner in range(forces.shape[2]):
                forces[env, solid, partner] = wp.vec3()
    fresh[env] = False


class Worlds:
    """Each environment has room for `contacts`. `lost` counts those that were flagged for needing more."""

    def __init__(self, host: mujoco.MjModel, model: Any, envs: int, objects: int, contacts: int) -> None:
        pool = max(envs, _FEWEST) * contacts
        rows = 4 * contacts + int(host.jnt_limited.sum())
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
        wp.copy(self._before, data.qpos)
        for _ in range(substeps):
            # As mjw.step, without the sensors, which take long to compile.
            mjw.fwd_position(model, data, factorize=False)
            mjw.fwd_velocity(model, data)
            mjw.fwd_actuation(model, data)
            mjw.fwd_acceleration(model, data, factorize=True)
            mjw.solve(model, data)
            mjw.euler(model, data)
        mjw.contact_force(model, data, self._slots, True, self._wrenches)
        self.forces.zero_()
        touches = data.nacon, data.contact.geom, data.contact.worldid, self._wrenches
        wp.launch(_sum_forces, data.naconmax, [*touches, model.geom_bodyid, self.forces])
        self.settle()

    def settle(self) -> None:
        """Take up the states that are marked `fresh`, flag what has gone wrong, and pose the solids."""
        data, flags = self.data, (self.fresh, self.diverged)
        wp.launch(_flag, data.nworld, [data.qvel, data.overflow, *flags, self.lost])
        wp.launch(_calm, data.nworld, [*flags, self._before, data.qpos, data.qvel, data.qacc_warmstart, self.forces])
        mjw.kinematics(self.model, data)
