"""Poses in which symmetric objects have the reference's spin, so that no cost sees theirs."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import cross, inverse, multiply, rotate, unit
from hoirefine.physics.kinematics import Kinematics, Poses


def unspun(kinematics: Kinematics, spin_axes: Sequence[Array], poses: Poses, wanted: Array) -> Poses:
    """`wanted` (frames, bodies, 4) are the reference's rotations. The twists lose their spin too."""
    model, symmetric = (
        kinematics.model,
        [pair for pair in zip(kinematics.scene.objects, spin_axes, strict=False) if len(pair[1])],
    )
    if not symmetric:
        return poses
    positions, rotations, twists = poses.positions.copy(), poses.rotations.copy(), poses.twists.copy()
    for body, axes in symmetric:
        turn = multiply(inverse(rotations[:, body]), wanted[:, body])
        rotations[:, body] = multiply(rotations[:, body], unit(np.c_[turn[:, 0] + 1e-9, turn[:, 1:] @ axes.T @ axes]))
        positions[:, body] = poses.centres[:, body] - rotate(rotations[:, body], model.body_ipos[body])
        dofs, turned = model.dof_bodyid == body, rotate(rotations[:, body, None], axes)
        spins = twists[:, dofs, :3] @ turned.mT @ turned
        twists[:, dofs] -= np.concatenate([spins, cross(poses.centres[:, body, None], spins)], axis=-1)
    return Poses(poses.qpos, positions, rotations, poses.centres, twists)
