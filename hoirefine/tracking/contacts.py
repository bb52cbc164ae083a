"""Promote, neutral and penalize zones, from the objects' motion and from distance."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import NEUTRAL, PENALIZE, PROMOTE, Zones
from hoirefine.motion.surface import surface
from hoirefine.tracking.company import object_motions
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.proximity import ground_distances, object_distances
from hoirefine.tracking.required import HANDS, group_members
from hoirefine.tracking.touch import touching_parts

__all__ = ["REVISION", "ContactConfig", "infer_zones"]

REVISION = 7


def _grounded(capture: Capture, config: ContactConfig) -> Array:
    """The parts on the floor or a support. People float in captures, so the usual lowest part counts as on it."""
    heights = ground_distances(human(), (capture.human.positions, capture.human.rotations), capture.supports)
    return np.asarray(heights < max(np.median(heights.min(1)), 0) + config.ground_gap)


def infer_zones(capture: Capture, config: ContactConfig) -> Zones:
    body, links = human(), (capture.human.positions, capture.human.rotations)
    distances = np.zeros((len(capture.objects), capture.frames, len(body.links)))
    for own, item in zip(distances, capture.objects, strict=True):
        own[:] = object_distances(body, links, surface(item.mesh), (item.positions, item.rotations))
    grounded = _grounded(capture, config)
    shape = capture.frames, len(body.links), len(capture.objects)
    zones = Zones(np.zeros(shape, np.int8), np.zeros(shape, np.float32), np.zeros(shape[::2], bool))
    labelled = np.zeros(shape, bool) if capture.source_labels is None else capture.source_labels == PROMOTE
    for index, motion in enumerate(object_motions(capture, all_distances := np.moveaxis(distances, 0, -1), config)):
        rivals = np.delete(all_distances, index, axis=-1).min(-1, initial=np.inf)
        item = capture.objects[index]
        promoted = touching_parts(capture.human, item, distances[index], rivals, motion, labelled[..., index], config)
        apart = (distances[index] > config.apart) & ~grounded
        for hand in group_members(body)[HANDS]:
            apart[:, hand] &= ~promoted[:, hand].any(1, keepdims=True)
        zones.labels[..., index] = np.select([promoted, apart], [PROMOTE, PENALIZE], NEUTRAL)
        zones.distances[..., index], zones.driven[:, index] = distances[index], motion.driven
    return zones
