"""The planner's settings."""

from dataclasses import dataclass
from typing import Literal

from hoirefine.errors import ConfigError
from hoirefine.repair.planner import Pace
from hoirefine.tune import P


@dataclass(frozen=True)
class Effort:
    """`grasps` is the number tried for each hold. `retries` is how much may be planned again, in clip lengths."""

    grasps: int
    pace: Pace
    careful_pace: Pace
    retries: float


EFFORTS = {
    "fast": Effort(32, Pace(16, 4, 3), Pace(18, 3, 5), 1.0),
    "default": Effort(P.g_n, Pace(P.horizon, P.advance, P.looks), Pace(20, 2, 8), P.retries),
    "thorough": Effort(128, Pace(22, 2, 8), Pace(24, 1, 12), 6.0),
}


@dataclass(frozen=True)
class RepairConfig:
    effort: Literal["fast", "default", "thorough"] = "default"

    def __post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise ConfigError(f"effort must be one of {', '.join(EFFORTS)}, got {self.effort!r}.")
