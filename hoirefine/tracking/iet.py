"""Interaction early termination (IET): one step, for a batch of environments or for the filter's scan over time."""

from enum import StrEnum
from typing import NamedTuple

from array_api_compat import array_namespace

from hoirefine.motion.arrays import AnyArray
from hoirefine.tracking.limits import Limits


class Rule(StrEnum):
    FALL = "fall"
    BODY_DISTANCE = "body distance"
    OBJECT_DISTANCE = "object distance"
    INTERACTION_DISTANCE = "interaction distance"
    LOST_CONTACT = "lost contact"
    REPLAY = "replay"
    TORQUE = "torque"
    JOINT_LIMIT = "joint limit"
    UNEXPLAINED_FORCE = "unexplained force"
    OBJECT_ERROR = "object error"
    PENETRATION = "penetration"
    MESH_GAP = "mesh gap"
    INCOMPLETE = "incomplete"
    CAPTURE = "capture"
    STRETCH = "stretch"


IET_RULES = (Rule.FALL, Rule.BODY_DISTANCE, Rule.OBJECT_DISTANCE, Rule.INTERACTION_DISTANCE, Rule.LOST_CONTACT)


class Tracking(NamedTuple):
    """One frame of the `Measures` of the same names, with any leading axes, in NumPy or torch."""

    height: AnyArray
    captured_height: AnyArray
    body_error: AnyArray
    object_error: AnyArray
    interaction_error: AnyArray
    required: AnyArray
    touching: AnyArray


def iet_step(lost: AnyArray, now: Tracking, limits: Limits) -> tuple[AnyArray, AnyArray]:
    """Advance `lost` (..., groups, objects), the frames for which each required contact has been absent.

    It starts at zero. Returns its new value, and which of IET_RULES are broken: bool (..., rules).
    An error that is NaN breaks its rule.
    """
    xp = array_namespace(lost)
    lost = xp.where(now.required & ~now.touching, lost + 1, xp.zeros_like(lost))
    # Judged against the capture's own height, so that sitting and lying are not falls.
    low = now.height < limits.fall_share * now.captured_height
    broken = [
        low & (now.captured_height - now.height > limits.fall_drop),
        ~(now.body_error <= limits.body_distance),
        ~xp.all(now.object_error <= limits.object_distance, axis=-1),
        ~xp.all(now.interaction_error <= limits.interaction_distance, axis=-1),
        xp.any(lost > limits.lost_contact_frames, axis=(-2, -1)),
    ]
    return lost, xp.stack(broken, axis=-1)
