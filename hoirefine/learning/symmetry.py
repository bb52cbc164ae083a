"""A spin about an object's axis of symmetry cannot be seen, so no reward or observation counts it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import inverse, multiply, rotate, unit
from hoirefine.motion.surface import Surface


class Symmetry:
    """`meshes` arguments index the surfaces given here. Where none is symmetric, nothing is computed."""

    def __init__(self, skins: Sequence[Surface], tensor: Callable[[Array], Tensor]) -> None:
        axes = [skin.spin_axes for skin in skins]
        self._any, self._onto_axes = any(map(len, axes)), tensor(np.array([own.T @ own for own in axes]))
        self._pivots = tensor(np.array([skin.centre * bool(len(own)) for skin, own in zip(skins, axes, strict=True)]))

    def _along_axes(self, vectors: Tensor, meshes: Tensor) -> Tensor:
        return (self._onto_axes[meshes] * vectors[..., None, :]).sum(-1)

    def nearest(self, wanted: Tensor, rotations: Tensor, meshes: Tensor) -> Tensor:
        """Of the rotations (..., 4) that look like `wanted`, the nearest to `rotations`."""
        if not self._any:
            return wanted
        step = multiply(inverse(wanted), rotations)
        spin = torch.cat([step[..., :1] + 1e-9, self._along_axes(step[..., 1:], meshes)], -1)
        return torch.as_tensor(multiply(wanted, unit(spin)))

    def visible(self, spins: Tensor, meshes: Tensor) -> Tensor:
        """Of angular velocities (..., 3) in the objects' own frames."""
        return spins - self._along_axes(spins, meshes) if self._any else spins

    def places(self, positions: Tensor, rotations: Tensor, meshes: Tensor) -> Tensor:
        """Each mesh's origin, or its centre if a spin would move that."""
        return positions + rotate(rotations, self._pivots[meshes]) if self._any else positions
