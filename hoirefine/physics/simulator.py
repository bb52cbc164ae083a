"""Many environments stepped together on the CPU. Each keeps its scene for life."""

from collections.abc import Sequence
from copy import copy

import mujoco
import numpy as np
from mjbatch import Batch

from hoirefine.motion.arrays import AnyArray, Array
from hoirefine.physics.alike import require_alike
from hoirefine.physics.interface import State
from hoirefine.physics.scene import Scene
from hoirefine.physics.trace import FASTEST
from hoirefine.physics.variation import FIELDS, Variation, varied

_FOUND, _FORCE = (1 << int(getattr(mujoco.mjtConDataField, f"mjCONDATA_{name}")) for name in ("FOUND", "FORCE"))
_NET = 3


def _with_sensors(scene: Scene, field: int = _FORCE) -> mujoco.MjModel:
    spec, body = mujoco.MjSpec.from_string(scene.xml), mujoco.mjtObj.mjOBJ_BODY
    for solid in (*scene.links, *scene.objects):
        for partner in (0, *scene.objects):
            names = {"objname": scene.model.body(solid).name, "refname": scene.model.body(partner).name}
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_CONTACT, objtype=body, reftype=body, intprm=[field, _NET, 1], **names
            )
    return spec.compile()


def _unsolved(scene: Scene, touches: bool) -> mujoco.MjModel:
    """After a step, poses and contacts are a substep old. A pass that solves for no force renews them cheaply."""
    model = _with_sensors(scene, _FOUND) if touches else copy(scene.model)
    model.opt.iterations = 0
    if not touches:
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    return model


class _Group:
    """The environments `members` of one scene."""

    def __init__(self, scene: Scene, members: Array, threads: int, touches: bool) -> None:
        self.scene, self.members = scene, members
        self.physics = Batch(_with_sensors(scene), len(members), threads)
        self.poser = Batch(_unsolved(scene, touches), len(members), threads)
        self.qpos, self.qvel, self.ctrl, sensors = map(self.physics.bind, ("qpos", "qvel", "ctrl", "sensordata"))
        self.posed, positions, rotations = map(self.poser.bind, ("qpos", "xpos", "xquat"))
        self.found = self.poser.bind("sensordata") if touches else None
        self.fields = self.qpos, self.qvel, positions[:, 1:], rotations[:, 1:], sensors

    def pose(self, chosen: Array) -> None:
        self.posed[:] = self.qpos
        self.poser.forward(chosen & (np.abs(self.qvel).max(1) < FASTEST))


class Simulator:
    """The scenes share one body and one number of objects. `threads` is 0 for all cores."""

    device = "cpu"

    def __init__(
        self, scenes: Sequence[Scene], scene_of_env: Sequence[int], threads: int = 1, *, touches: bool = False
    ) -> None:
        require_alike(scenes)
        self.scenes, self.envs = scenes, len(scene_of_env)
        self._groups = [
            _Group(scenes[index], np.flatnonzero(np.equal(scene_of_env, index)), threads, touches)
            for index in np.unique(scene_of_env)
        ]
        self._order = np.argsort(np.concatenate([group.members for group in self._groups]))

    def _state(self) -> State:
        parts = zip(*(group.fields for group in self._groups), strict=True)
        qpos, qvel, positions, rotations, sensors = (np.concatenate(rows)[self._order] for rows in parts)
        forces = -sensors.reshape(self.envs, positions.shape[1], -1, 3)
        return State(qpos, qvel, positions, rotations, forces, ~(np.abs(qvel).max(1) < FASTEST))

    def touches(self) -> Array:
        """If made with `touches`: which solids touch the ground and each object now, with or without force."""
        found = np.concatenate([group.found for group in self._groups if group.found is not None])[self._order]
        return np.asarray(found.reshape(self.envs, -1, 1 + len(self.scenes[0].objects)) > 0)

    def set_state(self, qpos: AnyArray, qvel: AnyArray, envs: AnyArray | None = None) -> State:
        """Rows are for `envs`, or for all. The other environments stay as they are."""
        qpos, qvel, row_of_env = np.asarray(qpos), np.asarray(qvel), np.full(self.envs, -1)
        row_of_env[slice(None) if envs is None else np.asarray(envs)] = np.arange(len(qpos))
        for group in self._groups:
            if (chosen := (rows := row_of_env[group.members]) >= 0).any():
                group.qpos[chosen], group.qvel[chosen] = qpos[rows[chosen]], qvel[rows[chosen]]
                group.physics.forward(chosen)
                group.pose(chosen)
        return self._state()

    def step(self, ctrl: AnyArray, active: Array | None = None) -> State:
        """Hold the targets (envs, nu) for one frame. Environments that are diverged, or not `active`, stand still."""
        for group in self._groups:
            group.ctrl[:] = np.asarray(ctrl)[group.members]
            chosen = (np.abs(group.qvel).max(1) < FASTEST) & (active is None or active[group.members])
            if chosen.any():
                group.physics.step(chosen, self.scenes[0].substeps)
                group.pose(chosen)
        return self._state()

    def vary(self, variation: Variation) -> None:
        for group in self._groups:
            own = Variation(*(factors[group.members] for factors in vars(variation).values()))
            true = {name: getattr(group.scene.model, name) for name in FIELDS}
            for name, values in varied(group.scene, true, own).items():
                group.physics.expand(name)[:] = values
            group.physics.set_const()

    def close(self) -> None:
        self._groups.clear()

    def rollout(self, ctrl: Array) -> State:
        """Play targets (frames, envs, nu). Each field of the result has the frames first."""
        return State(*(np.stack(field) for field in zip(*(vars(self.step(row)).values() for row in ctrl), strict=True)))
