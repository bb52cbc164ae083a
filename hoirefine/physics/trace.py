"""Simulate one scene under a feedback rule, and keep what is needed to differentiate the result."""

from collections.abc import Callable
from dataclasses import dataclass

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.physics.kinematics import Kinematics, Poses
from hoirefine.physics.nearness import padded, slots

FASTEST = 1e3
_EDGES = np.array([[0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]])


@dataclass(frozen=True, eq=False)
class Contacts:
    """Each is (frames, contacts, ...), padded with contacts of the world with itself. Forces act on the second body."""

    bodies: Array
    points: Array
    axes: Array  # the normal, then two tangents
    edges: Array  # the four edges of the friction pyramid
    distances: Array
    forces: Array  # along each edge
    inertia: Array
    stiffness: Array
    damping: Array
    hardening: Array  # relative change of `inertia` with distance


@dataclass(frozen=True, eq=False)
class Trace:
    """A row for each frame, taken as its control is applied. `states` (qpos, then qvel) has one more row."""

    states: Array
    ctrl: Array
    poses: Poses
    velocities: Array  # of each body, as a twist
    inertia: Array  # MuJoCo's sparse mass matrix
    angles: Array
    torques: Array
    contacts: Contacts


def cut(whole: Trace, frames: slice) -> Trace:
    kept = range(len(whole.ctrl))[frames]
    poses, contacts = ([rows[frames] for rows in vars(part).values()] for part in (whole.poses, whole.contacts))
    arrays = {name: rows[frames] for name, rows in vars(whole).items() if isinstance(rows, np.ndarray)}
    arrays["states"] = whole.states[kept.start : kept.stop + 1]
    return Trace(**arrays, poses=Poses(*poses), contacts=Contacts(*contacts))


def _contacts(model: mujoco.MjModel, rows: list[tuple[Array, ...]]) -> Contacts:
    counts = [len(row[0]) for row in rows]
    geoms, points, axes, friction, distances, margins, address, forces, inertia, gains = map(
        np.concatenate, zip(*rows, strict=True)
    )
    first = address + np.repeat(np.cumsum([0] + [len(row[-1]) for row in rows[:-1]]), counts)
    axes = axes.reshape(-1, 3, 3)
    edges = axes[:, :1] + friction[:, :1, None] * (_EDGES @ axes)
    present, active = slots(counts), address >= 0
    present[present] = active
    first = first[active]
    geometry = (values[active] for values in (model.geom_bodyid[geoms], points, axes, edges, distances))
    stiffness, damping, impedance, slope = gains[first].T
    stiffness = stiffness * (impedance + slope * (distances - margins)[active])
    hardening = slope / impedance / (1 - impedance)
    springs = forces[first[:, None] + np.arange(4)], inertia[first], stiffness, damping, hardening
    return Contacts(*(padded(values, present) for values in (*geometry, *springs)))


def trace(kinematics: Kinematics, state: Array, frames: int, control: Callable[[int, Array], Array]) -> Trace | None:
    """`control(frame, state)` gives each frame's targets. None if the simulation diverges."""
    model, data, nq = kinematics.model, kinematics.data, kinematics.model.nq
    qpos, qvel, ctrl = data.qpos, data.qvel, data.ctrl
    qpos[:], qvel[:] = state[:nq], state[nq:]
    watched: tuple[Array, ...] = (
        ctrl,
        data.xpos,
        data.xquat,
        data.xipos,
        data.cdof,
        data.subtree_com,
        data.cvel,
        data.M,
    )
    watched += (data.actuator_length, data.actuator_force)
    tables = [np.empty((frames, *field.shape)) for field in watched]
    states, touches = np.tile(state, (frames + 1, 1)), []
    for frame in range(frames):
        ctrl[:] = control(frame, states[frame])
        # After a step, everything derived still describes the state before it.
        mujoco.mj_step(model, data)
        for table, field in zip(tables, watched, strict=True):
            table[frame] = field
        contact = data.contact
        found = (
            contact.geom,
            contact.pos,
            contact.frame,
            contact.friction,
            contact.dist,
            contact.includemargin,
            contact.efc_address,
        )
        touches.append(tuple(field.copy() for field in (*found, data.efc_force, data.efc_D, data.efc_KBIP)))
        mujoco.mj_step(model, data, kinematics.scene.substeps - 1)
        if not np.abs(qvel).max() < FASTEST:
            return None
        states[frame + 1, :nq], states[frame + 1, nq:] = qpos, qvel
    applied, positions, rotations, centres, twists, trees, velocities, inertia, angles, torques = tables
    poses = Poses(
        states[:-1, :nq], positions, rotations, centres, kinematics.about_origin(twists, trees, model.dof_bodyid)
    )
    velocities = kinematics.about_origin(velocities, trees, np.arange(model.nbody))
    return Trace(states, applied, poses, velocities, inertia, angles, torques, _contacts(model, touches))
