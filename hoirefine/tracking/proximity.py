"""How far a posed body is from objects and from the ground, without a simulator."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import RigidObject, Support
from hoirefine.motion.rotations import unrotate
from hoirefine.motion.shapes import spheres
from hoirefine.motion.surface import Surface, surface
from hoirefine.tracking.metrics import Pose, in_frame, in_world, surface_distance
from hoirefine.tracking.stretches import in_blocks

# Stands for the distance of a link that has no solid.
FAR = 100.0


def clearance(points: Array, supports: Sequence[Support], *, floor: bool = True) -> Array:
    """From world points (..., 3) to the floor or the nearest support; negative inside."""
    least = points[..., 2] if floor else np.full(points.shape[:-1], FAR)
    for support in supports:
        beyond = np.abs(unrotate(support.rotation, points - support.centre)) - support.half_size
        least = np.minimum(least, np.linalg.norm(beyond.clip(min=0), axis=-1) + beyond.max(-1).clip(max=0))
    return least


def _per_link(centre_distances: Array, body: Body) -> Array:
    solid = spheres(body)
    links, starts = np.unique(solid.links, return_index=True)
    distances = np.full((len(centre_distances), len(body.links)), FAR)
    distances[:, links] = np.minimum.reduceat(centre_distances - solid.radii, starts, axis=1)
    return distances


def object_distances(body: Body, links: Pose, skin: Surface, pose: Pose) -> Array:
    """From each link's solid to a posed object, (frames, links); negative where they overlap."""

    def block(positions: Array, rotations: Array, position: Array, rotation: Array) -> Array:
        return _per_link(skin.distance(in_frame(spheres(body).posed(positions, rotations), (position, rotation))), body)

    return in_blocks(block, *links, *pose)


def ground_distances(body: Body, links: Pose, supports: Sequence[Support], *, floor: bool = True) -> Array:
    """From each link's solid to the floor or the nearest support, (frames, links)."""
    return in_blocks(
        lambda *pose: _per_link(clearance(spheres(body).posed(*pose), supports, floor=floor), body), *links
    )


def object_clearance(skin: Surface, pose: Pose, supports: Sequence[Support], *, floor: bool = True) -> Array:
    """From a posed object to the floor or the nearest support, per frame."""

    def block(position: Array, rotation: Array) -> Array:
        return np.asarray(clearance(in_world(skin.outline, (position, rotation)), supports, floor=floor).min(1))

    return in_blocks(block, *pose)


def gap_between(item: RigidObject, other: RigidObject) -> Array:
    """Between two objects' surfaces, per frame. Either may be the smaller."""
    own, others = surface(item.mesh), surface(other.mesh)

    def block(position: Array, rotation: Array, other_position: Array, other_rotation: Array) -> Array:
        pose, other_pose = (position, rotation), (other_position, other_rotation)
        there = surface_distance(in_world(own.outline, pose), other_pose, others.grid)
        back = surface_distance(in_world(others.outline, other_pose), pose, own.grid)
        return np.asarray(np.minimum(there.min(1), back.min(1)))

    return in_blocks(block, item.positions, item.rotations, other.positions, other.rotations)
