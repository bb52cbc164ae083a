"""Poses over time: smoothing them, and bending them through fixed poses."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.rotations import from_rotvec, inverse, multiply, rotate, turn_between, unit, unrotate
from hoirefine.physics.kinematics import Poses

MOST_WIDENING = 2.5


class Track(NamedTuple):
    """Positions (..., 3) and rotations (..., 4)."""

    positions: Array
    rotations: Array

    def at(self, index: object) -> "Track":
        return Track(self.positions[index], self.rotations[index])  # type: ignore[call-overload]

    def carry(self, local: "Track") -> "Track":
        """The world poses of something given in this frame."""
        return Track(self.place(local.positions), multiply(self.rotations, local.rotations))

    def place(self, points: Array) -> Array:
        return np.asarray(self.positions + rotate(self.rotations, points))

    def view(self, world: "Track") -> "Track":
        """World poses as seen from this frame."""
        offsets = unrotate(self.rotations, world.positions - self.positions)
        return Track(offsets, multiply(inverse(self.rotations), world.rotations))

    def shifted(self, change: Array) -> "Track":
        """`change` (..., 6) is a translation and then a rotation vector, both in the outer frame."""
        return Track(self.positions + change[..., :3], multiply(from_rotvec(change[..., 3:]), self.rotations))

    def change_to(self, other: "Track") -> Array:
        return np.concatenate([other.positions - self.positions, turn_between(self.rotations, other.rotations)], -1)

    def mean(self) -> "Track":
        middle = self.at(len(self.positions) // 2)
        return middle.shifted(middle.change_to(self).mean(0))


def body_tracks(poses: Poses) -> Track:
    return Track(poses.positions, poses.rotations)


def smooth(values: Array, frames: float) -> Array:
    """A Gaussian filter over time that keeps the speed at both ends."""
    pad = int(4 * frames) + 1
    longer = np.pad(values, [(pad, pad)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(longer, frames, axis=0)[pad:-pad])


def smooth_track(track: Track, frames: float) -> Track:
    agree = (track.rotations[1:] * track.rotations[:-1]).sum(-1, keepdims=True) >= 0
    signs = np.cumprod(np.concatenate([np.ones_like(agree[:1], float), np.where(agree, 1.0, -1.0)]), axis=0)
    return Track(smooth(track.positions.astype(float), frames), unit(smooth(track.rotations * signs, frames)))


def widening(noise: float, usual: float) -> float:
    """How many times wider a filter has to be, to leave no more noise in the acceleration than is usual."""
    return float(np.clip((noise / usual) ** 0.4, 1, MOST_WIDENING))


def rate(values: Array) -> Array:
    return np.asarray(np.gradient(values, axis=0) * FPS)


def fill_between(values: Array, known: Array) -> Array:
    """Interpolate the rows (frames, n) that are not `known`; the ends hold. With none known, all are zero."""
    if not (known.any() and values.size):
        return np.zeros_like(values)
    frames = np.arange(len(values))
    return np.stack([np.interp(frames, frames[known], column[known]) for column in values.T], axis=1)


def closeness(flags: Array, frames: float) -> Array:
    """1 where a flag is set, easing to 0 within that many frames of it."""
    if not flags.any():
        return np.zeros(len(flags))
    away = np.minimum(distance_transform_edt(~flags) / frames, 1)
    return np.asarray((1 + np.cos(np.pi * away)) / 2)
