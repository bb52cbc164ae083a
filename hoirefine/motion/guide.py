"""What a learned controller follows through one clip."""

from dataclasses import dataclass
from typing import Annotated

from hoirefine.motion.arrays import Array, Spec


@dataclass(frozen=True, eq=False)
class Feedback:
    """Linear feedback about a plan, in two factors: the correction is `actions[t] @ senses[t] @ error`.

    The error is the step from the plan's pose to the simulated one, and then the difference of their velocities.
    """

    actions: Annotated[Array, Spec("frames nu rank", "float16", "rad", "How each mode moves the targets")]
    senses: Annotated[Array, Spec("frames rank errors", "float16", "1/m, 1/rad, s/m, s/rad", "What excites each mode")]


@dataclass(frozen=True, eq=False)
class Guide:
    """Its first `simulated` frames are a rollout's, and the others the reference's."""

    body: str
    scene_xml: str
    simulated: int
    qpos: Annotated[Array, Spec("frames nq", "float64", "m, rad, wxyz", "The poses to follow")]
    qvel: Annotated[Array, Spec("frames nv", "float64", "m/s, rad/s", "Their velocities")]
    ctrl: Annotated[Array, Spec("frames nu", "float64", "rad", "The targets to which a controller adds its output")]
    reference: Annotated[Array, Spec("frames nq", "float64", "m, rad, wxyz", "The prepared capture")]
    feedback: Feedback | None = None
