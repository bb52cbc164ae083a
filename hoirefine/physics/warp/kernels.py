"""The back end's own small kernels."""

import warp as wp
from mujoco_warp._src.types import OverflowType

from hoirefine.physics.trace import FASTEST

wp.set_module_options({"enable_backward": False})
# The Jacobian's buffer holds the longest possible row for every constraint, so it cannot be the one that overflows.
_FULL = int(OverflowType.NEFC | OverflowType.BROADPHASE | OverflowType.NARROWPHASE | OverflowType.CCD)


@wp.kernel
def drive(
    motors: wp.array2d[float], passive: wp.array2d[float], bias: wp.array2d[float], net: wp.array2d[float]
) -> None:
    env, dof = wp.tid()
    net[env, dof] = motors[env, dof] + passive[env, dof] - bias[env, dof]


@wp.kernel
def sum_forces(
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
def flag(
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
def calm(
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
