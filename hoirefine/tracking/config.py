"""The settings of contact inference."""

from dataclasses import dataclass

from hoirefine.tracking.limits import refuse_negative


@dataclass(frozen=True)
class ContactConfig:
    """Metres and seconds. Thresholds on the object's motion grow with the noise measured in each clip."""

    # What counts as a glitch that can be mended.
    object_glitch: float = 0.03
    body_glitch: float = 0.05
    glitch_frames: int = 6
    largest_snap: float = 0.15

    # An object that rests this high, and this far from the hands, is on a table.
    left_alone: float = 0.12

    # What explains an object's motion.
    acceleration_noise: float = 0.5
    free_fall_tolerance: float = 2.0
    support_gap: float = 0.05
    still_speed: float = 0.08
    least_friction: float = 0.1
    energy_gain: float = 0.01
    overhang: float = 0.08

    # Which parts touch it.
    reach: float = 0.2
    touch: float = 0.006
    grip_slack: float = 0.006
    grip_drift: float = 0.02
    second_hand_slack: float = 0.04
    slip_speed: float = 0.3
    seat_gap: float = 0.1

    # Which parts should not.
    apart: float = 0.1
    ground_gap: float = 0.08

    def __post_init__(self) -> None:
        refuse_negative(self)
