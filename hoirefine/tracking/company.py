"""Which of several objects need a hand, given that they can bear and move each other."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, RigidObject
from hoirefine.motion.surface import surface
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.dynamics import FOOTPRINT_HEIGHT, ObjectMotion, centre_track, object_motion
from hoirefine.tracking.metrics import in_frame
from hoirefine.tracking.noise import derivative
from hoirefine.tracking.proximity import gap_between, object_clearance
from hoirefine.tracking.required import HANDS, least_in_group


def _on_top(item: RigidObject, other: RigidObject, window: int, config: ContactConfig) -> Array:
    """The frames in which the other reaches lower than the item, and the two move as one."""
    own, others = (object_clearance(surface(o.mesh), (o.positions, o.rotations), ()) for o in (item, other))
    seen = in_frame(centre_track(item)[:, None], (other.positions, other.rotations))[:, 0]
    together = np.linalg.norm(derivative(seen, window, 1), axis=1) < config.slip_speed / 2
    return np.asarray(together & (others < own - FOOTPRINT_HEIGHT))


def _as_tools(capture: Capture, alone: list[ObjectMotion], gaps: Array, config: ContactConfig) -> dict[int, Array]:
    """Whatever moves a tool moves it by the part that is nearest to the person. A parked tool needs nobody."""
    needs: dict[int, Array] = {}
    for whole in {item.part_of for item in capture.objects if item.joint}:
        parts = [index for index, item in enumerate(capture.objects) if item.part_of == whole]
        driven, still = np.array([(alone[index].driven, alone[index].still) for index in parts]).swapaxes(0, 1)
        moved = driven.any(0) & ~(still.all(0) & ~driven.all(0) & (gaps[:, parts].min(1) > config.reach))
        needs |= {index: moved & (gaps[:, parts].argmin(1) == rank) for rank, index in enumerate(parts)}
    return needs


def object_motions(capture: Capture, distances: Array, config: ContactConfig) -> list[ObjectMotion]:
    """An object needs nobody while it lies or rides on another, or is pushed by one that is nearer to the person.

    `distances` are (frames, links, objects).
    """
    objects, slack = capture.objects, config.second_hand_slack
    alone = [object_motion(item, capture.supports, config) for item in objects]
    gaps, hands = distances.min(1), least_in_group(distances, human())[:, HANDS].clip(min=0)
    driven = {index: motion.driven.copy() for index, motion in enumerate(alone)}
    for one, other in permutations(range(len(objects)), 2):
        meets = gap_between(objects[one], objects[other]) < config.support_gap
        borne = np.where(alone[other].driven, gaps[:, other].clip(min=0) + slack < gaps[:, one], alone[one].still)
        own_hand = (hands[..., one] < np.minimum(hands[..., other] - slack, config.apart)).any(1)
        borne |= _on_top(objects[one], objects[other], alone[one].window, config) & ~own_hand
        driven[one] &= ~(meets & borne)
    driven |= _as_tools(capture, alone, gaps, config)
    return [replace(motion, driven=driven[index]) for index, motion in enumerate(alone)]
