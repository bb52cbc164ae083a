"""Symmetric objects, whose captured spin is one that they cannot have."""

from dataclasses import replace

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture
from hoirefine.motion.rotations import from_rotvec, multiply
from hoirefine.synthetic import props
from hoirefine.synthetic.acting import LEFT, RIGHT, X, Z, side_grip
from hoirefine.synthetic.scenes.staging import AHEAD, Stage, both_hands, handling

WANDER, FLIP = 0.12, 2.0  # radians in a frame


def _spinning(capture: Capture, stage: Stage, axes: Array) -> Capture:
    """The tracker's guess turns steadily about these axes of the object, wanders, and twice flips."""
    steps = stage.rng.normal(stage.about(0.08), WANDER, (capture.frames, len(axes)))
    steps[stage.rng.choice(capture.frames, 2)] += FLIP
    (item,) = capture.objects
    rotations = multiply(item.rotations, from_rotvec(steps.cumsum(0) @ axes))
    return replace(capture, objects=(replace(item, rotations=rotations),))


def ball(stage: Stage) -> Capture:
    """Lifts an exercise ball that seems to spin in the hands."""
    radius = stage.about(0.28, 0.05)
    track = stage.play({1.1: (0.5, 0, radius), 2.0: (0.5, 0, radius + stage.about(0.3))}, 2.2)
    item = props.prop("ball", props.ball(radius), stage.about(1, 0.3), track)
    grips = both_hands(item, (-0.11, radius - 0.02, 0.12), stage.play({0: 0, 1.0: 1}, 2.2), 0.65)
    return _spinning(handling(grips, item), stage, np.eye(3))


def rolled_mat(stage: Stage) -> Capture:
    """Lifts a rolled mat from a bench by its ends. It seems to spin about its length."""
    radius, length, bench = stage.about(0.07), stage.about(0.55, 0.08), stage.about(0.5)
    track = stage.play({1.1: (0.44, 0, bench + radius), 2.0: (0.38, 0, bench + 0.35)}, 2.2)
    level = props.prop("mat", props.cylinder(radius, length), stage.about(0.9, 0.3), track)
    grips = both_hands(level, (-0.08, length / 2, 0.06), stage.play({0: 0, 1.0: 1}, 2.2))
    return _spinning(handling(grips, replace(level, rotations=from_rotvec(0 * track + np.pi / 2 * X))), stage, Z[None])


def pole(stage: Stage) -> Capture:
    """Holds a pole in both hands, lifts it and tilts it. It seems to spin about its length."""
    radius, length = stage.about(0.018), stage.about(1.4, 0.08)
    track = stage.play({0.3: (0.42, 0, length / 2), 1.2: (0.42, 0, length / 2 + 0.15)}, 2.2)
    tilt = stage.play({1.0: (0, 0, 0), 2.0: (stage.about(0.4), 0, 0)}, 2.2)
    item = props.prop("pole", props.cylinder(radius, length), stage.about(0.7, 0.3), track, tilt)
    grips = [
        side_grip(side, item, (-0.1, radius, height - length / 2), stage.play({0: 1}, 2.2), AHEAD)
        for side, height in ((LEFT, 0.88), (RIGHT, 1.1))
    ]
    return _spinning(handling(grips, item), stage, Z[None])
