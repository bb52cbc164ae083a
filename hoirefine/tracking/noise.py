"""Derivatives of noisy tracks. At 30 Hz, 1 mm of noise on a position is 2 m/s2 on its acceleration."""

from math import comb

import numpy as np
from scipy.signal import savgol_coeffs, savgol_filter
from scipy.stats import norm

from hoirefine.motion.arrays import FPS, Array

# Differences of this order leave next to nothing of human motion.
ORDER = 4
WINDOWS = range(5, 23, 2)


def noise_level(track: Array) -> float:
    """The standard deviation, per axis, of the frame-to-frame noise on a track (frames, ...)."""
    if len(track) <= ORDER:
        return 0.0
    typical = np.median(np.abs(np.diff(track, ORDER, axis=0)))
    return float(typical / norm.ppf(0.75) / np.sqrt(comb(2 * ORDER, ORDER)))


def derivative_noise(noise: float, window: int, order: int) -> float:
    """What is left of `noise` in a `derivative`."""
    return noise * float(np.linalg.norm(savgol_coeffs(window, 2, deriv=order, delta=1 / FPS)))


def window_for(noise: float, acceleration_noise: float) -> int:
    """The fewest frames over which acceleration can be told to within `acceleration_noise`."""
    return next((size for size in WINDOWS if derivative_noise(noise, size, 2) <= acceleration_noise), WINDOWS[-1])


def derivative(track: Array, window: int, order: int) -> Array:
    """Per second, along the first axis, from parabolas fitted to `window` frames. Order 0 smooths."""
    window = min(window, len(track) - 1 + len(track) % 2)
    return np.asarray(savgol_filter(track, window, min(2, window - 1), deriv=order, delta=1 / FPS, axis=0))
