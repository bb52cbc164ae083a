"""A sound capture of a person who stands at the origin, facing +x, and handles a box with both hands."""

from dataclasses import dataclass

import numpy as np

from hoirefine.motion.capture import Capture, Human, RigidObject
from hoirefine.motion.rotations import from_rotvec, rotate
from hoirefine.synthetic.acting import LEFT, RIGHT, Posture, X, Z, act, side_grip
from hoirefine.synthetic.props import Keys, box, play, prop

BOX_SIZE = np.array([0.28, 0.32, 0.52])
BOX_MASS = 1.5
GRIPPED_SPOT = (-0.08, BOX_SIZE[1] / 2, 0.19)


@dataclass(frozen=True)
class Script:
    """`bend` goes from upright at 0 to reaching down at 1, and `grip` from hanging arms at 0 to holding at 1.

    `box` is the box's distance ahead, its height over the floor, and its bearing in radians to the left.
    """

    seconds: float
    bend: Keys
    grip: Keys
    box: Keys


def generated(name: str, person: Human, *objects: RigidObject) -> Capture:
    return Capture(name, "demo", "demo", person, objects, origin="generated")


def handle_box(name: str, script: Script) -> Capture:
    """The feet stay flat on the floor, and the centre of mass stays over them."""
    bend, grip, track = (play(keys, script.seconds) for keys in (script.bend, script.grip, script.box))
    ahead, height, bearing = np.hsplit(track, 3)
    positions = rotate(from_rotvec(bearing * Z), ahead * X) + (height + BOX_SIZE[2] / 2) * Z
    item = prop("box", box(*BOX_SIZE), BOX_MASS, positions, bearing * Z)
    grips = [side_grip(side, item, GRIPPED_SPOT, grip) for side in (LEFT, RIGHT)]
    return generated(name, act(Posture(bend, bearing), grips), item)
