"""The best change of controls for a linear model with quadratic costs, as a step and a feedback gain."""

import numpy as np
from scipy.linalg import lapack

from hoirefine.motion.arrays import Array
from hoirefine.physics.linear import F32
from hoirefine.repair.objective import Quadratic


def solve(next_state: Array, drift: Array, model: Quadratic, damping: Array) -> tuple[Array, Array, float] | None:
    """Steps (frames, nu), gains (frames, nu, 2 nv) and the fall in cost they promise. None if rounding defeats it."""
    frames, states, columns = next_state.shape
    nv = states // 2
    steps, gains = np.empty((frames, columns - states), F32), np.empty((frames, columns - states, states), F32)
    curvature, slope, promise = np.zeros((states, states), F32), np.zeros(states, F32), 0.0
    diagonal = model.diagonal + np.r_[np.zeros(states), damping].astype(F32)
    for frame in reversed(range(frames)):
        dynamics, rows = next_state[frame], model.rows[frame]
        hessian = dynamics.T @ (curvature @ dynamics)
        hessian += rows.T @ rows
        hessian[:nv, :nv] += model.pose[frame]
        hessian[nv:states, nv:states] += model.velocity[frame]
        hessian.flat[:: columns + 1] += diagonal[frame]
        gradient = model.gradient[frame] + (slope + curvature @ drift[frame]) @ dynamics
        factor, failed = lapack.spotrf(hessian[states:, states:], lower=True)
        if failed:
            return None
        inverse = lapack.strtri(factor, lower=True)[0]
        coupling, pull = inverse @ hessian[states:, :states], inverse @ gradient[states:]
        steps[frame], gains[frame] = -pull @ inverse, -inverse.T @ coupling
        curvature = hessian[:states, :states] - coupling.T @ coupling
        curvature = (curvature + curvature.T) / 2
        slope = gradient[:states] - pull @ coupling
        promise += float(pull @ pull) / 2
    return steps, gains, promise
