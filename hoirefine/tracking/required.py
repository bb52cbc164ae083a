"""Contacts by group. A rule that named single fingers would ask for more than any capture knows."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body, human
from hoirefine.motion.clip import PROMOTE, Zones

GROUPS = ("left hand", "right hand", "any part")
HANDS = slice(0, 2)
ANY_PART = 2


def group_members(body: Body) -> Array:
    """Which links make up each of GROUPS: bool (groups, links)."""
    members = np.zeros((len(GROUPS), len(body.links)), bool)
    members[ANY_PART] = True
    for group, hand in enumerate(body.hands):
        members[group, body.subtree(hand)] = True
    return members


def any_in_group(flags: Array, body: Body) -> Array:
    """From flags (frames, links, objects) to flags (frames, groups, objects)."""
    return np.stack([flags[:, members].any(1) for members in group_members(body)], axis=1)


def least_in_group(values: Array, body: Body) -> Array:
    """From values (frames, links, objects) to each group's smallest, (frames, groups, objects)."""
    return np.stack([values[:, members].min(1, initial=np.inf) for members in group_members(body)], axis=1)


def required_contacts(zones: Zones) -> Array:
    """Bool (frames, groups, objects): a group has to touch an object when any of its parts is promoted."""
    return any_in_group(zones.labels == PROMOTE, human())
