"""What a network sees. All of it is in the guide's heading frame, so the world's heading and position never matter."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from hoirefine.learning.goals import Goals
from hoirefine.learning.senses import TOUCH, Sensed
from hoirefine.motion.rotations import cross, rotate, to_matrix, turn_between, unit

SURFACE_DECAY = 5.0  # per metre
Parts = dict[str, Tensor]


class _Anchor(NamedTuple):
    """One frame of the guide. Each hand attends to the object that is nearest to it there."""

    origin: Tensor
    heading: Tensor  # (envs, 3, 3): a world row vector times this is in the heading frame
    items: Tensor
    item_rotations: Tensor


def heading(rotations: Tensor) -> Tensor:
    """The turn about z within rotations (..., 4). Unlike the bearing of an axis, it is steady in a deep bend."""
    return torch.as_tensor(unit(rotations * rotations.new_tensor([1, 0, 0, 1]) + rotations.new_tensor([1e-9, 0, 0, 0])))


def _of_items(values: Tensor, items: Tensor) -> Tensor:
    return values[torch.arange(len(items), device=items.device)[:, None], items]


def _joined(parts: Parts) -> Tensor:
    return torch.cat([part.flatten(1) for part in parts.values()], 1)


def _sizes(parts: Parts) -> dict[str, int]:
    return {name: part[0].numel() for name, part in parts.items()}


class Observer:
    """A row is the state, its error from the guide and its contacts, then the guide's change to each frame ahead."""

    def __init__(self, goals: Goals, ahead: Sequence[int], sees_spin: bool = False) -> None:
        self.goals, self.ahead, self._sees_spin, senses = goals, ahead, sees_spin, goals.senses
        self._ends = torch.cat([senses.hands.new_zeros(1), senses.feet, senses.hands])
        self._placed = torch.cat([senses.keys.new_zeros(1), senses.keys])

    def layout(self) -> tuple[dict[str, int], dict[str, int]]:
        """The sizes of the parts of the state, and of each goal."""
        frames = self.goals.starts[:1]
        anchor = self._anchor(guide := self.goals.guide.at(frames), frames)
        present = (motion := self._motion(guide, anchor, frames)) | self._surface(guide, anchor)
        state = present | {f"{name} error": part for name, part in present.items()} | self._contacts(guide, frames)
        return _sizes(state), _sizes(motion | self._wanted(frames))

    def _anchor(self, guide: Sensed, frames: Tensor) -> _Anchor:
        senses, objects = self.goals.senses, (guide.object_positions, guide.object_rotations)
        wrists = senses.to_surface(guide.positions[:, senses.hands], *objects, self.goals.meshes[frames])
        items = wrists.norm(dim=-1).argmin(1)
        origin = guide.qpos[:, None, :3] * guide.qpos.new_tensor([1, 1, 0])
        return _Anchor(origin, to_matrix(heading(guide.qpos[:, 3:7])), items, _of_items(guide.object_rotations, items))

    @cached_property
    def _tables(self) -> tuple[_Anchor, Tensor, Tensor]:
        """For each frame of the guide: its anchor, its own state, and its goals."""
        goals, guide, blocks = self.goals, self.goals.guide, []
        anchors = self._anchor(guide, frames := torch.arange(len(goals), device=goals.device))
        motion = self._motion(guide, anchors, frames)
        for by in self.ahead:
            later = goals.ahead(frames, by)
            change = _joined(self._motion(guide.at(later), anchors, frames)) - _joined(motion)
            blocks += [change, _joined(self._wanted(later))]
        return anchors, _joined(motion | self._surface(guide, anchors)), torch.cat(blocks, 1)

    def _motion(self, state: Sensed, anchor: _Anchor, frames: Tensor) -> Parts:
        senses, turn, items = self.goals.senses, anchor.heading, anchor.items
        rotations, meshes = _of_items(state.object_rotations, items), _of_items(self.goals.meshes[frames], items)
        arms = rotate(rotations, senses.centres[meshes])
        centres = _of_items(state.object_positions, items) + arms
        speeds = _of_items(state.qvel[:, -6 * senses.objects :].reshape(len(items), -1, 6), items)
        wanted, spins = anchor.item_rotations, speeds[..., 3:]
        velocities = speeds[..., :3] + cross(rotate(rotations, spins), arms)
        if not self._sees_spin:
            wanted, spins = senses.symmetry.nearest(wanted, rotations, meshes), senses.symmetry.visible(spins, meshes)
        return {
            "joint angles": state.angles,
            "joint velocities": state.qvel[:, senses.joints.driven],
            "root velocity": state.qvel[:, None, :3] @ turn,
            "root spin": state.qvel[:, 3:6],
            "link positions": (state.positions[:, self._placed] - anchor.origin) @ turn,
            "link axes": to_matrix(state.rotations[:, self._ends]).mT[:, :, ::2].flatten(1, 2) @ turn,
            "object positions": (centres - anchor.origin) @ turn,
            "objects from hands": (centres - state.positions[:, senses.hands]) @ turn,
            "object turns": turn_between(wanted, rotations) @ turn,
            "object velocities": velocities @ turn,
            "object spins": rotate(rotations, spins) @ turn,
        }

    def _surface(self, state: Sensed, anchor: _Anchor) -> Parts:
        distances, nearest = state.to_surface.norm(dim=-1, keepdim=True).min(1, keepdim=True)
        vectors = (state.to_surface.take_along_dim(nearest, 1) * torch.exp(-SURFACE_DECAY * distances))[:, 0]
        return {"to surface": vectors @ anchor.heading}

    def _contacts(self, state: Sensed, frames: Tensor) -> Parts:
        senses = self.goals.senses
        from_objects = state.forces[..., 1:].sum(-1)
        missing = self.goals.required[frames] & ~senses.in_groups(state.touches)
        return {
            "ground forces": torch.log1p(state.forces[:, senses.keys, 0]),
            "object forces": torch.log1p(from_objects[:, senses.sensed]),
            "group forces": torch.log1p(from_objects @ senses.groups.T.float()),
            "contact markers": (from_objects[:, senses.sensed] > TOUCH).float(),
            "missing contacts": missing.any(-1).float(),
        }

    def _wanted(self, frames: Tensor) -> Parts:
        goals = self.goals
        return {
            "required contacts": goals.required[frames].any(-1).float(),
            "zones": goals.labels[frames][:, goals.senses.keys].amax(-1).float(),
        }

    def __call__(self, now: Sensed, frames: Tensor) -> Tensor:
        anchors, present, future = self._tables
        anchor = _Anchor(*(field[frames] for field in anchors))
        state = _joined(self._motion(now, anchor, frames) | self._surface(now, anchor))
        contacts = _joined(self._contacts(now, frames))
        return torch.cat([state, state - present[frames], contacts, future[frames]], 1)
