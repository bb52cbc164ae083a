"""The rules that a rollout has to pass, applied to its stored measures. Each says what holds, so NaN fails."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rollout import Measures, Rollout
from hoirefine.tracking.iet import IET_RULES, Rule, Tracking, iet_step
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import ANY_PART


class Failure(NamedTuple):
    rule: Rule
    frame: int


def _termination(measures: Measures, limits: Limits) -> Iterator[Failure]:
    lost = np.zeros(measures.required.shape[1:], int)
    for state, now in enumerate(zip(*(getattr(measures, name) for name in Tracking._fields), strict=True)):
        lost, broken = iet_step(lost, Tracking(*now), limits)
        if broken.any():
            yield Failure(IET_RULES[broken.argmax()], state)
            return


def _peaks(measures: Measures, limits: Limits) -> Iterator[Failure]:
    for rule, holds in (
        (Rule.REPLAY, measures.drift < limits.replay_drift),
        (Rule.TORQUE, measures.torque <= limits.torque),
        (
            Rule.JOINT_LIMIT,
            np.array([True]) if measures.overtravel is None else measures.overtravel <= limits.overtravel,
        ),
        (Rule.PENETRATION, (measures.depth <= limits.peak_depth).all(1)),
    ):
        if not holds.all():
            yield Failure(rule, int(holds.argmin()))


def _mean(values: Array, counted: Array | bool) -> Array:
    counted = np.broadcast_to(counted, values.shape)
    return np.asarray((values * counted).sum(0) / np.maximum(counted.sum(0), 1))


def _means(measures: Measures, limits: Limits) -> Iterator[Failure]:
    in_contact = measures.touching[:, ANY_PART]
    for rule, values, counted, limit in (
        (Rule.UNEXPLAINED_FORCE, measures.unexplained_force[:, None], np.array(True), limits.mean_unexplained_force),
        (Rule.OBJECT_ERROR, measures.object_error, np.array(True), limits.mean_object_error),
        (Rule.PENETRATION, measures.depth, in_contact, limits.mean_depth),
        (Rule.MESH_GAP, measures.mesh_gap, in_contact, limits.mean_mesh_gap),
    ):
        if not (holds := _mean(values, counted) <= limit).all():
            yield Failure(rule, int((values[:, ~holds] <= limit).all(1).argmin()))


def first_failure(rollout: Rollout, limits: Limits) -> Failure | None:
    """The rule that ends a rollout, and the capture's frame at which it does; None if it passes.

    Rules on single frames come first, the earliest of them. Then come limits on means, each at the first frame over the
    limit. So `incomplete` says that all is well with the frames that the rollout has.
    """
    measures, frames = rollout.measures, rollout.frames
    sudden = [*_termination(measures, limits), *_peaks(measures, limits)]
    if failure := min(sudden, key=lambda found: found.frame, default=None) or next(_means(measures, limits), None):
        return Failure(failure.rule, frames[failure.frame])
    if frames.start > 0:
        return Failure(Rule.INCOMPLETE, 0)
    if frames.stop < max(rollout.clip_frames, limits.min_frames):
        return Failure(Rule.INCOMPLETE, min(frames.stop, rollout.clip_frames - 1))
    return None
