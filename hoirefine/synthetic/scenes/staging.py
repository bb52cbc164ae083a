"""What the generated scenes share: seeded variation, and a bend that suits the hands."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture, RigidObject
from hoirefine.motion.rotations import rotate
from hoirefine.synthetic.acting import LEFT, RIGHT, Grip, Posture, act, side_grip
from hoirefine.synthetic.handling import generated
from hoirefine.synthetic.props import Keys, play

# A wrist's height when it is reached upright, and with a full bend.
UPRIGHT_REACH, LOWEST_REACH = 1.1, 0.45
AHEAD = 1.4  # the pitch of a hand that takes a bottle or a pole


class Stage:
    """Times are in seconds at a pace of 1."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.slowness = self.about(1.0, 0.1)

    def about(self, value: float, share: float = 0.12) -> float:
        return value * self.rng.uniform(1 - share, 1 + share)

    def play(self, keys: Keys, seconds: float) -> Array:
        return play({time * self.slowness: value for time, value in keys.items()}, seconds * self.slowness)


def both_hands(item: RigidObject, spot: Sequence[float], share: Array, pitch: float = 0.9) -> list[Grip]:
    return [side_grip(side, item, spot, share, pitch) for side in (LEFT, RIGHT)]


def handling(grips: Sequence[Grip], *objects: RigidObject) -> Capture:
    """The person bends as far as the hands need."""
    heights = [(grip.item.positions + rotate(grip.item.rotations, grip.place))[:, 2:] for grip in grips]
    needs = [
        g.share * (UPRIGHT_REACH - z) / (UPRIGHT_REACH - LOWEST_REACH) for g, z in zip(grips, heights, strict=True)
    ]
    return generated("", act(Posture(np.max(needs, axis=0).clip(0, 1)), grips), *objects)
