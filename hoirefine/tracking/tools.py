"""Find the joint between the parts of a tool, such as a mop's handle and head, from how they move."""

from dataclasses import replace

import numpy as np

from hoirefine.motion.capture import Capture, Joint, RigidObject
from hoirefine.motion.rotations import inverse, multiply, to_matrix, unrotate
from hoirefine.motion.surface import surface
from hoirefine.tracking.metrics import in_frame, in_world

JOINTS = ("ball joint", "hinge", "rigid joint")
STEADY = 0.04  # radians by which a direction may stray between the parts, and still count as an axis
FOLLOWED = 0.12  # radians by which it would have strayed in a ball joint
PLAY = 0.02  # metres, root mean square, by which the parts may disagree on their pivot
ARM = 0.1  # metres between pivots


def _joint(item: RigidObject, other: RigidObject) -> Joint | None:
    """A point p of the item is at turns @ p + shifts in the other's frame. At a pivot, that does not change."""
    turns = to_matrix(multiply(inverse(other.rotations), item.rotations))
    shifts = unrotate(other.rotations, item.positions - other.positions)
    swings, slides = turns - turns.mean(0), shifts - shifts.mean(0)
    spread = (swings.mT @ swings).mean(0)
    # Along an axis, or with no swing at all, the motion leaves the pivot open. It is then where the parts meet.
    points, middle = surface(item.mesh).points[:4000], len(turns) // 2
    seen = in_world(points, (item.positions[middle], item.rotations[middle]))
    gaps = surface(other.mesh).distance(in_frame(seen, (other.positions[middle], other.rotations[middle])))
    meeting = points[gaps < max(gaps.min(), 0) + PLAY].mean(0)
    doubt = (STEADY / 4) ** 2
    pivot = np.linalg.solve(spread + doubt * np.eye(3), doubt * meeting - (slides[:, None] @ swings).mean(0)[0])
    if np.sqrt(((swings @ pivot + slides) ** 2).sum(1).mean()) > PLAY:
        return None
    strays, directions = np.linalg.eigh(spread)
    # A direction is an axis only if the item followed the other's turns, where a loose part would have stayed behind.
    steady, loose = directions[:, strays < STEADY**2], to_matrix(multiply(inverse(other.rotations), item.rotations[:1]))
    lags = (loose - loose.mean(0)) @ steady
    followed, mixes = np.linalg.eigh((lags.mT @ lags).mean(0))
    pivots = np.vstack([pivot, pivot + ARM * (steady @ mixes).T[followed > FOLLOWED**2][-2:]])
    return Joint(other.name, np.stack([pivots, pivots @ turns.mean(0).T + shifts.mean(0)], axis=1))


def with_joints(capture: Capture) -> Capture:
    """Join each part of a tool to the tool's first part. The same capture if it has no such parts."""
    objects, notes = list(capture.objects), []
    for index, item in enumerate(objects):
        first = next(other for other in objects if other.part_of == item.part_of)
        if item.part_of and first is not item and not item.joint:
            objects[index] = replace(item, joint=(joint := _joint(item, first)))
            notes.append(
                f"Joined the {item.name} to the {first.name} by a {JOINTS[len(joint.pivots) - 1]}"
                if joint
                else f"Left the {item.name} and the {first.name} unjoined, since they share no point"
            )
    return replace(capture, objects=tuple(objects), notes=(*capture.notes, *notes)) if notes else capture
