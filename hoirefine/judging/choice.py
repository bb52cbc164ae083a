"""Which of a clip's rollouts stands for it."""

from collections.abc import Iterable

from hoirefine.motion.rollout import Rollout
from hoirefine.tracking.iet import IET_RULES, Rule
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure

UNREAL = (Rule.REPLAY, Rule.TORQUE, Rule.JOINT_LIMIT, Rule.UNEXPLAINED_FORCE)
CLEAR_GAIN = 0.05  # of the error


def _shortfall(rollout: Rollout, limits: Limits) -> tuple[bool, int, float]:
    failure = first_failure(rollout, limits)
    ended_early = failure is not None and failure.rule in (*IET_RULES, *UNREAL)
    end = failure.frame if failure and ended_early else rollout.frames.stop
    error = rollout.measures.body_error.mean() + rollout.measures.object_error.mean(0).sum()
    return failure is not None, rollout.frames.start - end, float(error)


def best(rollouts: Iterable[Rollout], limits: Limits | None = None) -> Rollout:
    """The passing rollout with the least E_h + E_o, or else the attempt that lasted longest. Ties go to the first."""
    return ranked(rollouts, limits or Limits())[0]


def ranked(rollouts: Iterable[Rollout], limits: Limits) -> list[Rollout]:
    return sorted(rollouts, key=lambda rollout: _shortfall(rollout, limits))


def improves(new: Rollout, old: Rollout, limits: Limits) -> bool:
    """By more than chance: a controller that merely retraces a plan differs from it by a hair, either way."""
    (*standing, error), (*before, earlier) = _shortfall(new, limits), _shortfall(old, limits)
    return (*standing, error) < (*before, (1 - CLEAR_GAIN) * earlier)
