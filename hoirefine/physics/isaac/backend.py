"""Environments in Isaac Gym, with MuJoCo's layout on this side of the shared memory."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.lib.format import open_memmap

from hoirefine.motion.arrays import AnyArray
from hoirefine.motion.rotations import from_xyzw
from hoirefine.physics.alike import require_alike
from hoirefine.physics.interface import State
from hoirefine.physics.isaac.forces import Partners
from hoirefine.physics.isaac.layout import ROOT_WIDTH, VELOCITY, Layout
from hoirefine.physics.isaac.plan import make_plan
from hoirefine.physics.isaac.process import Worker
from hoirefine.physics.scene import Scene
from hoirefine.physics.trace import FASTEST

SHARED_MEMORY = "/dev/shm"


class IsaacGym:
    """Physics runs on the worker's GPU. Rows that were just set have no contact forces."""

    device = "cpu"

    def __init__(self, python: Path, scenes: Sequence[Scene], scene_of_env: Sequence[int], threads: int = 1) -> None:
        require_alike(scenes)
        model, envs, roots = scenes[0].model, len(scene_of_env), 1 + len(scenes[0].objects)
        solids = model.nbody - 1
        rows = {"roots": (roots, ROOT_WIDTH), "dofs": (model.nu, 2), "poses": (solids, 7), "forces": (solids, 3)}
        # The folder goes once the worker has read it. The mappings outlive their names, so a crash leaves nothing.
        with TemporaryDirectory(prefix="hoirefine-", dir=SHARED_MEMORY) as name:
            folder = Path(name)
            plan, shapes = make_plan(scenes, folder)
            plan |= {"scene_of_env": list(map(int, scene_of_env)), "threads": threads}
            (folder / "plan.json").write_text(json.dumps(plan))
            self._shared = {}
            for array, row in (rows | {"targets": (model.nu,), "reset": ()}).items():
                np.save(file := folder / f"{array}.npy", np.zeros((envs, *row), np.float32))  # a full memory fails here
                self._shared[array] = np.asarray(open_memmap(file))
            self._layout, self._partners = Layout(scenes, scene_of_env), Partners(scenes, shapes, scene_of_env)
            self._worker = Worker(python, folder)
            self._worker.wait()
        widths = (model.nq,), (model.nv,), (solids, 3), (solids, 4), (solids, roots, 3)
        qpos, qvel, positions, rotations, forces = (np.zeros((envs, *width)) for width in widths)
        self._state = State(qpos, qvel, positions, rotations, forces, np.zeros(envs, bool))
        self.set_state(qpos + model.qpos0, qvel)

    def set_state(self, qpos: AnyArray, qvel: AnyArray, envs: AnyArray | None = None) -> State:
        """Isaac Gym's own poses stay stale until its next step, so these rows' poses are MuJoCo's."""
        qpos, qvel = np.asarray(qpos, float), np.asarray(qvel, float)
        state = self._state = State(*(field.copy() for field in vars(self._state).values()))
        envs = np.arange(len(state.qpos)) if envs is None else np.asarray(envs, int)
        sound = np.isfinite(qpos).all(1) & (np.abs(qvel).max(1) < FASTEST)
        state.qpos[envs], state.qvel[envs], state.forces[envs], state.diverged[envs] = qpos, qvel, 0, ~sound
        if sound.any():  # a NaN can bring down the whole GPU simulation
            qpos, qvel, envs = qpos[sound], qvel[sound], envs[sound]
            poses = self._layout.kinematics.poses(qpos)
            state.positions[envs], state.rotations[envs] = poses.positions[:, 1:], poses.rotations[:, 1:]
            self._shared["roots"][envs], self._shared["dofs"][envs] = self._layout.to_isaac(qpos, qvel, envs)
            self._shared["reset"][envs] = 1
        return state

    def step(self, ctrl: AnyArray) -> State:
        shared, ctrl = self._shared, np.asarray(ctrl)
        usable = np.isfinite(ctrl).all(1)
        shared["targets"][usable] = self._layout.targets(ctrl[usable])
        before = shared["roots"][:, 1:, VELOCITY].copy()
        self._worker.step()
        roots, dofs, poses, net = (shared[array].astype(float) for array in ("roots", "dofs", "poses", "forces"))
        qpos, qvel = self._layout.to_mujoco(roots, dofs)
        sound = usable & np.isfinite(poses).all((1, 2)) & (np.abs(qvel).max(1) < FASTEST) & ~self._state.diverged
        net[~sound] = 0
        positions, rotations = poses[..., :3], from_xyzw(poses[..., 3:])
        forces = self._partners.split(net, positions, rotations, roots[:, 1:, VELOCITY] - before)
        self._state = State(qpos, qvel, positions, rotations, forces, ~sound)
        return self._state

    def close(self) -> None:
        self._worker.close()
