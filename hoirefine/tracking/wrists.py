"""Hands that a capture has turned over, as marker and body-model fits do when they mistake palm for back."""

import numpy as np
from scipy.ndimage import binary_propagation

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import angle_between, inverse, multiply
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.stretches import stretches

# Radians a frame. Resampling spreads a flip over a few frames that all turn at least this fast.
SNAP = 0.6


def _snapped_over(hand: Array, limits: Limits) -> Array:
    """The frames in which a hand has snapped over an odd number of times."""
    over = np.zeros(len(hand), bool)
    for snap in stretches(angle_between(hand[:-1], hand[1:]) > SNAP):
        turned = angle_between(hand[snap.start], hand[snap.start : snap.stop + 1]) > limits.wrist_turn
        over[snap.start : snap.stop] ^= turned[:-1]
        over[snap.stop :] ^= turned[-1]
    return over


def flipped_frames(person: Human, wrist: str, limits: Limits) -> Array:
    """Where a hand is turned further than a wrist can turn, or on the more contorted side of a sudden half turn."""
    body = human()
    (link,) = body.indices(wrist)
    hand, forearm, upper_arm = person.rotations[
        :, [link, body.parents[link], body.parents[body.parents[link]]]
    ].swapaxes(0, 1)
    turn = angle_between(forearm, hand)
    # Seen from the upper arm, since fits share a flip between elbow and wrist.
    over = _snapped_over(multiply(inverse(upper_arm), hand), limits)
    if over.any() and turn[over].mean() < turn[~over].mean():
        over = ~over
    beyond = turn > limits.wrist_turn
    return np.asarray(over | binary_propagation(beyond, mask=beyond | (turn > np.pi / 2)))
