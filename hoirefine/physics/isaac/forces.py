"""Who pushes on whom. Isaac Gym gives each solid one net force, with no partner and perhaps without friction."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.capture import Mesh
from hoirefine.motion.rotations import rotate, unrotate
from hoirefine.motion.shapes import spheres
from hoirefine.motion.surface import surface
from hoirefine.physics.isaac.plan import supports
from hoirefine.physics.nearness import padded, slots
from hoirefine.physics.scene import Scene

# A link that can hit another, and is farther than this from all else, is taken to have done so.
REACH = 0.03


class Partners:
    def __init__(self, scenes: Sequence[Scene], shapes: Sequence[Sequence[Mesh]], scene_of_env: Sequence[int]) -> None:
        body, scene_of_env = scenes[0].body, list(scene_of_env)
        solid = spheres(body)
        present = slots(np.bincount(solid.links, minlength=len(body.links)).tolist())
        self._centres, self._radii = padded(solid.centres, present), padded(solid.radii, present, -np.inf)
        self._reach = np.where(np.isin(body.links, body.kept_apart), REACH, np.inf)
        boxes = [supports(scene) for scene in scenes]
        self._has_support = slots([len(rows) for rows in boxes])[scene_of_env]
        self._supports = padded(np.concatenate([boxes[scene] for scene in scene_of_env]), self._has_support)
        distinct = list(dict.fromkeys(shape for own in shapes for shape in own))
        self._grids = [surface(shape).grid for shape in distinct]
        self._grid_of = np.array([[distinct.index(shape) for shape in own] for own in shapes])[scene_of_env]
        self._masses = np.array([scene.model.body_mass[scene.objects] for scene in scenes])[scene_of_env]
        self._gravity = np.array(scenes[0].model.opt.gravity)

    def _gaps(self, envs: Array, links: Array, positions: Array, rotations: Array) -> Array:
        """From each of these links to the ground and to each object."""
        centres = positions[envs, links, None] + rotate(rotations[envs, links, None], self._centres[links])
        distances = np.empty((1 + self._grid_of.shape[1], *centres.shape[:2]))
        distances[0] = centres[..., 2]
        for slot, there in enumerate(self._has_support[envs].T):
            box = self._supports[envs[there], slot, None]
            outside = np.abs(unrotate(box[..., 3:7], centres[there] - box[..., :3])) - box[..., 7:]
            distances[0, there] = np.minimum(distances[0, there], np.linalg.norm(outside.clip(0), axis=-1))
        for item, grid_of in enumerate(self._grid_of[envs].T):
            solid = len(self._centres) + item
            local = unrotate(rotations[envs, solid, None], centres - positions[envs, solid, None])
            for grid in np.unique(grid_of):
                points = local[own := grid_of == grid]
                distances[1 + item, own] = np.linalg.norm(points - self._grids[grid].nearest(points), axis=-1)
        return np.asarray((distances - self._radii[links]).min(-1).T)

    def split(self, net: Array, positions: Array, rotations: Array, gained: Array) -> Array:
        """`State.forces`, from `net` (envs, solids, 3) and the velocity that each object has `gained` in this frame.

        A link's force goes to what is nearest. The rest of an object's force is the ground's. What Newton's law then
        leaves unexplained is friction, which the object's contacts share by their loads.
        """
        count = len(self._centres)
        forces = np.zeros((*net.shape[:2], 1 + gained.shape[1], 3))
        envs, links = np.nonzero(net[:, :count].any(-1))
        gaps = self._gaps(envs, links, positions, rotations)
        near = gaps.min(1) < self._reach[links]
        forces[envs, links, gaps.argmin(1)] = net[envs, links] * near[:, None]
        on_links, from_ground = forces[:, :count, 1:], forces[:, count:, 0]
        from_ground[:] = net[:, count:] + on_links.sum(1)
        link_loads, ground_load = (np.linalg.norm(part, axis=-1, keepdims=True) for part in (on_links, from_ground))
        friction = self._masses[..., None] * (gained * FPS - self._gravity) - net[:, count:]
        per_load = friction / (link_loads.sum(1) + ground_load + 1e-9)
        on_links -= link_loads * per_load[:, None]
        from_ground += ground_load * per_load
        return forces
