"""The figures of the evaluation protocol, for attempts at one clip."""

from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from hoirefine.judging.judge import judge
from hoirefine.learning.attempts import Played
from hoirefine.motion.arrays import FPS
from hoirefine.tracking.iet import Rule
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure
from hoirefine.tracking.verdict import verdict


class Score(Struct, frozen=True):
    """Means over attempts. `success` is a share, and the errors are in metres, over the frames that were lasted."""

    success: float
    frames: float
    seconds: float
    e_h: float | None
    e_o: float | None


UNPLAYABLE = Score(0, 0, 0, None, None)


def mean_score(scores: Sequence[Score]) -> Score:
    def mean(name: str) -> float:
        return fmean(value for score in scores if (value := getattr(score, name)) is not None)

    errors = (mean("e_h"), mean("e_o")) if any(score.e_h is not None for score in scores) else (None, None)
    return Score(mean("success"), mean("frames"), mean("seconds"), *errors)


def _each(played: Played) -> list[Score]:
    rows = zip(played.complete[0].tolist(), played.lasted[0].tolist(), played.errors[0].tolist(), strict=True)
    return [
        Score(float(done), frames, frames / FPS, *errors) if frames else UNPLAYABLE for done, frames, errors in rows
    ]


def every_attempt(played: Played) -> Score:
    return mean_score(_each(played))


def best_attempt(played: Played) -> Score:
    """The published rule: the longest, and of those the one with the least E_h + E_o."""
    return min(_each(played), key=lambda score: (-score.frames, (score.e_h or 0) + (score.e_o or 0)))


def share_passing(played: Played, limits: Limits) -> float:
    """The share of the attempts that pass every rule of the filter."""
    course, complete = played.goals.courses[0], played.complete[0]
    if verdict(course.capture, course.zones, None, limits).rule == Rule.CAPTURE:
        return 0
    whole = (each for each, done in zip(played.trajectories(0, "policy"), complete, strict=True) if done)
    rollouts = (judge(course.capture, course.zones, played.goals.body, trajectory) for trajectory in whole)
    return sum(not first_failure(rollout, limits) for rollout in rollouts) / len(complete)
