"""Scenes with two or three moving objects."""

from dataclasses import replace

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture
from hoirefine.motion.rotations import from_rotvec, rotate
from hoirefine.synthetic.acting import LEFT, RIGHT, Z, side_grip
from hoirefine.synthetic.props import box, cylinder, prop
from hoirefine.synthetic.scenes.staging import AHEAD, Stage, both_hands, handling


def _raised(stage: Stage, start: Array, seconds: float) -> Array:
    return stage.play({1.0: start, 1.9: start + np.array([-0.04, 0, stage.about(0.2)])}, seconds)


def one_in_each_hand(stage: Stage) -> Capture:
    """Takes a bottle and a carton from an unrecorded table, and tips one towards the other."""
    table, radius, width = stage.about(0.8, 0.06), stage.about(0.028), stage.about(0.045)
    tipping = stage.play({1.7: (0, 0, 0), 2.5: (stage.about(0.5), 0, 0)}, 2.7)
    left, right = (_raised(stage, np.array([0.44, side * 0.17, table + 0.11]), 2.7) for side in (LEFT, RIGHT))
    bottle = prop("bottle", cylinder(radius, 0.22), stage.about(0.4, 0.3), left, tipping)
    carton = prop("carton", box(0.07, width, 0.22), stage.about(0.3, 0.3), right)
    share = stage.play({0.1: 0, 0.9: 1}, 2.7)
    grips = [
        side_grip(LEFT, bottle, (-0.1, radius, 0.03), share, AHEAD),
        side_grip(RIGHT, carton, (-0.1, width / 2, 0.03), share, AHEAD),
    ]
    return handling(grips, bottle, carton)


def one_on_another(stage: Stage) -> Capture:
    """Lifts a crate on which a parcel rides."""
    height, width = stage.about(0.54, 0.06), stage.about(0.32)
    track = _raised(stage, np.array([0.46, 0, height / 2]), 2.2)
    crate = prop("crate", box(0.28, width, height), stage.about(1.5, 0.3), track)
    parcel = prop(
        "parcel", box(0.14, 0.12, 0.08), stage.about(0.5, 0.4), track + np.array([0.04, 0, height / 2 + 0.04])
    )
    grips = both_hands(crate, (-0.1, width / 2, height / 2 - 0.06), stage.play({0: 0, 0.9: 1}, 2.2), 0.65)
    return handling(grips, crate, parcel)


def stacking(stage: Stage) -> Capture:
    """Puts a box down on a crate, and lets go."""
    height, width = stage.about(0.5), stage.about(0.26)
    crate = prop("crate", box(0.3, 0.4, height), stage.about(3, 0.3), stage.play({0: (0.5, 0, height / 2)}, 2.2))
    track = stage.play({0.1: (0.4, 0, height + 0.4), 1.1: (0.47, 0, height + 0.1)}, 2.2)
    item = prop("box", box(0.2, width, 0.2), stage.about(1, 0.3), track)
    return handling(both_hands(item, (-0.09, width / 2, 0.07), stage.play({1.3: 1, 2.1: 0}, 2.2)), item, crate)


def three_objects(stage: Stage) -> Capture:
    """Puts a can and a carton, one from each hand, on a crate, and lifts all three."""
    height, radius = stage.about(0.56, 0.05), stage.about(0.028)
    lift = stage.play({2.7: 0, 3.5: stage.about(0.16)}, 3.7) * Z
    crate = prop("crate", box(0.26, 0.36, height), stage.about(1.5, 0.3), lift + np.array([0.46, 0, height / 2]))
    left, right = (
        lift + stage.play({0.1: (0.42, side * 0.16, height + 0.3), 1.0: (0.46, side * 0.1, height + 0.08)}, 3.7)
        for side in (LEFT, RIGHT)
    )
    can = prop("can", cylinder(radius, 0.16), stage.about(0.3, 0.3), left)
    carton = prop("carton", box(0.07, 0.05, 0.16), stage.about(0.3, 0.3), right)
    first, then = stage.play({1.2: 1, 2.1: 0}, 3.7), stage.play({1.5: 0, 2.5: 1}, 3.7)
    grips = [
        side_grip(LEFT, can, (-0.1, radius, 0.04), first, AHEAD),
        side_grip(RIGHT, carton, (-0.1, 0.025, 0.04), first, AHEAD),
        *both_hands(crate, (-0.1, 0.18, height / 2 - 0.07), then, 0.65),
    ]
    return handling(grips, crate, can, carton)


def mop(stage: Stage) -> Capture:
    """Pushes and pulls a mop, whose head swivels under the handle, and then lifts it."""
    length, radius, stroke = stage.about(1.25, 0.05), 0.016, stage.about(0.14)
    keys = {0.1: (0.75, 0, 0), 0.9: (0.75 + stroke, 0.08, 0), 1.7: (0.7, -0.05, 0), 2.4: (0.68, -0.05, 0.12)}
    pivot = stage.play(keys, 2.6) + 0.045 * Z
    tilt = stage.play({0.1: (0, -0.42, 0), 0.9: (0.12, -0.53, 0), 1.7: (0.12, -0.34, 0), 2.4: (-0.08, -0.36, 0)}, 2.6)
    middle = pivot + rotate(from_rotvec(tilt), length / 2 * Z)
    handle = prop("mop_top", cylinder(radius, length), stage.about(0.5, 0.3), middle, tilt)
    head = prop("mop_bottom", box(0.12, 0.36, 0.04), stage.about(0.4, 0.3), pivot - 0.025 * Z)
    share = stage.play({0: 1}, 2.6)
    grips = [
        side_grip(side, handle, (-0.1, radius, along - length / 2), share, 1.1)
        for side, along in ((LEFT, 0.9), (RIGHT, 1.12))
    ]
    return handling(grips, replace(handle, part_of="mop"), replace(head, part_of="mop"))
