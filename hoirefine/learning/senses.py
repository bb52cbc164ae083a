"""What a controller and a reward can tell of a simulated state, as float32 tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hoirefine.learning.contacts import touching_parts
from hoirefine.learning.joints import Joints
from hoirefine.learning.symmetry import Symmetry
from hoirefine.motion.arrays import AnyArray
from hoirefine.motion.capture import Mesh
from hoirefine.motion.rotations import rotate
from hoirefine.motion.surface import surface
from hoirefine.physics.interface import State
from hoirefine.physics.scene import Scene
from hoirefine.tracking.metrics import in_frame
from hoirefine.tracking.required import group_members

TOUCH = 0.01  # newtons
LANDMARKS = 128


class Sensed(NamedTuple):
    """Environments come first. Sensed links are the key links and then the fingertips."""

    qpos: Tensor
    qvel: Tensor
    angles: Tensor
    positions: Tensor  # of the links
    rotations: Tensor
    object_positions: Tensor
    object_rotations: Tensor
    to_surface: Tensor  # (envs, objects, sensed links, 3): world vectors to the nearest point
    forces: Tensor  # (envs, links, 1 + objects): newtons, from the ground and from each object

    def at(self, rows: Tensor) -> "Sensed":
        return Sensed(*(field.index_select(0, rows) for field in self))

    @property
    def touches(self) -> Tensor:
        """Bool (envs, links, objects)."""
        return self.forces[..., 1:] > TOUCH


class Senses:
    """For scenes with one body and one number of objects. `meshes` arguments index those given here."""

    def __init__(self, scene: Scene, meshes: Sequence[Mesh], device: str) -> None:
        body, self.device, self.joints = scene.body, device, Joints(scene, device)
        hands = [body.subtree(hand) for hand in body.hands]
        tips = [link for hand in hands for link in hand[1:] if link not in body.parents]
        self.links, self.objects = len(body.links), len(scene.objects)
        self.keys, self.hands, self.feet = (
            self.tensor(body.indices(*names)) for names in (body.key_links, body.hands, body.feet)
        )
        self.sensed = self.tensor(body.indices(*body.key_links) + tips)
        self.groups, self.parts = self.tensor(group_members(body)), self.tensor(touching_parts(body)).float()
        skins = [surface(mesh) for mesh in meshes]
        grids = [skin.grid for skin in skins]
        self.landmarks = self.tensor(np.array([skin.landmarks[:LANDMARKS] for skin in skins]))
        self.centres = self.tensor(np.array([skin.centre for skin in skins]))
        self.symmetry = Symmetry(skins, self.tensor)
        # All grids lie in one table, so that a batch may mix objects.
        shapes = np.array([grid.enclosed.shape for grid in grids])
        self._points = self.tensor(np.concatenate([grid.points.reshape(-1, 3) for grid in grids]))
        self._first = self.tensor(np.cumsum(shapes.prod(1)) - shapes.prod(1))[:, None]
        self._corner, self._cell, self._last, self._stride = (
            self.tensor(np.array(values))[:, None]
            for values in (
                [grid.corner for grid in grids],
                [[grid.cell] for grid in grids],
                shapes - 1,
                [(y * z, z, 1) for _, y, z in shapes],
            )
        )

    def tensor(self, values: AnyArray) -> Tensor:
        tensor = torch.as_tensor(values, device=self.device)
        return tensor.float() if tensor.is_floating_point() else tensor

    def to_surface(self, points: Tensor, positions: Tensor, rotations: Tensor, meshes: Tensor) -> Tensor:
        """From world points (envs, points, 3) to each posed object: (envs, objects, points, 3)."""
        local = in_frame(points[:, None], (positions, rotations))
        cells = ((local - self._corner[meshes]) / self._cell[meshes]).long().clamp(min=0).minimum(self._last[meshes])
        nearest = self._points[self._first[meshes] + (cells * self._stride[meshes]).sum(-1)]
        return torch.as_tensor(rotate(rotations[:, :, None], nearest - local))

    def in_groups(self, touches: Tensor) -> Tensor:
        """From flags (envs, links, objects) to those of each hand and of any part, (envs, 3, objects)."""
        return (touches[:, None] & self.groups[..., None]).any(2)

    def in_parts(self, flags: Tensor) -> Tensor:
        """From flags (envs, links, objects) to those of each of `touching_parts`."""
        return torch.einsum("pl,elo->epo", self.parts, flags.float()) > 0

    def __call__(self, state: State, meshes: Tensor) -> Sensed:
        """A diverged state gives finite nonsense, so that it spoils nothing but its own episode."""
        fields = state.qpos, state.qvel, state.positions, state.rotations, state.forces[:, : self.links]
        qpos, qvel, positions, rotations, forces = (self.tensor(f).nan_to_num().clamp(-1e4, 1e4) for f in fields)
        objects = positions[:, self.links :], rotations[:, self.links :]
        return Sensed(
            qpos,
            qvel,
            self.joints.angles(qpos),
            positions[:, : self.links],
            rotations[:, : self.links],
            *objects,
            self.to_surface(positions[:, self.sensed], *objects, meshes),
            forces.norm(dim=-1),
        )
