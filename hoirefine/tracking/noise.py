"""Derivatives of noisy tracks. At 30 Hz, 1 mm of noise on a position is 2 m/s2 on its acceleration."""

from functools import cache
from math import comb
from statistics import NormalDist

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval
from scipy.ndimage import correlate1d

from hoirefine.motion.arrays import FPS, Array

# Differences of this order leave next to nothing of human motion.
ORDER = 4
WINDOWS = range(5, 23, 2)


def noise_level(track: Array) -> float:
    """The standard deviation, per axis, of the frame-to-frame noise on a track (frames, ...)."""
    if len(track) <= ORDER:
        return 0.0
    typical = np.median(np.abs(np.diff(track, ORDER, axis=0)))
    return float(typical / NormalDist().inv_cdf(0.75) / np.sqrt(comb(2 * ORDER, ORDER)))


@cache
def _weights(window: int, order: int) -> Array:
    """Row i gives the derivative, at the window's frame i, of the parabola that fits the window best."""
    times, powers = (np.arange(window) - window // 2) / FPS, np.eye(min(3, window))
    return np.asarray(polyval(times, polyder(powers, order)).T @ np.linalg.pinv(polyval(times, powers).T))


def derivative_noise(noise: float, window: int, order: int) -> float:
    """What is left of `noise` in a `derivative`."""
    return noise * float(np.linalg.norm(_weights(window, order)[window // 2]))


def window_for(noise: float, acceleration_noise: float) -> int:
    """The fewest frames over which acceleration can be told to within `acceleration_noise`."""
    return next((size for size in WINDOWS if derivative_noise(noise, size, 2) <= acceleration_noise), WINDOWS[-1])


def derivative(track: Array, window: int, order: int) -> Array:
    """Per second, along the first axis, from parabolas fitted to `window` frames. Order 0 smooths."""
    window = min(window, len(track) - 1 + len(track) % 2)
    weights, half = _weights(window, order), window // 2
    result = correlate1d(track, weights[half], axis=0, output=float)
    result[:half] = np.tensordot(weights[:half], track[:window], 1)
    result[len(track) - half :] = np.tensordot(weights[half + 1 :], track[-window:], 1)
    return np.asarray(result)
