"""The planner's settings."""

from dataclasses import dataclass
from typing import Literal

from hoirefine.errors import ConfigError


@dataclass(frozen=True)
class Pace:
    """Frames in the window and frames kept at a time, and how often trouble ahead may be planned afresh."""

    horizon: int
    advance: int
    second_looks: int


@dataclass(frozen=True)
class Effort:
    """`grasps` is the number tried for each hold. `retries` is the work allowed beyond one pass, in passes.

    A short clip that still fails gets so many `redraws`: all over again, with other grasps.
    """

    grasps: int
    pace: Pace
    careful_pace: Pace
    retries: float
    redraws: int


EFFORTS = {
    "fast": Effort(32, Pace(16, 4, 3), Pace(18, 3, 5), 2, 0),
    "default": Effort(64, Pace(18, 3, 5), Pace(20, 2, 8), 6, 1),
    "thorough": Effort(128, Pace(22, 2, 8), Pace(24, 1, 12), 10, 2),
}


@dataclass(frozen=True)
class RepairConfig:
    effort: Literal["fast", "default", "thorough"] = "default"

    def __post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise ConfigError(f"effort must be one of {', '.join(EFFORTS)}, got {self.effort!r}.")
