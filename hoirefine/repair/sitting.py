"""Sitting, on an object or a support."""

import numpy as np

from hoirefine.motion.arrays import UP, Array
from hoirefine.motion.body import Body, human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import PROMOTE, Zones
from hoirefine.motion.rotations import cross, from_rotvec, multiply, rotate, unit
from hoirefine.repair.tracks import Track, closeness, smooth
from hoirefine.tracking.balance import centre_of_mass, level_thighs, thigh_directions
from hoirefine.tracking.proximity import clearance, ground_distances
from hoirefine.tracking.touch import BACK, PATCH, SEAT

SEAT_GAP, UNDER_PELVIS = 0.02, 0.2  # metres
# The body has no buttocks, so a seat bears it well ahead of the hips, and its weight has to be farther ahead still.
AHEAD_OF_HIPS, SHIFT_PER_RADIAN, MOST_TILT = 0.14, 0.22, 0.4
EASING = 12  # frames


def seated_joints(capture: Capture, zones: Zones) -> Array:
    """Bool (frames, 52): the parts that bear a sitting person."""
    seated, seat = np.zeros(zones.labels.shape[:2], bool), human().indices(*SEAT)
    seated[:, seat] = ((zones.labels[:, seat] == PROMOTE) & ~zones.driven[:, None]).any(2)
    if capture.supports:
        links = capture.human.positions, capture.human.rotations
        gaps = ground_distances(human(), links, capture.supports, floor=False)[:, seat]
        near = SEAT_GAP + np.median(ground_distances(human(), links, ()).min(1))
        above = clearance(links[0][:, 0] - UNDER_PELVIS * UP, capture.supports, floor=False) < near
        seated[:, seat] |= above[:, None] & (gaps < np.minimum(gaps.min(1, keepdims=True) + PATCH, near))
    return np.asarray(seated & level_thighs(capture.human)[:, None])


def sit_up(body: Body, links: Track, capture: Capture, zones: Zones, seated: Array) -> None:
    """Tilt the trunk forward where the body would topple off the back of its seat. A backrest makes that needless."""
    person, joints = capture.human, body.captured_joints(*body.links)
    forward = unit(thigh_directions(person).sum(1) * (1 - UP))
    hips = person.positions[:, human().indices(*SEAT[1:])].mean(1)
    short = AHEAD_OF_HIPS - ((centre_of_mass(person) - hips) * forward).sum(1)
    rested = (zones.labels[:, human().indices(*BACK)] == PROMOTE).any((1, 2))
    share = closeness(seated.max(1), EASING) * (1 - closeness(rested, EASING))
    turn = from_rotvec(cross(UP, forward) * smooth((short / SHIFT_PER_RADIAN).clip(0, MOST_TILT) * share, 2)[:, None])
    limbs = [joint for name in ("L_Hip", "R_Hip", *human().hands) for joint in human().subtree(name)]
    trunk, pivot = ~np.isin(joints, limbs), links.positions[:, np.isin(joints, human().indices(*SEAT[1:]))].mean(1)
    links.positions[:, trunk] = pivot[:, None] + rotate(turn[:, None], links.positions[:, trunk] - pivot[:, None])
    links.rotations[:, trunk] = multiply(turn[:, None], links.rotations[:, trunk])
