"""Simulated motion, with all that is needed to replay and to judge it."""

from dataclasses import dataclass
from typing import Annotated

from hoirefine.motion.arrays import Array, Spec


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A scene and its states. Holding `ctrl[t]` for 1/30 s leads from state t to state t + 1."""

    first_frame: int
    maker: str
    body: str
    scene_xml: str
    qpos: Annotated[Array, Spec("states nq", "float64", "m, rad, wxyz", "MuJoCo positions")]
    qvel: Annotated[Array, Spec("states nv", "float64", "m/s, rad/s", "MuJoCo velocities")]
    ctrl: Annotated[Array, Spec("steps nu", "float64", "rad", "PD targets; one row fewer than the states")]


@dataclass(frozen=True, eq=False)
class Rollout:
    """A trajectory as replayed in CPU MuJoCo."""

    trajectory: Trajectory
