"""Simulated motion, with all that is needed to replay and to judge it."""

from dataclasses import dataclass
from typing import Annotated

from hoirefine.motion.arrays import Array, Spec

WORLD = -1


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
class Contacts:
    """One row per contact point, in order of state.

    A solid is a link's index, or the number of links plus an object's index, or -1 for the floor and the supports.
    """

    state: Annotated[Array, Spec("contacts", "int32", "index", "The state in which the contact exists")]
    solids: Annotated[Array, Spec("contacts 2", "int32", "index", "The two solids that touch, lower index first")]
    point: Annotated[Array, Spec("contacts 3", "float32", "m", "World position")]
    force: Annotated[Array, Spec("contacts 3", "float32", "N", "World force of the first solid on the second")]
    depth: Annotated[Array, Spec("contacts", "float32", "m", "Overlap of the two solids")]


@dataclass(frozen=True, eq=False)
class Measures:
    """What the filter's rules read. Errors are against the capture. Groups are left hand, right hand and any part."""

    body_error: Annotated[Array, Spec("states", "float64", "m", "Mean distance of the key links")]
    object_error: Annotated[Array, Spec("states objects", "float64", "m", "Mean distance of 1024 surface points")]
    interaction_error: Annotated[
        Array, Spec("states objects", "float64", "m", "Weighted error of the key links' distances to the object")
    ]
    height: Annotated[Array, Spec("states", "float64", "m", "Mean height of the key links")]
    captured_height: Annotated[Array, Spec("states", "float64", "m", "The same in the capture")]
    required: Annotated[Array, Spec("states 3 objects", "bool", "flag", "The group has to touch the object")]
    touching: Annotated[Array, Spec("states 3 objects", "bool", "flag", "The group touches the object")]
    depth: Annotated[Array, Spec("states objects", "float64", "m", "Deepest overlap of body and object")]
    mesh_gap: Annotated[
        Array, Spec("states objects", "float64", "m", "From the real mesh to the body's nearest contact; 0 with none")
    ]
    floor_depth: Annotated[Array, Spec("states", "float64", "m", "Deepest overlap with the floor or a support")]
    self_depth: Annotated[Array, Spec("states", "float64", "m", "Deepest overlap of links that are to be kept apart")]
    drift: Annotated[Array, Spec("steps", "float64", "m/s, rad/s", "Largest mismatch of replayed and stored state")]
    unexplained_force: Annotated[
        Array, Spec("steps", "float64", "weights", "Force that the solver left on a free body, over its weight")
    ]
    torque: Annotated[Array, Spec("steps", "float64", "N m", "Largest joint torque")]
    overtravel: Annotated[
        Array | None, Spec("states", "float64", "rad", "Furthest that a joint is past its range; robots only")
    ] = None


@dataclass(frozen=True, eq=False)
class Rollout:
    """A trajectory as replayed in CPU MuJoCo. `clip_frames` is the length of the whole capture."""

    trajectory: Trajectory
    clip_frames: int
    mujoco_version: str
    joint_names: tuple[str, ...]
    actuator_names: tuple[str, ...]
    link_names: tuple[str, ...]
    link_positions: Annotated[Array, Spec("states links 3", "float32", "m", "World link positions")]
    link_rotations: Annotated[Array, Spec("states links 4", "float32", "wxyz", "World link rotations")]
    object_positions: Annotated[Array, Spec("states objects 3", "float32", "m", "World position of each mesh's origin")]
    object_rotations: Annotated[Array, Spec("states objects 4", "float32", "wxyz", "World rotation of each mesh")]
    contacts: Contacts
    measures: Measures

    @property
    def frames(self) -> range:
        """The frames of the capture that the states stand for."""
        return range(self.trajectory.first_frame, self.trajectory.first_frame + len(self.link_positions))
