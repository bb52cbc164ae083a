"""Step each stored state to the next in CPU MuJoCo, and record what happens."""

from dataclasses import dataclass
from itertools import product

import mujoco
import numpy as np

from hoirefine.motion.arrays import FPS, GRAVITY, Array
from hoirefine.motion.body import Body
from hoirefine.motion.rollout import WORLD, Contacts, Trajectory
from hoirefine.physics.scene import Scene


@dataclass(frozen=True, eq=False)
class Replay:
    """Poses are (states, solids, ...): the links, then the objects. The rest is as in `Measures`."""

    positions: Array
    rotations: Array
    contacts: Contacts
    self_depth: Array
    overtravel: Array | None
    drift: Array
    unexplained_force: Array
    torque: Array


def contact_rows(model: mujoco.MjModel, data: mujoco.MjData) -> tuple[Array, ...]:
    """Geoms, point, world force on the second geom, and distance, for the contacts that the solver sees."""
    contact = data.contact
    active = np.flatnonzero(contact.efc_address >= 0)
    wrenches = np.zeros((len(active), 6))
    for index, wrench in zip(active.tolist(), wrenches, strict=True):
        mujoco.mj_contactForce(model, data, index, wrench)
    forces = (wrenches[:, None, :3] @ contact.frame[active].reshape(-1, 3, 3))[:, 0]
    return contact.geom[active], contact.pos[active], forces, contact.dist[active]


def _contact_table(rows: list[tuple[Array, ...]], solid_of_geom: Array) -> Contacts:
    geoms, points, forces, distances = map(np.concatenate, zip(*rows, strict=True))
    solids = solid_of_geom[geoms]
    return Contacts(
        state=np.repeat(np.arange(len(rows), dtype=np.int32), [len(row[0]) for row in rows]),
        solids=np.sort(solids, axis=1),
        point=points.astype(np.float32),
        force=np.where(solids[:, :1] > solids[:, 1:], -forces, forces).astype(np.float32),
        depth=np.maximum(-distances, 0).astype(np.float32),
    )


def _geoms_kept_apart(model: mujoco.MjModel, body: Body) -> list[tuple[int, int]]:
    collides = (model.geom_contype | model.geom_conaffinity) > 0

    def geoms(link: str) -> list[int]:
        return [int(geom) for geom in np.flatnonzero(collides & (model.geom_bodyid == model.body(link).id))]

    return [pair for first, second in body.kept_apart for pair in product(geoms(first), geoms(second))]


def _unexplained_force(model: mujoco.MjModel, leftover: Array) -> Array:
    """From joint-space forces (steps, substeps, nv) to the worst free body's share of its weight, per step."""
    free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
    weights = GRAVITY * model.body_subtreemass[model.jnt_bodyid[free]]
    forces = np.linalg.norm(leftover[..., model.jnt_dofadr[free, None] + np.arange(3)], axis=-1)
    return np.asarray((forces / weights).max(-1, initial=0).mean(-1))


def replay(scene: Scene, body: Body, trajectory: Trajectory) -> Replay:
    model, data = scene.model, mujoco.MjData(scene.model)
    solids = np.r_[scene.links, scene.objects].astype(int)
    solid_of_body = np.full(model.nbody, WORLD, np.int32)
    solid_of_body[solids] = np.arange(len(solids))
    apart = _geoms_kept_apart(model, body)
    states, steps = len(trajectory.qpos), len(trajectory.ctrl)
    positions, rotations = np.zeros((states, len(solids), 3)), np.zeros((states, len(solids), 4))
    self_depth, drift = np.zeros(states), np.zeros(steps)
    leftover, torques = np.zeros((2, steps, scene.substeps, model.nv))
    rows = []
    for state in range(states):
        data.qpos[:], data.qvel[:] = trajectory.qpos[state], trajectory.qvel[state]
        if state < steps:
            data.ctrl[:] = trajectory.ctrl[state]
        mujoco.mj_forward(model, data)
        positions[state], rotations[state] = data.xpos[solids], data.xquat[solids]
        rows.append(contact_rows(model, data))
        self_depth[state] = -min((mujoco.mj_geomDistance(model, data, *pair, 0, None) for pair in apart), default=0)
        if state == steps:
            break
        for force, torque in zip(leftover[state], torques[state], strict=True):
            mujoco.mj_step(model, data)
            mujoco.mj_mulM(model, data, force, data.qacc)
            force -= data.qfrc_smooth + data.qfrc_constraint
            torque[:] = data.qfrc_actuator + data.qfrc_spring
        drift[state] = max(
            np.abs(data.qvel - trajectory.qvel[state + 1]).max(),
            np.abs(data.qpos - trajectory.qpos[state + 1]).max() * FPS,
        )
    contacts = _contact_table(rows, solid_of_body[model.geom_bodyid])
    if body.is_robot:
        own = (contacts.solids[:, 0] != WORLD) & (contacts.solids[:, 1] < len(body.links))
        np.maximum.at(self_depth, contacts.state[own], contacts.depth[own])
    return Replay(
        positions=positions,
        rotations=rotations,
        contacts=contacts,
        self_depth=self_depth,
        overtravel=scene.overtravel(trajectory.qpos) if body.is_robot else None,
        drift=drift,
        unexplained_force=_unexplained_force(model, leftover),
        torque=np.abs(torques).max((1, 2)),
    )
