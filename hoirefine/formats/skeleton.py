"""Recover a subject's bones from world joint positions and rotations."""

import numpy as np

from hoirefine.formats.smpl import PARENTS, STILL_FINGER, bones_between
from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import angle_between, rotate

# Metres by which a finger joint may stray from a rigid bone, or that bone from the canonical one.
FINGER_WANDER = 0.02
FINGER_MISMATCH = 0.05


def recover_human(positions: Array, rotations: Array) -> tuple[Human, list[str]]:
    """The human of (frames, 52, 3) positions and (frames, 52, 4) rotations, and notes on what was mended."""
    body, notes = human(), []
    bones = bones_between(positions, rotations)
    offsets, positions = np.median(bones, axis=0), positions.copy()
    bend = angle_between(rotations[:, PARENTS], rotations)
    fingers_captured = False
    for hand in body.hands:
        wrist, *fingers = body.subtree(hand)
        fingers_captured |= bool(np.ptp(bend[:, fingers], axis=0).max() > STILL_FINGER)
        wander = np.linalg.norm(bones[:, fingers] - offsets[fingers], axis=-1).max()
        mismatch = np.linalg.norm(offsets[fingers] - body.offsets[fingers], axis=-1).max()
        if wander <= FINGER_WANDER and mismatch <= FINGER_MISMATCH:
            continue
        # Where one finger is wrong, the others' columns are shifted too: rigid, but each in its neighbour's place.
        offsets[fingers] = body.offsets[fingers] * np.linalg.norm(offsets[wrist]) / np.linalg.norm(body.offsets[wrist])
        for joint in fingers:
            parent = PARENTS[joint]
            positions[:, joint] = positions[:, parent] + rotate(rotations[:, parent], offsets[joint])
        notes.append(f"Rebuilt the finger positions below {hand}, which disagreed with the rotations")
    return Human(offsets.astype("f4"), positions.astype("f4"), rotations.astype("f4"), fingers_captured), notes
