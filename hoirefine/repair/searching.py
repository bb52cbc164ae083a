"""Search for each hold's grasp, and longer where a good one is rare."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import UP, Array
from hoirefine.motion.rotations import unrotate
from hoirefine.repair.grasps import Hold, choose
from hoirefine.repair.placing import Placed

BRIEF_HOLD, BRIEF_LIFT = 15, 7  # frames
WEAK_GRASP = 3.0  # weights
MORE_SEARCHES, GENERATIONS = 3, 3


def _grounds(hold: Hold, placed: Placed) -> Array:
    """Under the object as the hold begins and ends. A hand that is captured below one has found room there."""
    ends = [frame for frame in (hold.frames[0], hold.frames[-1]) if placed.resting[frame]]
    track = placed.track.at(ends)
    normals, offsets = unrotate(track.rotations, UP), track.positions[:, 2] - placed.levels[ends]
    return np.asarray(np.c_[normals, offsets][normals @ hold.captured.place(hold.hand.centre) + offsets > 0])


def _breed(hold: Hold, holds: Sequence[Hold], count: int, rng: np.random.Generator) -> None:
    """Few scattered starts end with the thumb opposite the fingers, so the best are varied, again and again."""
    for _ in range(GENERATIONS):
        hold.vary(count, rng)
        choose(hold, holds)


def search_again(hold: Hold, holds: Sequence[Hold], count: int, rng: np.random.Generator) -> None:
    hold.search(count, rng)
    choose(hold, holds)
    if hold.lone:
        _breed(hold, holds, count // 2, rng)


def find_grasps(
    holds: Sequence[Hold], holding: Array, placed: Sequence[Placed], count: int, rng: np.random.Generator
) -> None:
    """`holding` is (frames, hands, objects)."""
    for hold in holds:
        alone = (holding[hold.frames, :, hold.item].sum(1) == 1) & ~placed[hold.item].resting[hold.frames]
        hold.lone = hold.hand.tips.sum() > 1 and alone.sum() > max(BRIEF_LIFT, len(alone) / 4)
        hold.grounds = _grounds(hold, placed[hold.item])
        hold.search(count if len(hold.frames) > BRIEF_HOLD else count // 3, rng)
    for hold in 2 * [*holds]:
        choose(hold, holds)
    for hold in MORE_SEARCHES * [*holds]:
        if hold.effort > WEAK_GRASP and len(hold.frames) > BRIEF_HOLD:
            hold.search(count, rng)
            choose(hold, holds)
    for hold in holds:
        if hold.lone or (hold.effort > WEAK_GRASP and len(hold.frames) > BRIEF_HOLD):
            _breed(hold, holds, count, rng)
