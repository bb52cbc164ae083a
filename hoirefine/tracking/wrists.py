"""Hands that a capture has turned over."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import angle_between
from hoirefine.tracking.limits import Limits


def flipped_frames(person: Human, wrist: str, limits: Limits) -> Array:
    """The frames in which a hand is turned further from its forearm than a wrist can turn."""
    (hand,) = human().indices(wrist)
    return np.asarray(
        angle_between(person.rotations[:, hand], person.rotations[:, human().parents[hand]]) > limits.wrist_turn
    )
