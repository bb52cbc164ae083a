"""Contacts that are no grasp: a foot that pushes, a seat, a hand that slides along."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body, human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import PROMOTE, Zones
from hoirefine.repair.tracks import closeness
from hoirefine.tracking.proximity import clearance, ground_distances
from hoirefine.tracking.required import HANDS, group_members
from hoirefine.tracking.touch import PATCH, SEAT

NEAR_HOLD = 5  # frames, in which a hand is on its way to a grasp or from it
SEAT_GAP, UNDER_PELVIS = 0.02, 0.2  # metres


def leaning_links(body: Body, zones: Zones) -> Array:
    """Bool (frames, links, objects): the promoted links outside the hands."""
    promoted = zones.labels[:, body.captured_joints(*body.links)] == PROMOTE
    return np.asarray(promoted & ~group_members(body)[HANDS].any(0, keepdims=True).T)


def seated_links(body: Body, capture: Capture) -> Array:
    """Bool (frames, links): those of the pelvis and the thighs that rest on a support."""
    seated, seat = np.zeros((capture.frames, len(human().links)), bool), human().indices(*SEAT)
    if capture.supports:
        links = capture.human.positions, capture.human.rotations
        gaps = ground_distances(human(), links, capture.supports, floor=False)[:, seat]
        floating = np.median(ground_distances(human(), links, ()).min(1))
        above = clearance(links[0][:, 0] - [0, 0, UNDER_PELVIS], capture.supports, floor=False) < SEAT_GAP + floating
        seated[:, seat] = above[:, None] & (gaps < np.minimum(gaps.min(1, keepdims=True) + PATCH, SEAT_GAP + floating))
    return seated[:, body.captured_joints(*body.links)]


def unaided_links(leaning: Array, holding: Array) -> Array:
    """Bool (frames, links): those that touch an object which no hand holds."""
    return np.asarray((leaning & ~holding.any(1, keepdims=True)).any(2))


def seeking_groups(body: Body, leaning: Array, required: Array, holding: Array) -> Array:
    """Numbered groups (frames, links) that have to find the object. Where hands hold it, other parts need not."""
    groups = np.where(unaided_links(leaning, holding), 1, 0)
    for side, hand in enumerate(body.hands):
        sliding = required[:, side].any(1) & (closeness(holding[:, side].max(1), NEAR_HOLD) == 0)
        groups[:, body.subtree(hand)] = sliding[:, None] * (2 + side)
    return np.asarray(groups)
