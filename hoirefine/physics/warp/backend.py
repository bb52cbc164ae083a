"""Many environments stepped together by MuJoCo Warp, on a GPU or on a CPU."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import mujoco_warp as mjw
import numpy as np
import warp as wp
from array_api_compat import array_namespace

from hoirefine.errors import HoirefineError
from hoirefine.motion.arrays import AnyArray, Array
from hoirefine.physics.alike import require_alike
from hoirefine.physics.interface import State
from hoirefine.physics.scene import Scene
from hoirefine.physics.variation import Variation, varied
from hoirefine.physics.warp.model import batched, frame, make_variable
from hoirefine.physics.warp.worlds import Worlds

CONTACTS, MOST_CONTACTS = 76, 608
AUDIT_FRAMES, RARE = 32, 1e-3


class WarpSimulator:
    """Forces are those of a frame's last substep, and zero in a state that has just been set.

    An environment whose contacts overflow is flagged as diverged. Unless that is rare, the buffers then grow.
    """

    def __init__(
        self,
        scenes: Sequence[Scene],
        scene_of_env: Sequence[int],
        threads: int = 1,
        device: str = "cuda:0",
        contacts: int = CONTACTS,
    ) -> None:
        require_alike(scenes)
        used, places = np.unique(scene_of_env, return_inverse=True)
        scenes = [scenes[index] for index in used]
        self.device, self.envs, self.contacts, self.overflows = device, len(places), contacts, 0
        self._objects, self._substeps, self._frames = len(scenes[0].objects), scenes[0].substeps, 0
        self._scene, self._host, self._true = scenes[0], frame(scenes), dict[str, Array]()
        with wp.ScopedDevice(device):
            self._model = batched(self._host, scenes, places)
        self._allocate()

    def _allocate(self) -> None:
        with wp.ScopedDevice(self.device):
            self.worlds = worlds = Worlds(self._host, self._model, self.envs, self._objects, self.contacts)
        self._step, self._settle = self._prepared(partial(worlds.step, self._substeps)), self._prepared(worlds.settle)
        view, data = wp.array.numpy if self.device == "cpu" else wp.to_torch, worlds.data
        poses = view(data.xpos)[:, 1:], view(data.xquat)[:, 1:]
        self._live = State(view(data.qpos), view(data.qvel), *poses, view(worlds.forces), view(worlds.diverged))
        self._ctrl, self._fresh, self._lost = view(data.ctrl), view(worlds.fresh), view(worlds.lost)
        self._xp = array_namespace(self._ctrl)
        self._yes = self._xp.ones_like(self._fresh[:1])

    def _prepared(self, launches: Callable[[], None]) -> Callable[[], None]:
        """On a GPU, one graph that runs in turn with torch's work."""

        def run() -> None:
            with wp.ScopedDevice(self.device):
                launches()

        if self.device == "cpu":
            return run
        with wp.ScopedCapture(self.device) as capture:
            run()
        wp.synchronize_device(self.device)
        return partial(wp.capture_launch, capture.graph, wp.stream_from_torch(self.device))

    def _here(self, values: AnyArray) -> AnyArray:
        return self._xp.asarray(values, dtype=self._xp.float32, device=self._ctrl.device)

    def _state(self) -> State:
        return State(*(self._xp.asarray(field, copy=True) for field in vars(self._live).values()))

    def set_state(self, qpos: AnyArray, qvel: AnyArray, envs: AnyArray | None = None) -> State:
        rows = slice(None) if envs is None else self._xp.asarray(envs, device=self._ctrl.device)
        self._live.qpos[rows], self._live.qvel[rows], self._fresh[rows] = self._here(qpos), self._here(qvel), self._yes
        self._settle()
        return self._state()

    def step(self, ctrl: AnyArray) -> State:
        if self._frames == AUDIT_FRAMES and self._audit() > RARE:
            self._grow()
        self._ctrl[:], self._frames = self._here(ctrl), self._frames + 1
        self._step()
        return self._state()

    def vary(self, variation: Variation) -> None:
        if not self._true:
            with wp.ScopedDevice(self.device):
                self._true = make_variable(self._model, self.envs)
            self._allocate()  # a graph holds the addresses of the arrays that it was captured with
            self._lost[0] = self.overflows
        with wp.ScopedDevice(self.device):
            wp.synchronize_device()
            for name, values in varied(self._scene, self._true, variation).items():
                getattr(self._model, name).assign(values.astype(np.float32))
            mjw.set_const(self._model, self.worlds.data)
            wp.synchronize_device()

    def _audit(self) -> float:
        """The share of recent frames that overflowed. Only this waits for the GPU."""
        lost, frames = int(self._lost[0]) - self.overflows, self._frames * self.envs
        if lost:
            message = f"Contacts overflowed the room for {self.contacts} in an environment. Its episode was ended."
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        self.overflows, self._frames = self.overflows + lost, 0
        return lost / max(frames, 1)

    def _grow(self) -> None:
        if 2 * self.contacts > MOST_CONTACTS:
            raise HoirefineError(f"Environments often have over {self.contacts} contacts. Use --sim mujoco.")
        state, self.contacts = self._state(), 2 * self.contacts
        self._allocate()
        self.set_state(state.qpos, state.qvel)
        self._live.diverged[:], self._lost[0] = state.diverged, self.overflows

    def close(self) -> None:
        self._audit()
        for holder in ("worlds", "_model", "_step", "_settle", "_live"):
            vars(self).pop(holder, None)
