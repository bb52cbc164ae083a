"""Hands that a capture has turned over, as marker and body-model fits do when they mistake palm for back."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_propagation

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import angle_between, inverse, multiply
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.stretches import stretches

# Radians a frame. Resampling spreads a flip over a few frames, most of which turn at least this fast.
SNAP = 0.6


class Arm(NamedTuple):
    """World rotations (frames, 4), and the unit vector along the forearm in its own frame."""

    upper: Array
    forearm: Array
    hand: Array
    axis: Array

    def _twist(self, parent: Array, child: Array) -> Array:
        joint = multiply(inverse(parent), child)
        return np.asarray(2 * np.arctan2(joint[:, 1:] @ self.axis, joint[:, 0]))

    @property
    def elbow_twist(self) -> Array:
        return self._twist(self.upper, self.forearm)

    @property
    def twist(self) -> Array:
        """The hand's roll about the forearm, 0 to pi. Fits share it between elbow and wrist as they please."""
        return np.asarray(np.arccos(np.cos(self.elbow_twist + self._twist(self.forearm, self.hand))))


def arm_of(person: Human, wrist: str) -> Arm:
    body = human()
    (link,) = body.indices(wrist)
    elbow = body.parents[link]
    upper, forearm, hand = person.rotations[:, [body.parents[elbow], elbow, link]].swapaxes(0, 1)
    return Arm(upper, forearm, hand, body.offsets[link] / np.linalg.norm(body.offsets[link]))


def snapped_over(arm: Arm, limits: Limits) -> tuple[Array, float]:
    """The frames on the wrong side of a hand's sudden half turns, and by how many radians that side is the worse.

    Either side could be the flipped one. It is the one that, turned back, leaves the smaller peak twist.
    """
    hand, over = multiply(inverse(arm.upper), arm.hand), np.zeros(len(arm.hand), bool)
    for snap in stretches(angle_between(hand[:-1], hand[1:]) > SNAP):
        turned = angle_between(hand[snap.start], hand[snap.start : snap.stop + 1]) > limits.wrist_turn
        over[snap.start : snap.stop] ^= turned[:-1]
        over[snap.stop :] ^= turned[-1]
    if not over.any():
        return over, 0.0
    twist = np.where(over, np.pi - arm.twist, arm.twist)
    # Frames in the midst of a snap belong to neither side.
    settled = np.r_[True, np.abs(np.diff(twist)) < SNAP / 2] & np.r_[np.abs(np.diff(twist)) < SNAP / 2, True]
    margin = np.pi - twist.min(where=settled, initial=np.pi) - twist.max(where=settled, initial=0)
    return over if margin > 0 else ~over, abs(float(margin))


def flipped_frames(person: Human, wrist: str, limits: Limits) -> Array:
    """Where a hand has snapped over, or is turned further than an arm can turn it."""
    arm = arm_of(person, wrist)
    turn = angle_between(arm.forearm, arm.hand)
    beyond = (turn > limits.wrist_turn) | (arm.twist > limits.arm_twist)
    return np.asarray(snapped_over(arm, limits)[0] | binary_propagation(beyond, mask=beyond | (turn > np.pi / 2)))
