"""A hand's path into each grasp and out of it, in the object's frame, that does not knock the object."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import unit
from hoirefine.repair.closing import opened
from hoirefine.repair.grasps import Hold
from hoirefine.repair.hand import REACH, Hand
from hoirefine.repair.tracks import Track, closeness, fill_between, smooth_track
from hoirefine.tracking.stretches import stretches

_COMPASS = unit(np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)]))
# In frames, counted from the grasp.
BENDING, BRAKING, CLOSING, ENCLOSING = 18, 7, 10, 6
DETOUR, WIDEST, OPENED = 18, 6, 3
# In metres. A knock, a swerve and opening the fingers fully each cost about 1.
CLEARANCE, KNOCK, SWERVE = 0.014, 0.005, 0.03
STRIDES = (0.05, 0.025)


def _in_place(holds: Sequence[Hold], holding: Array) -> list[range]:
    """The frames in which the hand is at each grasp. One that holds alone comes early to close, and stays to open."""
    edges = [0, *((one.frames.stop + other.frames.start) // 2 for one, other in pairwise(holds)), len(holding)]
    return [
        range(max(hold.frames.start - ENCLOSING * hold.lone, low), min(hold.frames.stop + ENCLOSING * hold.lone, high))
        for hold, (low, high) in zip(holds, pairwise(edges), strict=True)
    ]


def _direct(hand: Hand, captured: Track, loose: Array, stays: dict[Hold, range], holding: Array) -> tuple[Track, Array]:
    """The captured path of the hand's centre, bent so that it comes to rest in each grasp, and the finger angles."""
    change, fingers = np.zeros((len(holding), 6)), np.zeros((len(holding), len(hand.joints)))
    for hold, frames in stays.items():
        centre, fingers[frames] = hold.fits.wrists.at(hold.choice).carry(hand.middle), hold.fits.fingers[hold.choice]
        change[frames] = captured.at(frames).change_to(centre)
        if frames != hold.frames:
            shift, wide = opened(hand, centre, hold.fits.fingers[hold.choice])
            share = 1 - closeness(np.isin(frames, hold.frames), ENCLOSING)[:, None]
            change[frames, :3] += share * shift
            fingers[frames] += share * (wide - fingers[frames])
    path = captured.shifted(fill_between(change, holding) * closeness(holding, BENDING)[:, None])
    rests = Track(*(fill_between(part, holding) for part in smooth_track(path, 0.1)))
    rests = Track(rests.positions, unit(rests.rotations))
    path = path.shifted(path.change_to(rests) * closeness(holding, BRAKING)[:, None])
    return path, loose + (fill_between(fingers, holding) - loose) * closeness(holding, CLOSING)[:, None]


def _detour(
    hand: Hand, path: Track, fingers: Array, away: Array, length: float, brushing: Array
) -> tuple[Array, Array, float]:
    """The least swerve and opening of the fingers that keeps the hand clear. `away` counts frames from the grasp.

    In the `brushing` frames the hand has to touch all the same.
    """
    rise = np.minimum(away / min(WIDEST, length / 2), 1)
    fall = np.clip((length - away) / (length - min(WIDEST, length / 2)), 0, 1)
    swerve = (np.sin(np.pi / 2 * rise) * np.sin(np.pi / 2 * fall))[:, None] ** 2
    opening = (np.sin(np.pi / 2 * np.minimum(away / OPENED, 1)) * np.sin(np.pi / 2 * fall))[:, None] ** 2
    clearance = CLEARANCE * np.minimum(away / WIDEST, 1)[:, None] ** 2

    def cost(choice: tuple[Array, float]) -> float:
        offset, share = choice
        tried = Track(path.positions + swerve * offset, path.rotations)
        gaps = hand.gaps(tried, fingers + share * opening * (hand.open - fingers))
        nearest = gaps.min(1).clip(max=REACH)
        crowding = np.where(brushing, nearest, np.maximum(clearance - nearest, 0))
        return float((crowding**2).sum() / KNOCK**2 + offset @ offset / SWERVE**2 + share * 0.5)

    best = min(((np.zeros(3), share) for share in (0, 0.5, 1)), key=cost)
    for stride in STRIDES:
        if cost(best) > (stride / SWERVE) ** 2:
            offset = min([best, *((best[0] + stride * way, max(best[1], 0.5)) for way in _COMPASS)], key=cost)[0]
            best = min(((offset, share) for share in (0, 0.5, 1)), key=cost)
    return swerve * best[0], best[1] * opening * (hand.open - fingers), cost(best)


def hand_path(
    captured: Track, loose: Array, holds: Sequence[Hold], holding: Array, brushing: Array
) -> tuple[Track, Array, dict[Hold, float]]:
    """Poses of the hand's centre and finger angles, for each frame. `loose` are the angles away from any grasp."""
    hand = holds[0].hand
    stays = dict(zip(holds, _in_place(holds, holding), strict=True))
    holding = np.isin(np.arange(len(holding)), np.concatenate(list(stays.values())))
    path, fingers = _direct(hand, captured, loose, stays, holding)
    costs = dict.fromkeys(holds, 0.0)
    for free in stretches(~holding):
        for grasp, step in ((free.start - 1, 1), (free.stop, -1)):
            if 0 <= grasp < len(holding):
                between = free.start > 0 and free.stop < len(holding)
                length = min(DETOUR, len(free) + 1) if between else DETOUR
                away = np.arange(1, min(length, len(free) + 1))
                frames = grasp + step * away
                shift, turn, cost = _detour(hand, path.at(frames), fingers[frames], away, length, brushing[frames])
                path.positions[frames] += shift
                fingers[frames] += turn
                costs[next(hold for hold in holds if grasp in stays[hold])] += cost
    return path, fingers, costs
