"""Which solids of a scene are close to each other, by MuJoCo's own collision tests."""

import copy
from dataclasses import dataclass

import mujoco
import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.physics.scene import Scene


@dataclass(frozen=True, eq=False)
class Gaps:
    """Each is (frames, pairs, ...), padded with pairs of the world and itself, infinitely far apart.

    The second body has the lower index, and the normal points towards it: from an object to a link.
    """

    bodies: Array
    points: Array
    normals: Array
    distances: Array


def padded(values: Array, present: Array, fill: float = 0) -> Array:
    """Spread rows over the true entries of `present` (frames, slots)."""
    table = np.full((*present.shape, *values.shape[1:]), fill, values.dtype)
    table[present] = values
    return table


def slots(counts: list[int]) -> Array:
    return np.asarray(np.arange(max(*counts, 1)) < np.array(counts)[:, None])


class Nearness:
    def __init__(self, scene: Scene, reach: Array | float) -> None:
        """`reach` is how far each link looks."""
        self.model = model = copy.copy(scene.model)
        model.geom_margin[:] = 0
        model.body_margin[scene.links], model.pair_margin[:] = reach, np.min(reach)
        on_links = np.isin(model.geom_bodyid, scene.links)
        model.geom_margin[on_links] = model.body_margin[model.geom_bodyid[on_links]]
        self.data = mujoco.MjData(model)

    def __call__(self, qpos: Array) -> Gaps:
        rows = []
        for row in qpos:
            self.data.qpos[:] = row
            mujoco.mj_kinematics(self.model, self.data)
            mujoco.mj_collision(self.model, self.data)
            contact = self.data.contact
            rows.append([field.copy() for field in (contact.geom, contact.pos, contact.frame[:, :3], contact.dist)])
        present = slots([len(row[0]) for row in rows])
        geoms, points, normals, distances = map(np.concatenate, zip(*rows, strict=True))
        bodies = self.model.geom_bodyid[geoms]
        normals[bodies[:, 0] < bodies[:, 1]] *= -1
        ordered = np.sort(bodies)[:, ::-1]
        ordered, points, normals = (padded(values, present) for values in (ordered, points, normals))
        return Gaps(ordered, points, normals, padded(distances, present, np.inf))
