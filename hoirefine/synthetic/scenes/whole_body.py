"""Scenes in which a seat, a foot or the body's weight does the work."""

from dataclasses import replace

import numpy as np

from hoirefine.motion.arrays import FPS
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.rotations import from_rotvec, multiply
from hoirefine.motion.shapes import spheres
from hoirefine.synthetic.acting import LEFT, RIGHT, Grip, Posture, X, Y, Z, act
from hoirefine.synthetic.handling import generated
from hoirefine.synthetic.props import ball, box, prop
from hoirefine.synthetic.scenes.staging import Stage

PELVIS_OVER_SEAT = 0.15
TOE_TIP = 0.185  # ahead of the ankle


def sitting(stage: Stage) -> Capture:
    """Sits down on a stool, and sits up until the feet alone cannot bear the body."""
    height = stage.about(0.45, 0.08)
    keys = {0: (0.04, 0, 0.92), 0.7: (-0.12, 0, 0.76), 1.4: (-0.27, 0, height + PELVIS_OVER_SEAT)}
    pelvis = stage.play(keys | {2.1: (-0.3, 0, height + PELVIS_OVER_SEAT)}, 3.2)
    stool = prop("stool", box(0.36, 0.44, height), stage.about(5, 0.4), stage.play({0: (-0.4, 0, height / 2)}, 3.2))
    return generated("", act(Posture(stage.play({0: 0, 1.2: 0.65, 1.5: 0.65, 2.3: 0.05}, 3.2), pelvis=pelvis)), stool)


def sitting_on_nothing(stage: Stage) -> Capture:
    """Sits down on a stool that the capture does not record, near a box that it does."""
    capture = sitting(stage)
    return replace(
        capture, objects=(prop("box", box(0.2, 0.2, 0.2), 1.0, np.tile([0.6, 0, 0.1], (capture.frames, 1))),)
    )


def leaning(stage: Stage) -> Capture:
    """Puts both hands on a cabinet, and leans on them with the centre of mass beyond the toes."""
    height = stage.about(0.8, 0.06)
    track = stage.play({0: (0.78, 0, height / 2)}, 3.0)
    cabinet = prop("cabinet", box(0.6, 0.7, height), stage.about(25, 0.3), track)
    grips = [
        Grip(
            side,
            replace(cabinet, mass=0.0),  # the hands do not bear it
            np.array([-0.27, side * 0.2, height / 2 + 0.05]),
            multiply(from_rotvec(-0.15 * Y), from_rotvec(-side * np.pi / 2 * Z)),
            stage.play({0: 0, 0.9: 1}, 3.0),
        )
        for side in (LEFT, RIGHT)
    ]
    balance = stage.play({0.3: (0, 0, 0), 1.0: (0.08, 0, 0), 1.8: (stage.about(0.22, 0.08), 0, -0.03)}, 3.0)
    return generated("", act(Posture(stage.play({0: 0, 0.9: 0.5, 1.8: 0.4}, 3.0), balance=balance), grips), cabinet)


def leaning_back(stage: Stage) -> Capture:
    """Leans back against a wardrobe, with the centre of mass behind the heels."""
    balance = stage.play({0.3: (0, 0, 0), 1.5: (-stage.about(0.19, 0.08), 0, -0.03)}, 2.8)
    person = act(Posture(stage.play({0: 0}, 2.8), balance=balance))
    back = (spheres(human()).posed(person.positions[-1], person.rotations[-1])[:, 0] - spheres(human()).radii).min()
    track = stage.play({0: (back - stage.about(0.02, 0.5) - 0.3, 0, 0.8)}, 2.8)
    return generated("", person, prop("wardrobe", box(0.6, 0.9, 1.6), stage.about(60, 0.3), track))


def kicking(stage: Stage) -> Capture:
    """Kicks a ball, which rolls away. Its captured turn stays as it was."""
    radius, gap = stage.about(0.11), 0.015
    step = stage.play({0.6: (0, 0, 0), 1.0: (-0.12, 0.02, 0.08), 1.45: (0.26, 0.02, 0.06), 2.0: (0.02, 0, 0)}, 2.2)
    struck = int(np.argmax(step[:, 0] > 0.08))
    times = (np.arange(len(step))[:, None] - struck).clip(min=0) / FPS
    speed = 1.1 * (step[struck + 1, 0] - step[struck - 1, 0]) * FPS / 2
    start = np.array([step[struck, 0] + TOE_TIP + gap + radius, -0.14, radius])
    balance = stage.play({0: (0, 0, 0), 0.6: (0, 0.13, -0.03)}, 2.2)
    item = prop("ball", ball(radius), stage.about(0.45, 0.3), start + (speed * times - 0.1 * times**2) * X)
    return generated("", act(Posture(stage.play({0: 0, 0.6: 0.1}, 2.2), balance=balance, step=step)), item)
