"""The filter's thresholds."""

import math
from dataclasses import dataclass

from hoirefine.errors import ConfigError
from hoirefine.motion.arrays import FPS


def refuse_negative(settings: object) -> None:
    for name, value in vars(settings).items():
        if not value >= 0:
            raise ConfigError(f"{name} must be 0 or more, got {value}.")


@dataclass(frozen=True)
class Limits:
    """Metres, seconds, radians and newtons. Limits on sampled surface points leave room for another sampling."""

    # Early termination: each holds in every frame.
    body_distance: float = 0.49
    object_distance: float = 0.48
    interaction_distance: float = 0.5
    lost_contact_frames: int = 10
    fall_share: float = 0.5
    fall_drop: float = 0.2

    # The physics has to be real.
    replay_drift: float = 1e-3
    torque: float = 600.0
    overtravel: float = 0.001
    mean_unexplained_force: float = 0.01

    # Quality.
    mean_object_error: float = 0.095
    mean_depth: float = 0.01
    peak_depth: float = 0.06
    mean_mesh_gap: float = 0.018
    min_frames: int = 4

    # The stretches that are kept of a clip that fails.
    stretch_seconds: float = 2.0
    stretch_contact_frames: int = 15

    # Faults of the capture.
    jump_distance: float = 0.15
    reach: float = 0.25
    fault_frames: int = 5
    wrist_turn: float = 2.0
    arm_twist: float = 2.8
    captured_depth: float = 0.06

    def __post_init__(self) -> None:
        refuse_negative(self)

    @property
    def stretch_frames(self) -> int:
        return max(math.ceil(self.stretch_seconds * FPS), self.min_frames, 2)
