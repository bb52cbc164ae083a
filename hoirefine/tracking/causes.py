"""Faults of a capture that show without any simulation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.ndimage import median_filter

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, RigidObject
from hoirefine.motion.clip import Zones
from hoirefine.motion.surface import surface
from hoirefine.tracking.dynamics import centre_track, turn_track
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.proximity import object_clearance
from hoirefine.tracking.required import ANY_PART, GROUPS, least_in_group, required_contacts
from hoirefine.tracking.stretches import bridged, marked, stretches, without_blips
from hoirefine.tracking.wrists import flipped_frames

# A jump is a step unlike those around it. A median over this many keeps kicks and bounces out of it.
JUMP_CONTEXT = 9
# Signs that are at most so many frames apart are one fault, such as a jump away and the jump back.
SAME_FAULT = 60


class Cause(StrEnum):
    SOFT_OBJECT = "soft object"
    OBJECT_JUMP = "object jump"
    NOTHING_COULD_HOLD = "nothing could hold the object"
    FLIPPED_HAND = "flipped hand"
    SUPPORT_THROUGH_PENETRATION = "support through penetration"
    OUT_OF_BUDGET = "out of budget"
    NO_INTERACTION = "no interaction"
    TOO_SHORT = "too short"


@dataclass(frozen=True)
class Fault:
    """`frames` are the first and the last affected. A `fatal` fault rules them out, so they are not planned.

    Any other is only named as the cause of a rollout that fails there.
    """

    cause: Cause
    frames: tuple[int, int]
    message: str
    fatal: bool = True


def _found(
    cause: Cause, flags: Array, what: Callable[[range], str], advice: str, *, fatal: bool = True
) -> Iterator[Fault]:
    for run in stretches(bridged(flags, SAME_FAULT)):
        first, last = int(run[0]), int(run[-1])
        where = f"frames {first} to {last}" if last > first else f"frame {first}"
        yield Fault(cause, (first, last), f"{what(run)} in {where}. {advice}", fatal)


def _jumps(item: RigidObject) -> Array:
    """Per frame, how far the object's points land from where the motion around that frame would put them."""
    radius = np.sqrt(np.trace(surface(item.mesh).spread))
    steps = np.diff(np.hstack([centre_track(item), radius * turn_track(item)]), axis=0)
    usual = median_filter(steps, (JUMP_CONTEXT, 1), mode="mirror")
    return np.pad(np.linalg.norm(steps - usual, axis=-1), (1, 0))


def _object_faults(capture: Capture, zones: Zones, index: int, limits: Limits) -> Iterator[Fault]:
    item = capture.objects[index]
    if item.soft:
        advice = "Rigid-body physics cannot play it."
        yield Fault(Cause.SOFT_OBJECT, (0, capture.frames - 1), f"The {item.name} is soft. {advice}")
    jumps = _jumps(item)
    yield from _found(
        Cause.OBJECT_JUMP,
        jumps > limits.jump_distance,
        lambda run: f"The {item.name} jumps by up to {jumps[run].max():.2f} m",
        "Mend its track.",
    )
    needed = required_contacts(zones)[..., index]
    needed[:, ANY_PART] |= zones.driven[:, index]
    gaps = np.where(needed, least_in_group(zones.distances, human())[..., index], 0).max(1)
    # A kick or a bounce looks driven for a moment longer than it is, so a short spell counts only in a long handling.
    lasting = without_blips(gaps > limits.reach, limits.fault_frames)
    brief = without_blips(gaps > limits.reach, 2) & without_blips(needed[:, ANY_PART], 2 * limits.fault_frames)
    for flags, fatal in ((lasting, True), (brief & ~bridged(lasting, SAME_FAULT), False)):
        yield from _found(
            Cause.NOTHING_COULD_HOLD,
            flags,
            lambda run: f"The {item.name} has to be held or pushed, but is up to {gaps[run].max():.2f} m out of reach",
            "Check that its track lines up with the person's, and that no support is missing.",
            fatal=fatal,
        )
    # Fingers that the source did not capture stick out straight, into whatever the hand holds.
    guessed = [] if capture.human.fingers_captured else [i for hand in human().hands for i in human().subtree(hand)[1:]]
    depth = -np.delete(zones.distances[..., index], guessed, axis=1).min(1)
    yield from _found(
        Cause.SUPPORT_THROUGH_PENETRATION,
        without_blips(depth > limits.captured_depth, limits.fault_frames),
        lambda run: f"The captured person is up to {depth[run].max():.2f} m inside the {item.name}",
        "Check its mesh, scale and track.",
        fatal=False,
    )
    lowest = object_clearance(surface(item.mesh), (item.positions, item.rotations), capture.supports)
    yield from _found(
        Cause.SUPPORT_THROUGH_PENETRATION,
        without_blips(lowest < -limits.captured_depth, limits.fault_frames),
        lambda run: f"The captured {item.name} is up to {-lowest[run].min():.2f} m inside the floor or a support",
        "Check its track and the height of the floor.",
        fatal=False,
    )


def _hand_faults(capture: Capture, side: int, limits: Limits) -> Iterator[Fault]:
    flipped = flipped_frames(capture.human, human().hands[side], limits)
    advice = "Mend the wrist's rotation."
    return _found(Cause.FLIPPED_HAND, flipped, lambda _: f"The {GROUPS[side]} is turned over", advice)


def capture_faults(capture: Capture, zones: Zones, limits: Limits) -> list[Fault]:
    """In the order of `Cause`, which puts a fault before those that it can bring about."""
    faults = [fault for index in range(len(capture.objects)) for fault in _object_faults(capture, zones, index, limits)]
    faults += [fault for side in range(len(human().hands)) for fault in _hand_faults(capture, side, limits)]
    return sorted(faults, key=lambda fault: list(Cause).index(fault.cause))


def ruled_out(faults: Iterable[Fault], frames: int) -> Array:
    """The frames of the fatal faults."""
    return marked((range(fault.frames[0], fault.frames[1] + 1) for fault in faults if fault.fatal), frames)
