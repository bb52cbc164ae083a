"""Contacts that are no grasp: a foot that pushes, a seat, a hand that slides along."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.clip import PROMOTE, Zones
from hoirefine.repair.tracks import closeness
from hoirefine.tracking.required import HANDS, group_members

NEAR_HOLD = 5  # frames, in which a hand is on its way to a grasp or from it
FIRST_SEAT = 4


def leaning_links(body: Body, zones: Zones) -> Array:
    """Bool (frames, links, objects): the promoted links outside the hands."""
    promoted = zones.labels[:, body.captured_joints(*body.links)] == PROMOTE
    return np.asarray(promoted & ~group_members(body)[HANDS].any(0, keepdims=True).T)


def unaided_links(leaning: Array, holding: Array) -> Array:
    """Bool (frames, links): those that touch an object which no hand holds."""
    return np.asarray((leaning & ~holding.any(1, keepdims=True)).any(2))


def seeking_groups(body: Body, leaning: Array, required: Array, holding: Array, seated: Array) -> Array:
    """Numbered groups (frames, links) that have to find the object. Where hands hold it, other parts need not."""
    groups = np.where(seated, FIRST_SEAT + np.array(body.captured_joints(*body.links)), unaided_links(leaning, holding))
    for side, hand in enumerate(body.hands):
        sliding = required[:, side].any(1) & (closeness(holding[:, side].max(1), NEAR_HOLD) == 0)
        groups[:, body.subtree(hand)] = sliding[:, None] * (2 + side)
    return np.asarray(groups)
