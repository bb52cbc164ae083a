"""Many environments stepped together on the CPU. Each keeps its scene for life."""

from collections.abc import Sequence

import mujoco
import numpy as np
from mjbatch import Batch

from hoirefine.errors import ConfigError
from hoirefine.motion.arrays import AnyArray, Array
from hoirefine.physics.interface import State
from hoirefine.physics.scene import Scene
from hoirefine.physics.trace import FASTEST

_FIELDS = ("qpos", "qvel", "ctrl", "xpos", "xquat", "sensordata")
_FORCE, _NET = 1 << int(mujoco.mjtConDataField.mjCONDATA_FORCE), 3


def _with_sensors(scene: Scene) -> mujoco.MjModel:
    spec, body = mujoco.MjSpec.from_string(scene.xml), mujoco.mjtObj.mjOBJ_BODY
    for solid in (*scene.links, *scene.objects):
        for partner in (0, *scene.objects):
            names = {"objname": scene.model.body(solid).name, "refname": scene.model.body(partner).name}
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_CONTACT, objtype=body, reftype=body, intprm=[_FORCE, _NET, 1], **names
            )
    return spec.compile()


class Simulator:
    """The scenes share one body and one number of objects. `threads` is 0 for all cores."""

    device = "cpu"

    def __init__(self, scenes: Sequence[Scene], scene_of_env: Sequence[int], threads: int = 1) -> None:
        if len({(scene.body.links, len(scene.objects), scene.model.nu) for scene in scenes}) != 1:
            raise ConfigError("The scenes of one simulator need the same body and the same number of objects.")
        self.scenes, self.envs = scenes, len(scene_of_env)
        self._members = [np.flatnonzero(np.equal(scene_of_env, index)) for index in np.unique(scene_of_env)]
        self._batches = [
            Batch(_with_sensors(scenes[scene_of_env[envs[0]]]), len(envs), threads, forward=True)
            for envs in self._members
        ]
        self._fields = [{name: batch.bind(name) for name in _FIELDS} for batch in self._batches]

    def _gather(self, name: str) -> Array:
        rows = np.concatenate([fields[name] for fields in self._fields])
        return np.asarray(rows[np.argsort(np.concatenate(self._members))])

    def _state(self) -> State:
        qpos, qvel, _, positions, rotations, sensors = map(self._gather, _FIELDS)
        forces = -sensors.reshape(self.envs, positions.shape[1] - 1, -1, 3)
        return State(qpos, qvel, positions[:, 1:], rotations[:, 1:], forces, ~(np.abs(qvel).max(1) < FASTEST))

    def set_state(self, qpos: AnyArray, qvel: AnyArray, envs: AnyArray | None = None) -> State:
        """Rows are for `envs`, or for all. The other environments stay as they are."""
        qpos, qvel, row_of_env = np.asarray(qpos), np.asarray(qvel), np.full(self.envs, -1)
        row_of_env[slice(None) if envs is None else np.asarray(envs)] = np.arange(len(qpos))
        for batch, fields, members in zip(self._batches, self._fields, self._members, strict=True):
            if (chosen := (rows := row_of_env[members]) >= 0).any():
                fields["qpos"][chosen], fields["qvel"][chosen] = qpos[rows[chosen]], qvel[rows[chosen]]
                batch.forward(chosen)
        return self._state()

    def step(self, ctrl: AnyArray) -> State:
        """Hold the targets (envs, nu) for one frame. A diverged environment stands still until its state is set."""
        for batch, fields, members in zip(self._batches, self._fields, self._members, strict=True):
            fields["ctrl"][:] = np.asarray(ctrl)[members]
            if (sound := np.abs(fields["qvel"]).max(1) < FASTEST).any():
                batch.step(sound, self.scenes[0].substeps)
        return self._state()

    def close(self) -> None:
        self._batches.clear()

    def rollout(self, ctrl: Array) -> State:
        """Play targets (frames, envs, nu). Each field of the result has the frames first."""
        return State(*(np.stack(field) for field in zip(*(vars(self.step(row)).values() for row in ctrl), strict=True)))
