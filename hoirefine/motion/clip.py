"""A capture with what the later stages add to it."""

from dataclasses import dataclass
from typing import Annotated

from hoirefine.motion.arrays import Array, Spec
from hoirefine.motion.capture import Capture
from hoirefine.motion.rollout import Rollout

PROMOTE, NEUTRAL, PENALIZE = 1, 0, -1


@dataclass(frozen=True, eq=False)
class Zones:
    """Which of the captured person's parts should touch which object, and the evidence for it."""

    labels: Annotated[Array, Spec("frames 52 objects", "int8", "zone", "1 promote, 0 neutral, -1 penalize")]
    distances: Annotated[
        Array, Spec("frames 52 objects", "float32", "m", "From each part's skin to the surface; negative in overlap")
    ]
    driven: Annotated[
        Array, Spec("frames objects", "bool", "flag", "Neither free fall nor a support explains the object's motion")
    ]


@dataclass(frozen=True, eq=False)
class Reference:
    """The capture prepared for one body: the motion that the planner tries to follow."""

    body: str
    qpos: Annotated[Array, Spec("frames nq", "float64", "m, rad, wxyz", "Poses in the layout of the body's scene")]


@dataclass(frozen=True, eq=False)
class Clip:
    """A stretch of a longer clip names that as its `parent`, in which its own frame 0 is `first_frame`."""

    capture: Capture
    zones: Zones | None = None
    reference: Reference | None = None
    rollouts: tuple[Rollout, ...] = ()
    parent: str | None = None
    first_frame: int = 0
