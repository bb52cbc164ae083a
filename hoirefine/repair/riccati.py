"""The best change of controls for a linear model with quadratic costs, as a step and a feedback gain."""

import numpy as np
from scipy.linalg import lapack

from hoirefine.motion.arrays import Array
from hoirefine.physics.linear import F32, Linear
from hoirefine.repair.quadratic import Quadratic


def solve(linear: Linear, model: Quadratic, damping: Array) -> tuple[Array, Array] | None:
    """Steps (frames, nu) and gains (frames, nu, 2 nv), or None if rounding defeats it and it needs more damping."""
    frames, states, columns = linear.next_state.shape
    nv = states // 2
    steps, gains = np.empty((frames, columns - states), F32), np.empty((frames, columns - states, states), F32)
    curvature, slope = np.zeros((states, states), F32), np.zeros(states, F32)
    diagonal = model.diagonal + np.r_[np.zeros(states), damping].astype(F32)
    for frame in reversed(range(frames)):
        dynamics, rows = linear.next_state[frame], model.rows[frame]
        # The Hessian is symmetric, so its block of states by controls is never formed.
        left, right = np.vstack([dynamics, rows]), np.vstack([curvature @ dynamics, rows])
        of_controls, of_states = left[:, states:].T @ right, left[:, :states].T @ right[:, :states]
        of_controls.flat[states :: columns + 1] += diagonal[states:]
        of_states.flat[:: states + 1] += diagonal[:states]
        of_states[:nv, :nv] += model.pose[frame]
        of_states[nv:, nv:] += model.velocity[frame]
        gradient = model.gradient[frame] + (slope + curvature @ linear.drift[frame]) @ dynamics
        factor, failed = lapack.spotrf(of_controls[:, states:], lower=True)
        if failed:
            return None
        inverse = lapack.strtri(factor, lower=True)[0]
        coupling, pull = inverse @ of_controls[:, :states], inverse @ gradient[states:]
        steps[frame], gains[frame] = -pull @ inverse, -inverse.T @ coupling
        of_states -= coupling.T @ coupling
        curvature, slope = (of_states + of_states.T) / 2, gradient[:states] - pull @ coupling
    return (steps, gains) if np.isfinite(steps).all() else None
