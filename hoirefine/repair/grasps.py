"""Choose among the grasps that fit, and share the load between their fingers."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.hand import Hand
from hoirefine.repair.hand_fit import Fits
from hoirefine.repair.loads import Loads, friction_edges, least_forces
from hoirefine.repair.tracks import smooth

# A grasp has to bear the load and a jolt, which is along another axis in each sampled frame.
_JOLTS = np.vstack([np.eye(6), -np.eye(6)])
JOLT = 0.5  # of the object's weight
SAFE_FRICTION = 0.6
TIP_STRENGTH, FINGER_STRENGTH = 0.5, 0.7  # the palm's is 1
FADING_GAP = 0.008
EFFORT_COST, NO_TOUCH_COST = 2, 10.0
# The squeeze on each edge of a friction cone: newtons, and a share of the object's weight.
SQUEEZE, SQUEEZE_SHARE = 1.0, 0.02
LEANING_SHARE = 0.3


class Hold:
    """One hand on one object for some frames. `choice` is the fit in use; `penalties` count against each fit."""

    def __init__(self, side: int, item: int, frames: range, hand: Hand, fits: Fits, loads: Loads) -> None:
        self.side, self.item, self.frames, self.hand, self.fits = side, item, frames, hand, fits
        # Fingertips, and links short of the surface, count for less.
        strength = np.where(hand.tips, TIP_STRENGTH, FINGER_STRENGTH) * np.exp(-np.maximum(fits.gaps, 0) / FADING_GAP)
        strength[:, 0] /= FINGER_STRENGTH
        strength *= strength > 0.1
        pushes = loads.pushes(fits.points[:, :, None], friction_edges(-fits.normals, SAFE_FRICTION))
        self.pushes = (pushes * strength[..., None, None]).reshape(len(strength), -1, 6)
        self.penalties = np.where(strength.any(1), 0, NO_TOUCH_COST)
        self.choice = int((fits.costs + self.penalties).argmin())


def _pushes(holds: Sequence[Hold], frames: Array, like: Hold) -> Array:
    """The wrenches (frames, hands, edges, 6) that these holds offer."""
    offered = np.zeros((len(frames), 1 + max(hold.side for hold in (like, *holds)), *like.pushes.shape[1:]))
    for hold in holds:
        offered[(frames >= hold.frames.start) & (frames < hold.frames.stop), hold.side] = hold.pushes[hold.choice]
    return offered


def choose(hold: Hold, holds: Sequence[Hold], loads: Loads) -> None:
    """Take the fit that is near the capture and moves the object with little effort, given the other hand's."""
    frames = np.linspace(hold.frames.start, hold.frames.stop - 1, 2 * len(_JOLTS) + 1)[1::2].astype(int)
    others = _pushes([other for other in holds if other is not hold and other.item == hold.item], frames, hold)
    helping = np.concatenate([others.reshape(len(frames), -1, 6), loads.floor[frames]], axis=1)
    helping, count = helping[:, helping.any((0, 2))], len(hold.pushes)
    pushes = np.concatenate([np.repeat(hold.pushes, len(frames), axis=0), np.tile(helping, (count, 1, 1))], axis=1)
    efforts = least_forces(np.tile(loads.needed[frames] + JOLT * _JOLTS, (count, 1)), pushes).effort
    costs = hold.fits.costs + hold.penalties + EFFORT_COST * np.sqrt((efforts.reshape(count, -1) ** 2).mean(1))
    hold.choice = int(costs.argmin())


def grip_wrenches(holds: Sequence[Hold], loads: Loads) -> Array:
    """What each link applies to one object (frames, hands, links, 6): its share of the load, and a squeeze."""
    offered = _pushes(holds, np.arange(len(loads.needed)), holds[0])
    frames, hands = offered.shape[:2]
    pushes = offered.reshape(frames, -1, 6)
    preload = SQUEEZE / loads.weight + SQUEEZE_SHARE
    # Most of the squeeze has to balance within the hands. Pressing against the floor could tip the object.
    amounts = least_forces(np.zeros(6), pushes, preload * (1 - LEANING_SHARE)).amounts
    leaning = np.r_[np.full(pushes.shape[1], preload * LEANING_SHARE), np.zeros(loads.floor.shape[1])]
    amounts += least_forces(loads.needed, np.concatenate([pushes, loads.floor], 1), leaning).amounts[
        :, : pushes.shape[1]
    ]
    wrenches = (pushes * amounts[..., None]).reshape(frames, -1, 4, 6).sum(2)
    return loads.in_world(smooth(wrenches, 1.5)).reshape(frames, hands, -1, 6)
