"""Sway the centre of mass so that the standing feet could bear the motion.

A person's sway fits their own build. On another body, with other steps, it has to be found anew.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import factorized

from hoirefine.motion.arrays import FPS, GRAVITY, Array
from hoirefine.physics.kinematics import Kinematics
from hoirefine.repair.grounding import sole_points
from hoirefine.repair.tracks import Track

PRESSURE_WEIGHT, JERK_WEIGHT = 5.0, 0.003  # against 1 for leaving the given path
SOLE_SHARE = 0.5  # of the sole's length, on which the pressure should stay
ROUNDS = 12


def _nearest_on(start: Array, end: Array, points: Array) -> Array:
    along = end - start
    share = ((points - start) * along).sum(-1, keepdims=True) / (along**2).sum(-1, keepdims=True).clip(min=1e-9)
    return np.asarray(start + share.clip(0, 1) * along)


def _supported(pressure: Array, heels: Array, toes: Array, stance: Array) -> Array:
    """The nearest point on a standing foot's midline, or between the two. With no foot standing, the point itself."""
    left, right = _nearest_on(heels, toes, pressure[:, None]).swapaxes(0, 1)
    nearest = _nearest_on(np.where(stance[:, :1], left, right), np.where(stance[:, 1:], right, left), pressure)
    return np.where(stance.any(1, keepdims=True), nearest, pressure)


def balanced_centres(kinematics: Kinematics, qpos: Array, stance: Array) -> Array:
    """Over the floor (frames, 2): near the motion's own, with the centre of pressure under the standing feet."""
    poses, body, frames = kinematics.poses(qpos), kinematics.scene.body, len(qpos)
    centres = kinematics.mass_shares @ poses.centres
    if frames < 4:
        return np.asarray(centres[:, :2])
    feet = [foot[0] for foot in kinematics.feet]
    soles = [sole_points(body, foot) for foot in body.feet]
    middles, halves = np.array(
        [((sole.max(0) + sole.min(0)) / 2, np.ptp(sole, axis=0) / 2) for sole in soles]
    ).swapaxes(0, 1)
    standing = Track(poses.positions[:, feet], poses.rotations[:, feet])
    heels, toes = (standing.place(middles + halves * [way * SOLE_SHARE, 0, -1]) for way in (-1, 1))
    height = centres[:, 2] - heels[..., 2].min(1)

    def derivative(*stencil: int) -> sparse.dia_array:
        shape, order = (frames - len(stencil) + 1, frames), len(stencil) - 1
        return sparse.diags_array(np.array(stencil, float) * FPS**order, offsets=range(order + 1), shape=shape)

    pressure = sparse.eye_array(frames - 2, frames, k=1) - sparse.diags_array(height[1:-1] / GRAVITY) @ derivative(
        1, -2, 1
    )
    jerk = JERK_WEIGHT * derivative(-1, 3, -3, 1)
    solve = factorized((sparse.eye_array(frames) + PRESSURE_WEIGHT**2 * pressure.T @ pressure + jerk.T @ jerk).tocsc())
    path = centres[:, :2]
    for _ in range(ROUNDS):
        wanted = _supported(pressure @ path, heels[1:-1, :, :2], toes[1:-1, :, :2], stance[1:-1])
        path = solve(centres[:, :2] + PRESSURE_WEIGHT**2 * pressure.T @ wanted)
    return np.asarray(path)
