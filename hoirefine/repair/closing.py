"""How a hand closes around what it holds alone. Such an object tips at a touch, so all fingers arrive at once."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.hand import Hand
from hoirefine.repair.tracks import Track

ROOM = 0.015  # metres that the open hand would like to have
# Each of these costs as much as lacking all that room at one place.
COSTLY_SHIFT, COSTLY_TURN = 0.03, 1.5
SHIFT_STEP, TURN_STEP, ROUNDS = 0.004, 0.15, 14


def opened(hand: Hand, centre: Track, fingers: Array) -> tuple[Array, Array]:
    """The shift of a grasp's centre, and the finger angles, with which the hand is around the object but clear."""
    steps = np.diag(np.r_[np.full(3, SHIFT_STEP), np.full(len(fingers), TURN_STEP)])
    now = np.zeros(len(steps))
    for _ in range(ROUNDS):
        tried = now + np.vstack([0 * now, steps, -steps])
        tried[:, 3:] = np.clip(fingers + tried[:, 3:], *hand.ranges) - fingers
        gaps = hand.gaps(centre.shifted(np.pad(tried[:, :3], [(0, 0), (0, 3)])), fingers + tried[:, 3:])
        costs = (np.maximum(1 - gaps / ROOM, 0) ** 2).sum(1) + (tried[:, :3] ** 2).sum(1) / COSTLY_SHIFT**2
        costs += (tried[:, 3:] ** 2).sum(1) / COSTLY_TURN**2
        # The fingers hardly affect each other, so every step that helps is taken.
        gains = (costs[0] - costs[1:]).reshape(2, -1)
        now = now + (tried[1:] - now)[((gains > 0) & (gains == gains.max(0))).ravel()].sum(0) / 2
    return now[:3], fingers + now[3:]
