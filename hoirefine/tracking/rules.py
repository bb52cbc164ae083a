"""The rules that a rollout has to pass, applied to its stored measures. Each says what holds, so NaN fails."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hoirefine.motion.arrays import Array
from hoirefine.motion.cutting import cut_measures
from hoirefine.motion.rollout import Measures, Rollout
from hoirefine.tracking.iet import IET_RULES, Rule, Tracking, iet_step
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import ANY_PART

FRAME_RULES = (*IET_RULES, Rule.REPLAY, Rule.TORQUE, Rule.JOINT_LIMIT, Rule.PENETRATION)
# Means hold over any so many frames, or minutes of good motion would hide a bad spell.
WINDOW, FEWEST_COUNTED = 480, 60


class Failure(NamedTuple):
    rule: Rule
    frame: int


def lost_frames(measures: Measures) -> Array:
    """For how many frames each required contact has been absent, (states, groups, objects)."""
    count = np.arange(1, len(measures.required) + 1)[:, None, None]
    return np.asarray(count - np.maximum.accumulate(count * (measures.touching | ~measures.required)))


def broken_rules(measures: Measures, limits: Limits) -> Array:
    """Which of FRAME_RULES each state breaks: bool (states, rules)."""
    now = Tracking(*(getattr(measures, name) for name in Tracking._fields))
    overtravel = 0 * measures.height if measures.overtravel is None else measures.overtravel
    holds = np.c_[
        np.r_[measures.drift < limits.replay_drift, True],
        np.r_[measures.torque <= limits.torque, True],
        overtravel <= limits.overtravel,
        (np.c_[measures.depth, measures.floor_depth, measures.self_depth] <= limits.peak_depth).all(1),
    ]
    return np.asarray(np.c_[iet_step(lost_frames(measures) - 1, now, limits)[1], ~holds])


def _window_means(values: Array, counted: Array) -> Array:
    """Over each run of WINDOW states, or over all if there are fewer: (windows, columns)."""
    counted = np.broadcast_to(counted, values.shape)
    totals, counts = (
        sliding_window_view(each, min(WINDOW, len(values)), axis=0).sum(-1) for each in (values * counted, counted)
    )
    # A window that only grazes a contact would make a mean of one frame.
    return np.asarray(totals / np.maximum(counts, counted.sum(0).clip(1, FEWEST_COUNTED)))


def broken_means(measures: Measures, limits: Limits) -> Iterator[tuple[Rule, Array]]:
    """Each rule on a mean that is broken, and by how much each state of the failing windows is over its limit."""
    in_contact = measures.touching[:, ANY_PART]
    for rule, values, counted, limit in (
        (Rule.UNEXPLAINED_FORCE, measures.unexplained_force[:, None], np.array(True), limits.mean_unexplained_force),
        (Rule.OBJECT_ERROR, measures.object_error, np.array(True), limits.mean_object_error),
        (Rule.PENETRATION, measures.depth, in_contact, limits.mean_depth),
        (Rule.MESH_GAP, measures.mesh_gap, in_contact, limits.mean_mesh_gap),
    ):
        if (broken := ~(_window_means(values, counted) <= limit)).any():
            within = np.convolve(broken.any(1), np.ones(len(values) - len(broken) + 1)) > 0
            yield rule, np.nan_to_num(values[:, broken.any(0)] - limit, nan=np.inf, posinf=np.inf).max(1) * within


def failure_within(rollout: Rollout, frames: range, limits: Limits) -> Failure | None:
    """Like `first_failure`, as if the clip had only these frames of the rollout."""
    start = rollout.frames.start
    measures = cut_measures(rollout.measures, range(frames.start - start, frames.stop - start))
    if len(sudden := np.argwhere(broken_rules(measures, limits))):
        return Failure(FRAME_RULES[sudden[0, 1]], frames[sudden[0, 0]])
    return next((Failure(rule, frames[(over > 0).argmax()]) for rule, over in broken_means(measures, limits)), None)


def own_failure(rollout: Rollout, limits: Limits, *, whole: bool) -> Failure | None:
    """Missing frames count only against an attempt at the `whole` clip."""
    return first_failure(rollout, limits) if whole else failure_within(rollout, rollout.frames, limits)


def first_failure(rollout: Rollout, limits: Limits) -> Failure | None:
    """The rule that ends a rollout, and the capture's frame at which it does; None if it passes.

    Rules on single frames come first, the earliest of them. Then come limits on means, each at the first frame over the
    limit. So `incomplete` says that all is well with the frames that the rollout has.
    """
    frames = rollout.frames
    if failure := failure_within(rollout, frames, limits):
        return failure
    if frames.start > 0:
        return Failure(Rule.INCOMPLETE, 0)
    if frames.stop < max(rollout.clip_frames, limits.min_frames):
        return Failure(Rule.INCOMPLETE, min(frames.stop, rollout.clip_frames - 1))
    return None
