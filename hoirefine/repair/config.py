"""The planner's settings."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class RepairConfig:
    effort: Literal["fast", "default", "thorough"] = "default"
