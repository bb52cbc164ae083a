"""When each hand grips an object, however far off the surface the capture leaves it."""

import numpy as np
from scipy.ndimage import binary_propagation, median_filter

from hoirefine.motion.arrays import Array
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.stretches import bridged, without_blips

SHORTEST_REST = 6
OFFSET_WINDOW = 21
# Fingers that wrap around a thing hide part of a capture's offset, so the wider gaps tell it best.
OFFSET_QUANTILE = 0.9
# For a few frames within a grip, noise may open the gap by this many slacks.
LONGEST_FLICKER, FLICKER_SLACKS = 4, 1.5


def _excess(gap: Array, known: Array) -> Array:
    """How much wider a gap is than it usually is in the nearest of the `known` frames."""
    frames = np.flatnonzero(known)
    usual = np.interp(np.arange(len(gap)), frames, median_filter(gap[frames], OFFSET_WINDOW, mode="mirror"))
    return np.asarray(gap - usual.clip(min=0))


def _grip(gap: Array, steady: Array, holding: Array, config: ContactConfig) -> Array:
    """The frames in which a hand touches, given those in which it surely holds.

    They show the hand's offset from the surface. That may drift while the hand stays in place, and the grip lasts for
    as long as the hand does not back away from it.
    """
    if not holding.any():
        return holding
    in_place = steady & (_excess(gap, holding) < config.grip_drift)
    settled = binary_propagation(holding, mask=bridged(holding | in_place, LONGEST_FLICKER))
    excess = _excess(gap, settled)
    near = bridged(excess < config.grip_slack, LONGEST_FLICKER)
    unbroken = binary_propagation(settled, mask=settled | near)
    return np.asarray(unbroken & near & (excess < FLICKER_SLACKS * config.grip_slack))


def grips(gaps: Array, steady: Array, other_gap: Array, driven: Array, config: ContactConfig) -> list[Array]:
    """Per hand, the frames of its grips. `gaps` and `steady`, that it travels with the object, are (frames, hands).

    While the object is driven, a steady hand holds it unless the other hand, or a part at `other_gap`, is much nearer.
    At other times, so does a hand that lingers as near as those that hold.
    """
    smooth = median_filter(gaps, (3, 1), mode="nearest")
    nearest = np.minimum(smooth.min(1), other_gap).clip(min=0)
    able = steady & (smooth < np.minimum(config.reach, nearest + config.second_hand_slack)[:, None])
    holding = np.stack([without_blips(driven & flags, SHORTEST_REST) for flags in able.T], axis=1)
    if holding.any():
        lingering = np.where(driven[:, None], steady & (smooth < nearest[:, None] + config.apart), steady)
        lingering &= smooth < max(np.quantile(smooth[holding], OFFSET_QUANTILE), 0) + config.grip_drift
        holding |= np.stack([without_blips(flags, SHORTEST_REST) for flags in lingering.T], axis=1)
    return [_grip(*hand, config) for hand in zip(gaps.T, steady.T, holding.T, strict=True)]
