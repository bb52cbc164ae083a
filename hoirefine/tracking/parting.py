"""Part a clip that cannot be kept whole: what is worth planning, what is kept, and why the rest is not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from scipy.ndimage import binary_dilation

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.tracking.causes import Cause, Fault, capture_faults, ruled_out
from hoirefine.tracking.iet import Rule
from hoirefine.tracking.keeping import best_stretches, holds_interaction
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import ANY_PART, required_contacts
from hoirefine.tracking.rules import failure_within
from hoirefine.tracking.stretches import marked, stretches, without_blips
from hoirefine.tracking.verdict import MORE_EFFORT, Verdict, by_capture, by_rollout

# Zones come from smoothed motion, so a fault spoils those of so many frames on either side.
SPOILT = 3


def worth_planning(free: Array, zones: Zones, limits: Limits) -> list[range]:
    """The runs of `free` frames that could give a stretch."""
    contact, runs = required_contacts(zones)[:, ANY_PART], stretches(without_blips(free, limits.stretch_frames))
    return [run for run in runs if holds_interaction(contact[run], zones.driven[run], limits)]


def feasible_frames(capture: Capture, zones: Zones, limits: Limits) -> list[range]:
    """Those worth planning between the capture's fatal faults."""
    faulty = ruled_out(capture_faults(capture, zones, limits), capture.frames)
    return worth_planning(~binary_dilation(faulty, iterations=SPOILT), zones, limits)


def parted(
    capture: Capture, zones: Zones, rollouts: Sequence[Rollout], limits: Limits
) -> tuple[list[tuple[range, int]], list[Verdict]]:
    """The stretches, each with its rollout's index. If there are any, also verdicts that cover all other frames."""
    faults = capture_faults(capture, zones, limits)
    faulty = ruled_out(faults, capture.frames)
    if not (kept := best_stretches(rollouts, ~faulty, zones.driven, limits)):
        return [], []
    contact, verdicts = required_contacts(zones)[:, ANY_PART], []
    for run in _gaps(~marked((run for run, _ in kept), capture.frames), faulty, limits):
        if faulty[run].any():
            own = (fault for fault in faults if fault.fatal and run.start <= fault.frames[0] < run.stop)
            said = by_capture(list(own))
        else:
            idle = not holds_interaction(contact[run], zones.driven[run], limits)
            said = _failed(run, rollouts, faults, limits) or _unfit(run, limits, idle=idle)
        verdicts.append(replace(said, frames=(int(run[0]), int(run[-1]))))
    return kept, verdicts


def _gaps(left_out: Array, faulty: Array, limits: Limits) -> Iterator[range]:
    """What is left out beside a fault counts with it, unless it is long enough to have been a stretch."""
    for gap in stretches(left_out):
        apart = without_blips(~faulty[gap], limits.stretch_frames if faulty[gap].any() else 0)
        runs = sorted([*stretches(apart), *stretches(~apart)], key=lambda run: run.start)
        yield from (gap[run.start : run.stop] for run in runs)


def _failed(run: range, rollouts: Sequence[Rollout], faults: Sequence[Fault], limits: Limits) -> Verdict | None:
    """The earliest failure of any rollout in these frames."""
    shared = ((each, range(max(run.start, each.frames.start), min(run.stop, each.frames.stop))) for each in rollouts)
    found = [(failure, each) for each, own in shared if own and (failure := failure_within(each, own, limits))]
    if not found:
        return None
    failure, rollout = min(found, key=lambda pair: pair[0].frame)
    return by_rollout(failure, rollout, faults, limits)


def _unfit(run: range, limits: Limits, *, idle: bool) -> Verdict:
    where, frames = f"Frames {run[0]} to {run[-1]}", (run[0], run[-1])
    if len(run) < limits.stretch_frames:
        message = f"{where} lead into a failure or out of one, and are too few for a stretch."
        return Verdict(False, Rule.STRETCH.value, Cause.TOO_SHORT.value, frames, message)
    if idle:
        return Verdict(False, Rule.STRETCH.value, Cause.NO_INTERACTION.value, frames, f"{where} hold no interaction.")
    message = f"{where} have no steady rollout. {MORE_EFFORT}"
    return Verdict(False, Rule.INCOMPLETE.value, Cause.OUT_OF_BUDGET.value, frames, message)
