"""What the zones of a captured person ask of any body."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body, human
from hoirefine.motion.clip import Zones
from hoirefine.tracking.required import HANDS, group_members


def link_labels(zones: Zones, body: Body) -> Array:
    """(frames, links, objects). A link also stands for the joints below its own that no link follows."""
    own, nearest = body.captured_joints(*body.links), np.arange(len(human().links))
    for joint, parent in enumerate(human().parents):
        nearest[joint] = joint if joint in own else nearest[parent]
    return np.stack([zones.labels[:, nearest == joint].max(1) for joint in own], axis=1)


def touching_parts(body: Body) -> Array:
    """Bool (parts, links): each hand, since no capture says which finger touches, and the links of each other joint."""
    hands, joints = group_members(body)[HANDS], np.array(body.captured_joints(*body.links))
    return np.vstack([hands, np.unique(joints[~hands.any(0)])[:, None] == joints])
