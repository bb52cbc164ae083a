"""What learning needs of a simulator. Each back end keeps MuJoCo's layout of qpos, qvel and ctrl."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from hoirefine.motion.arrays import AnyArray
from hoirefine.physics.scene import Scene


@dataclass(frozen=True, eq=False)
class State:
    """Environments come first. Solids are the body's links and then the objects.

    `forces` (envs, solids, 1 + objects, 3) is the world force on each solid from the ground and from each object.
    After a step it is that of the last substep, and in a state that has just been set it may be zero.
    Arrays are NumPy's on the CPU and torch's on a GPU, and no later call changes them.
    """

    qpos: AnyArray
    qvel: AnyArray
    positions: AnyArray
    rotations: AnyArray
    forces: AnyArray
    diverged: AnyArray


class Backend(Protocol):
    """Environments that each keep a scene for life. Arguments are NumPy arrays, or torch tensors on `device`."""

    device: str

    def set_state(self, qpos: AnyArray, qvel: AnyArray, envs: AnyArray | None = None) -> State:
        """Rows are for the indices `envs`, or for all. The other environments stay as they are."""

    def step(self, ctrl: AnyArray) -> State:
        """Hold the targets (envs, nu) for one frame. A diverged environment is flagged until its state is set."""

    def close(self) -> None:
        """Free what the back end holds outside Python."""


class Opener(Protocol):
    """Picklable, so that a worker can open its own back end."""

    def __call__(self, scenes: Sequence[Scene], scene_of_env: Sequence[int], threads: int = 1) -> Backend:
        """The scenes share one body and one number of objects."""
