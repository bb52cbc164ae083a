"""Scenes with one object in the hands."""

from dataclasses import replace

import numpy as np

from hoirefine.motion.arrays import FPS, GRAVITY
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.rotations import from_rotvec, rotate
from hoirefine.synthetic.acting import LEFT, RIGHT, X, Z, side_grip
from hoirefine.synthetic.faults import glitching
from hoirefine.synthetic.posing import as_stored, turned
from hoirefine.synthetic.props import Keys, box, play, prop
from hoirefine.synthetic.scenes.staging import AHEAD, Stage, both_hands, handling

SWING, RELEASE, SKID = 0.3, 0.8, 0.1  # seconds
LET_GO, SLIDING_FRICTION = np.array([0.5, 0, 0.9]), 0.45


def _carry(stage: Stage, bottom: Keys, share: Keys, seconds: float) -> Capture:
    width = stage.about(0.28)
    item = prop("box", box(0.2, width, 0.2), stage.about(1.2, 0.4), stage.play(bottom, seconds) + 0.1 * Z)
    return handling(both_hands(item, (-0.09, width / 2, 0.07), stage.play(share, seconds)), item)


def from_table(stage: Stage) -> Capture:
    """Takes a box from a table that the capture does not record."""
    table = stage.about(0.72)
    return _carry(stage, {1.0: (0.47, 0, table), 1.9: (0.38, 0, table + 0.2)}, {0.1: 0, 0.9: 1}, 2.1)


def onto_table(stage: Stage) -> Capture:
    """Puts a box on a table that the capture does not record, pushes it farther, and lets go."""
    table = stage.about(0.7)
    bottom = {0.1: (0.36, 0, table + 0.18), 0.9: (0.43, 0, table), 1.5: (0.5, 0.04, table)}
    return _carry(stage, bottom, {1.6: 1, 2.4: 0}, 2.6)


def mid_grasp(stage: Stage) -> Capture:
    """Starts with a box in the hands and on the move, and ends likewise."""
    low = stage.about(0.6)
    return _carry(stage, {-0.4: (0.44, -0.08, low), 0.7: (0.38, 0.08, 0.95), 1.9: (0.44, 0, low)}, {0: 1}, 1.5)


def glitches(stage: Stage) -> Capture:
    """Carries a box that a poor tracker follows: it trembles, and leaps by 10 cm and 33 degrees."""
    bottom = {0.1: (0.44, -0.08, 0.6), 1.1: (0.38, 0.08, stage.about(0.9)), 2.2: (0.44, 0, 0.65)}
    return glitching(_carry(stage, bottom, {0: 1}, 2.4), stage.rng)


def fingers(stage: Stage) -> Capture:
    """Takes a carton with one hand while the other opens and closes. The fingers are captured."""
    table, width = stage.about(0.8, 0.06), stage.about(0.045)
    track = stage.play({1.0: (0.44, -0.17, table + 0.11), 1.8: (0.4, -0.15, table + 0.3)}, 2.0)
    item = prop("carton", box(0.07, width, 0.22), stage.about(0.3, 0.3), track)
    capture = handling(
        [side_grip(RIGHT, item, (-0.1, width / 2, 0.03), stage.play({0.1: 0, 0.9: 1}, 2.0), AHEAD)], item
    )
    curls = {LEFT: {0: 0, 0.5: -0.6, 1.1: 0.5, 1.8: -0.5}, RIGHT: {0: 0.2, 0.5: -0.5, 1.0: 0.2}}
    person = capture.human
    for (side, curl), wrist in zip(curls.items(), human().hands, strict=True):
        axis = rotate(person.rotations[:, human().links.index(wrist)], -side * X)
        for joint in ("Index1", "Index2", "Middle1", "Middle2", "Ring1", "Pinky1"):
            person = turned(person, wrist[:2] + joint, from_rotvec(stage.play(curl, 2.0) * axis))
    return replace(capture, human=replace(as_stored(person), fingers_captured=True))


def throwing(stage: Stage) -> Capture:
    """Tosses a box ahead with both hands. It lands, and slides to a halt."""
    width, speed = stage.about(0.26), np.array([stage.about(1.3), 0, stage.about(1.5)])
    times = np.arange(round(1.9 * FPS))[:, None] / FPS - RELEASE
    # The hands speed up until they let go, and then slow down within a shorter way.
    phase = (times / SWING).clip(-1, 1)
    hands = LET_GO + speed * SWING / 2 * (phase + np.sin(np.pi * phase) / np.pi) * np.where(times < 0, 1, 0.6)
    landing = (speed[2] + np.sqrt(speed[2] ** 2 + 2 * GRAVITY * (LET_GO[2] - 0.06))) / GRAVITY
    flight, skid = times.clip(0, landing), (times - landing).clip(0, SKID)
    free = speed * flight - GRAVITY / 2 * flight**2 * Z + SLIDING_FRICTION * GRAVITY * skid * (SKID - skid / 2) * X
    held = prop("box", box(0.22, width, 0.12), stage.about(0.8, 0.3), hands)
    grips = both_hands(held, (-0.1, width / 2, 0.04), play({RELEASE: 1, RELEASE + 0.9: 0}, 1.9), 1.1)
    return handling(grips, replace(held, positions=np.where(times < 0, hands, LET_GO + free)))
