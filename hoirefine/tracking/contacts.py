"""Promote, neutral and penalize zones, from the objects' motion and from distance."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import NEUTRAL, PENALIZE, PROMOTE, Zones
from hoirefine.motion.surface import surface
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.dynamics import ObjectMotion, object_motion
from hoirefine.tracking.proximity import gap_between, ground_distances, object_distances
from hoirefine.tracking.required import HANDS, group_members
from hoirefine.tracking.touch import touching_parts

__all__ = ["REVISION", "ContactConfig", "infer_zones"]

REVISION = 3


def _motions(capture: Capture, distances: list[Array], config: ContactConfig) -> list[ObjectMotion]:
    """An object needs nobody while it lies on another at rest, or rides on one that is nearer to the person."""
    alone = [object_motion(item, capture.supports, config) for item in capture.objects]
    motions = list(alone)
    for one, other in permutations(range(len(alone)), 2):
        meets = gap_between(capture.objects[one], capture.objects[other]) < config.support_gap
        nearer = distances[other].min(1).clip(min=0) + config.second_hand_slack < distances[one].min(1)
        borne = np.where(alone[other].driven, nearer, alone[one].still)
        motions[one] = replace(motions[one], driven=motions[one].driven & ~(meets & borne))
    return _as_tools(capture, alone, motions, np.array([gaps.min(1) for gaps in distances]), config)


def _as_tools(
    capture: Capture, alone: list[ObjectMotion], motions: list[ObjectMotion], gaps: Array, config: ContactConfig
) -> list[ObjectMotion]:
    """Whatever moves a part of a tool moves it by the part that is nearest to the person. A parked tool needs nobody."""
    for whole in {item.part_of for item in capture.objects if item.joint}:
        parts = [i for i, item in enumerate(capture.objects) if item.part_of == whole]
        driven, still = (np.array([getattr(alone[i], name) for i in parts]) for name in ("driven", "still"))
        parked = still.all(0) & ~driven.all(0) & (gaps[parts].min(0) > config.reach)
        for rank, i in enumerate(parts):
            motions[i] = replace(motions[i], driven=driven.any(0) & ~parked & (gaps[parts].argmin(0) == rank))
    return motions


def _grounded(capture: Capture, config: ContactConfig) -> Array:
    """The parts on the floor or a support. People float in captures, so the usual lowest part counts as on it."""
    heights = ground_distances(human(), (capture.human.positions, capture.human.rotations), capture.supports)
    return np.asarray(heights < max(np.median(heights.min(1)), 0) + config.ground_gap)


def infer_zones(capture: Capture, config: ContactConfig) -> Zones:
    body, links = human(), (capture.human.positions, capture.human.rotations)
    distances = [
        object_distances(body, links, surface(item.mesh), (item.positions, item.rotations)) for item in capture.objects
    ]
    grounded = _grounded(capture, config)
    shape = capture.frames, len(body.links), len(capture.objects)
    zones = Zones(np.zeros(shape, np.int8), np.zeros(shape, np.float32), np.zeros(shape[::2], bool))
    labelled = np.zeros(shape, bool) if capture.source_labels is None else capture.source_labels == PROMOTE
    for index, motion in enumerate(_motions(capture, distances, config)):
        item = capture.objects[index]
        promoted = touching_parts(capture.human, item, distances[index], motion, labelled[..., index], config)
        apart = (distances[index] > config.apart) & ~grounded
        for hand in group_members(body)[HANDS]:
            apart[:, hand] &= ~promoted[:, hand].any(1, keepdims=True)
        zones.labels[..., index] = np.select([promoted, apart], [PROMOTE, PENALIZE], NEUTRAL)
        zones.distances[..., index], zones.driven[:, index] = distances[index], motion.driven
    return zones
