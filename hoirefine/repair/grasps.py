"""Choose among the grasps that fit, and share the load between their fingers."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.hand import Hand
from hoirefine.repair.hand_fit import Fits, fit_hand, refit_hand
from hoirefine.repair.loads import Loads, friction_edges, least_forces
from hoirefine.repair.tracks import Track, smooth

# A grasp has to bear the load and a jolt, which is along another axis in each sampled frame.
_JOLTS = np.vstack([np.eye(6), -np.eye(6)])
WIDER, PARENTS, FEW_FITS = 2.0, 6, 256
JOLT = 0.6  # of the object's weight
SAFE_FRICTION = 0.6
TIP_STRENGTH, FINGER_STRENGTH = 0.5, 0.7  # the palm's is 1
FADING_GAP = 0.008
EFFORT_COST, LONE_EFFORT_COST, NO_TOUCH_COST = 3.0, 6.0, 10.0
FINGER_RADIUS, COSTLY_BURIAL = 0.008, 0.008  # metres
# The squeeze on each edge of a friction cone: newtons, and a share of the object's weight.
SQUEEZE, SQUEEZE_SHARE = 1.6, 0.02
LEANING_SHARE = 0.5


class Hold:
    """One hand on one object for some frames. `choice` is the fit in use; `penalties` count against each fit.

    A `lone` hand holds the object in the air without the other. `grounds` are planes in the object's frame, each as
    its normal and offset, on which the object rests at some time in the hold.
    """

    def __init__(
        self,
        side: int,
        item: int,
        frames: range,
        hand: Hand,
        captured: Track,
        loads: Loads,
        fingers: Array | None = None,
    ) -> None:
        """`captured` is the wrist's pose in the object's frame. `fingers` are their angles, if those are captured."""
        self.side, self.item, self.frames = side, item, frames
        self.hand, self.captured, self.loads, self.fingers = hand, captured, loads, fingers
        self.penalties, self.searches, self.effort = np.zeros(0), 0, np.inf
        self.efforts, self.scores = np.zeros((2, 0))
        self.lone, self.grounds = False, np.zeros((0, 4))

    def search(self, count: int, rng: np.random.Generator) -> None:
        """Add fits. Later searches look further from the capture."""
        self._add(fit_hand(self.hand, self.captured, count, WIDER if self.searches else 1, rng, self.fingers))

    def vary(self, count: int, rng: np.random.Generator) -> None:
        """Add fits like the best so far."""
        parents = np.resize(self.scores.argsort()[:PARENTS], count)
        self._add(refit_hand(self.hand, self.captured, self.fits, parents, rng, self.fingers))

    def _add(self, found: Fits) -> None:
        count = len(found.costs)
        self.fits: Fits = self.fits.joined(found) if self.searches else found
        self.searches += 1
        # Fingertips, and links short of the surface, count for less.
        strength = np.where(self.hand.tips, TIP_STRENGTH, FINGER_STRENGTH)
        strength[0] = 1
        strength = strength * np.exp(-np.maximum(self.fits.gaps, 0) / FADING_GAP)
        strength *= strength > 0.1
        pushes = self.loads.pushes(self.fits.points[:, :, None], friction_edges(-self.fits.normals, SAFE_FRICTION))
        self.pushes = (pushes * strength[..., None, None]).reshape(len(strength), -1, 6)
        depths = FINGER_RADIUS - found.centres @ self.grounds[:, :3].T - self.grounds[:, 3]
        buried = (depths.max((1, 2), initial=0) / COSTLY_BURIAL) ** 2
        self.penalties = np.r_[self.penalties, np.where(strength[-count:].any(1), 0, NO_TOUCH_COST) + buried]
        self.choice = int((self.fits.costs + self.penalties).argmin())


def _pushes(holds: Sequence[Hold], frames: Array, like: Hold) -> Array:
    """The wrenches (frames, hands, edges, 6) that these holds offer."""
    offered = np.zeros((len(frames), 1 + max(hold.side for hold in (like, *holds)), *like.pushes.shape[1:]))
    for hold in holds:
        offered[(frames >= hold.frames.start) & (frames < hold.frames.stop), hold.side] = hold.pushes[hold.choice]
    return offered


def choose(hold: Hold, holds: Sequence[Hold]) -> None:
    """Take the fit that is near the capture and moves the object with little effort, given the other hand's."""
    loads = hold.loads
    frames = np.linspace(hold.frames.start, hold.frames.stop - 1, 2 * len(_JOLTS) + 1)[1::2].astype(int)
    others = _pushes([other for other in holds if other is not hold and other.item == hold.item], frames, hold)
    helping = np.concatenate([others.reshape(len(frames), -1, 6), loads.floor[frames]], axis=1)
    # Retries pile up fits. Only the promising ones are weighed again, and a new one counts as effortless until it is.
    costs, price = hold.fits.costs + hold.penalties, LONE_EFFORT_COST if hold.lone else EFFORT_COST
    efforts = np.r_[hold.efforts, np.zeros(len(costs))][: len(costs)]
    tried = np.sort((costs + price * efforts).argsort()[: None if len(costs) <= FEW_FITS else FEW_FITS // 2])
    helping, count = helping[:, helping.any((0, 2))], len(tried)
    own = np.repeat(hold.pushes[tried], len(frames), axis=0)
    pushes = np.concatenate([own, np.tile(helping, (count, 1, 1))], axis=1)
    found = least_forces(np.tile(loads.needed[frames] + JOLT * _JOLTS, (count, 1)), pushes).effort
    efforts[tried] = np.sqrt((found.reshape(count, -1) ** 2).mean(1))
    hold.efforts, hold.scores = efforts, np.full(len(costs), np.inf)
    hold.scores[tried] = (costs + price * efforts)[tried]
    hold.choice = int(hold.scores.argmin())
    hold.effort = efforts[hold.choice]


def grip_wrenches(holds: Sequence[Hold], loads: Loads) -> Array:
    """What each link applies to one object (frames, hands, links, 6): its share of the load, and a squeeze."""
    offered = _pushes(holds, np.arange(len(loads.needed)), holds[0])
    frames, hands = offered.shape[:2]
    pushes = offered.reshape(frames, -1, 6)
    preload = SQUEEZE / loads.weight + SQUEEZE_SHARE
    # Part of the squeeze has to balance within the hands. Pressing against the floor could tip the object.
    amounts = least_forces(np.zeros(6), pushes, preload * (1 - LEANING_SHARE)).amounts
    leaning = np.r_[np.full(pushes.shape[1], preload * LEANING_SHARE), np.zeros(loads.floor.shape[1])]
    amounts += least_forces(loads.needed, np.concatenate([pushes, loads.floor], 1), leaning).amounts[
        :, : pushes.shape[1]
    ]
    wrenches = (pushes * amounts[..., None]).reshape(frames, -1, 4, 6).sum(2)
    return loads.in_world(smooth(wrenches, 1.5)).reshape(frames, hands, -1, 6)
