"""Keep or reject a clip, with a cause that a person can act on. Needs no simulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.tracking.causes import Cause, Fault, capture_faults
from hoirefine.tracking.iet import Rule
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import GROUPS
from hoirefine.tracking.rules import Failure, first_failure

__all__ = ["REVISION", "Limits", "Verdict", "first_failure", "verdict"]

REVISION = 4
# A rollout fails some frames after what made it fail.
AFTERMATH = 15
MORE_EFFORT = "Refine it again with more effort or another seed."
WHAT_HAPPENS = {
    Rule.FALL: "the person falls",
    Rule.BODY_DISTANCE: "the person strays from the capture",
    Rule.OBJECT_DISTANCE: "the object strays from the capture",
    Rule.INTERACTION_DISTANCE: "person and object drift apart",
    Rule.REPLAY: "the stored states stop following from their controls",
    Rule.TORQUE: "a joint exceeds the torque limit",
    Rule.JOINT_LIMIT: "a joint is pushed past its range",
    Rule.UNEXPLAINED_FORCE: "the solver leaves forces unbalanced",
    Rule.OBJECT_ERROR: "the object is too far from its captured pose, as it is on average (mean_object_error)",
    Rule.PENETRATION: "the body sinks into the object, the ground or itself",
    Rule.MESH_GAP: "the body touches the object's collision shape away from its real surface",
}


@dataclass(frozen=True)
class Verdict:
    """`frames` are the first and last that are kept, or that the cause concerns. A kept clip has no rule or cause."""

    kept: bool
    rule: str
    cause: str
    frames: tuple[int, int]
    message: str


def _describe(failure: Failure, rollout: Rollout, limits: Limits) -> tuple[str, tuple[int, int]]:
    if failure.rule == Rule.INCOMPLETE:
        last = rollout.frames.start - 1 if rollout.frames.start else rollout.clip_frames - 1
        return f"Frames {failure.frame} to {last} are missing.", (failure.frame, last)
    if failure.rule != Rule.LOST_CONTACT:
        return f"At frame {failure.frame} {WHAT_HAPPENS[failure.rule]}.", (failure.frame, failure.frame)
    first = failure.frame - limits.lost_contact_frames
    states = slice(first - rollout.frames.start, failure.frame - rollout.frames.start + 1)
    absent = (rollout.measures.required[states] & ~rollout.measures.touching[states]).min(0).max(1)
    part = GROUPS[absent.argmax()].replace("any part", "body")
    return f"The {part} loses the object in frames {first} to {failure.frame}.", (first, failure.frame)


def by_capture(fatal: Sequence[Fault]) -> Verdict:
    """The first fault is the cause. The message also has the first of each other cause, and counts the rest."""
    first, *others = (next(alike) for _, alike in groupby(fatal, lambda fault: fault.cause))
    words = [first.message, *(f"Also {fault.cause}: {fault.message}" for fault in others)]
    words += [f"There are {len(fatal)} faults in all."] * (len(fatal) > len(words))
    return Verdict(False, Rule.CAPTURE.value, first.cause.value, first.frames, " ".join(words))


def by_rollout(failure: Failure, rollout: Rollout, faults: Sequence[Fault], limits: Limits) -> Verdict:
    what, frames = _describe(failure, rollout, limits)
    for fault in faults:
        if fault.frames[0] - AFTERMATH <= failure.frame <= fault.frames[1] + AFTERMATH:
            return Verdict(False, failure.rule.value, fault.cause.value, fault.frames, f"{what} {fault.message}")
    cause = Cause.SUPPORT_THROUGH_PENETRATION if failure.rule == Rule.PENETRATION else Cause.OUT_OF_BUDGET
    return Verdict(False, failure.rule.value, cause.value, frames, f"{what} {MORE_EFFORT}")


def verdict(capture: Capture, zones: Zones, rollout: Rollout | None, limits: Limits) -> Verdict:
    """On the whole clip, which a fatal fault rejects however well it was played. `rollout` is None if none was made."""
    faults, whole = capture_faults(capture, zones, limits), (0, capture.frames - 1)
    if fatal := [fault for fault in faults if fault.fatal]:
        return by_capture(fatal)
    if rollout is None:
        return Verdict(False, Rule.INCOMPLETE.value, Cause.OUT_OF_BUDGET.value, whole, "It has no rollout. Refine it.")
    if (failure := first_failure(rollout, limits)) is None:
        return Verdict(True, "", "", whole, "It passes every rule.")
    return by_rollout(failure, rollout, faults, limits)
