"""The reward is a product of exp(-weight x cost). Each cost has one value for each environment."""

import torch
from torch import Tensor

from hoirefine.learning.config import RewardWeights
from hoirefine.learning.goals import Goals
from hoirefine.learning.senses import Sensed
from hoirefine.motion.arrays import FPS
from hoirefine.motion.clip import PENALIZE, PROMOTE
from hoirefine.motion.rotations import angle_between
from hoirefine.tracking.metrics import nearness_weights
from hoirefine.tracking.required import HANDS

HAND_NEAR = 0.03  # metres


def _distance(points: Tensor, others: Tensor) -> Tensor:
    return torch.as_tensor((points - others).norm(dim=-1))


def position_cost(positions: Tensor, wanted: Tensor, nearness: Tensor) -> Tensor:
    """Metres, of joints (envs, joints, 3). Half the weight goes by `nearness`, so that the feet still count."""
    return (_distance(positions, wanted) * (nearness + 1 / nearness.shape[1]) / 2).sum(1)


def rotation_cost(rotations: Tensor, wanted: Tensor, nearness: Tensor) -> Tensor:
    """Radians, of joints (envs, joints, 4). A joint near the object is free to turn."""
    weights = 1 - nearness
    return torch.as_tensor((angle_between(rotations, wanted) * weights).sum(1) / weights.sum(1))


def interaction_cost(to_surface: Tensor, wanted: Tensor, nearness: Tensor) -> Tensor:
    """Metres, of vectors (envs, objects, joints, 3) from the joints to each object."""
    return (_distance(to_surface, wanted) * nearness).sum(2).mean(1)


def object_position_cost(positions: Tensor, wanted: Tensor) -> Tensor:
    return _distance(positions, wanted).mean(1)


def object_rotation_cost(rotations: Tensor, wanted: Tensor) -> Tensor:
    return torch.as_tensor(angle_between(rotations, wanted).mean(1))


def promoted_cost(touching: Tensor, promoted: Tensor) -> Tensor:
    """The share of promoted contacts (envs, parts, objects) that are missing."""
    return (promoted & ~touching).sum((1, 2)) / promoted.sum((1, 2)).clamp(min=1)


def penalized_cost(touches: Tensor, penalized: Tensor) -> Tensor:
    """The number of links (envs, links, objects) that touch where they should not."""
    return (touches & penalized).sum((1, 2)).float()


def hand_cost(touches: Tensor, hands: Tensor, near: Tensor) -> Tensor:
    """For the hands (hands, links) that are `near` (envs, hands, objects), the share of their links that are free."""
    free = hands.float() @ (~touches).float() / hands.sum(1, keepdim=True)
    return (free * near).sum((1, 2)) / len(hands)


def energy_cost(velocities: Tensor, before: Tensor) -> Tensor:
    """The mean acceleration of the degrees of freedom (envs, nv), the objects' included."""
    return (velocities - before).abs().mean(1) * FPS


def contact_energy_cost(forces: Tensor) -> Tensor:
    """The largest force (envs, links, partners) on any link, in newtons."""
    return forces.amax((1, 2))


def costs(goals: Goals, frames: Tensor, now: Sensed, before: Sensed) -> dict[str, Tensor]:
    """By the names of `RewardWeights`, against the guide at `frames`."""
    senses, goal, labels, touches = goals.senses, goals.guide.at(frames), goals.labels[frames], now.touches
    symmetry, meshes = senses.symmetry, goals.meshes[frames]
    keys, count, hands = senses.keys, len(senses.keys), senses.groups[HANDS]
    vectors, wanted = now.to_surface[:, :, :count], goal.to_surface[:, :, :count]
    nearness = nearness_weights(vectors.norm(dim=-1), wanted.norm(dim=-1))
    tips = (goal.to_surface.norm(dim=-1) < HAND_NEAR)[:, None] & hands[:, None, senses.sensed]
    palms = hands.float() @ goal.positions / hands.sum(1, keepdim=True)
    from_palms = senses.to_surface(palms, goal.object_positions, goal.object_rotations, meshes)
    near = tips.any(-1) | (from_palms.norm(dim=-1) < HAND_NEAR).mT
    places = (symmetry.places(each.object_positions, each.object_rotations, meshes) for each in (now, goal))
    alike = symmetry.nearest(goal.object_rotations, now.object_rotations, meshes)
    return {
        "position": position_cost(now.positions[:, keys], goal.positions[:, keys], nearness.mean(1)),
        "rotation": rotation_cost(now.rotations[:, keys], goal.rotations[:, keys], nearness.mean(1)),
        "interaction": interaction_cost(vectors, wanted, nearness),
        "object_position": object_position_cost(*places),
        "object_rotation": object_rotation_cost(now.object_rotations, alike),
        "promoted": promoted_cost(senses.in_parts(touches), senses.in_parts(labels == PROMOTE)),
        "penalized": penalized_cost(touches, labels == PENALIZE),
        "hand": hand_cost(touches, hands, near & goals.required[frames, HANDS]),
        "energy": energy_cost(now.qvel, before.qvel),
        "contact_energy": contact_energy_cost(now.forces),
    }


def reward(found: dict[str, Tensor], weights: RewardWeights) -> Tensor:
    return torch.exp(-torch.stack([weight * found[name] for name, weight in vars(weights).items()]).sum(0))
