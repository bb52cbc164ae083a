"""Choose among the grasps that fit, and share the load between their fingers."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.hand_fit import Fits, Hand
from hoirefine.repair.loads import Loads, friction_edges, least_forces
from hoirefine.repair.tracks import smooth
from hoirefine.tune import P

# A grasp has to bear the load and a jolt, which is along another axis in each sampled frame.
_JOLTS = np.vstack([np.eye(6), -np.eye(6)])


class Hold:
    """One hand on one object for some frames. `choice` is the fit in use; `penalties` count against each fit."""

    def __init__(self, side: int, item: int, frames: range, hand: Hand, fits: Fits, loads: Loads) -> None:
        self.side, self.item, self.frames, self.hand, self.fits = side, item, frames, hand, fits
        # Fingertips, and links short of the surface, count for less.
        strength = np.where(hand.tips, P.l_tip, P.l_mid) * np.exp(-np.maximum(fits.gaps, 0) / P.l_gap)
        strength[:, 0] /= P.l_mid
        strength *= strength > 0.1
        pushes = loads.pushes(fits.points[:, :, None], friction_edges(-fits.normals, P.l_mu))
        self.pushes = (pushes * strength[..., None, None]).reshape(len(strength), -1, 6)
        self.penalties = P.g_loose * ~strength.any(1) * 1.0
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
    efforts = least_forces(np.tile(loads.needed[frames] + P.l_jolt * _JOLTS, (count, 1)), pushes).effort
    costs = hold.fits.costs + hold.penalties + P.l_w * np.sqrt((efforts.reshape(count, -1) ** 2).mean(1))
    hold.choice = int(costs.argmin())


def grip_wrenches(holds: Sequence[Hold], loads: Loads) -> Array:
    """What each link applies to one object (frames, hands, links, 6): its share of the load, and a squeeze."""
    offered = _pushes(holds, np.arange(len(loads.needed)), holds[0])
    frames, hands = offered.shape[:2]
    pushes = offered.reshape(frames, -1, 6)
    preload = P.ff_pre / loads.weight + P.ff_pre_w
    # Most of the squeeze has to balance within the hands. Pressing against the floor could tip the object.
    amounts = least_forces(np.zeros(6), pushes, preload * (1 - P.ff_ext)).amounts
    leaning = np.r_[np.full(pushes.shape[1], preload * P.ff_ext), np.zeros(loads.floor.shape[1])]
    amounts += least_forces(loads.needed, np.concatenate([pushes, loads.floor], 1), leaning).amounts[:, : pushes.shape[1]]
    wrenches = (pushes * amounts[..., None]).reshape(frames, -1, 4, 6).sum(2)
    return loads.in_world(smooth(wrenches, P.ff_smooth)).reshape(frames, hands, -1, 6)
