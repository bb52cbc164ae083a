"""Put each object on what bears it, the floor, a support or another object, and keep a tool's parts together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import UP, Array
from hoirefine.motion.capture import Capture, RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.physics.nearness import Nearness
from hoirefine.physics.scene import Scene
from hoirefine.repair.grounding import FLOOR, RESTING_HEIGHT, SUPPORT, ground_object, lowest, steadied
from hoirefine.repair.loads import Loads
from hoirefine.repair.tracks import Track, closeness, smooth

# An object is raised to look under it, because the way out of an overlap may be sideways. Metres.
RAISED, LOOKING = 0.03, 0.14
LEVEL = 0.7  # the cosine of the steepest slope that bears something
CLEAR = 0.1  # metres above its ground, from which an object may be moved freely


@dataclass(frozen=True, eq=False)
class Placed:
    """The object is `heights` over its ground, which is `levels` high. `bearers` are objects, SUPPORT or FLOOR."""

    track: Track
    heights: Array
    levels: Array
    bearers: Array
    loads: Loads

    @property
    def resting(self) -> Array:
        return np.asarray(self.heights < RESTING_HEIGHT)


def _ground(scene: Scene, tracks: Sequence[Track], index: int, vertices: Array) -> tuple[Array, Array]:
    """How high one object is over what lies under it, and what that is."""
    heights = lowest(tracks[index], vertices)
    if len(tracks) == 1 and scene.model.body_geomnum[0] == 1:
        return heights, np.full(len(heights), FLOOR)
    nearness, own = Nearness(scene, 0.0), scene.objects[index]
    model = nearness.model
    model.body_margin[own] = model.geom_margin[model.geom_bodyid == own] = LOOKING
    model.geom_conaffinity[0] = 0
    qpos = np.tile(model.qpos0, (len(heights), 1))
    qpos[:, 2] = -100  # the body is out of the way
    qpos[:, -7 * len(tracks) :] = np.hstack([part for track in tracks for part in track])
    qpos[:, 2 - 7 * (len(tracks) - index)] += RAISED
    gaps = nearness(qpos)
    rise = gaps.normals[..., 2] * ((gaps.bodies[..., 1] == own) * 1.0 - (gaps.bodies[..., 0] == own))
    drops = np.where(rise > LEVEL, gaps.distances / rise.clip(min=LEVEL) - RAISED, np.inf)
    partners = gaps.bodies.sum(-1)[np.arange(len(drops)), drops.argmin(1)] - own
    bearers = np.where(partners == 0, SUPPORT, partners - scene.objects[0])
    return np.minimum(drops.min(1), heights), np.where(drops.min(1) < heights, bearers, FLOOR)


def _joined(objects: Sequence[RigidObject]) -> list[tuple[int, int]]:
    names = [item.name for item in objects]
    return [(index, names.index(item.joint.to)) for index, item in enumerate(objects) if item.joint]


def place_objects(scene: Scene, capture: Capture, parts: Sequence[ConvexParts], held: Array) -> list[Placed]:
    """`held` (frames, objects) says which are in a hand. One that is not weighs on what bears it or holds it."""
    objects, count = capture.objects, range(len(parts))
    tracks = [steadied(item, hulls) for item, hulls in zip(objects, parts, strict=True)]
    heights, bearers = np.zeros((len(parts), capture.frames)), np.zeros((len(parts), capture.frames), int)
    upwards = sorted(count, key=lambda index: np.median(lowest(tracks[index], parts[index].vertices)))
    for i in upwards:
        over, bearers[i] = _ground(scene, tracks, i, parts[i].vertices)
        level = lowest(tracks[i], parts[i].vertices) - over
        tracks[i] = ground_object(objects[i], parts[i], tracks[i], level, bearers[i])
        heights[i] = lowest(tracks[i], parts[i].vertices) - level
    hanging = np.zeros((len(parts), *heights.shape), bool)
    for one, other in _joined(objects):
        own, others = np.mean(objects[one].joint.pivots, axis=0)  # type: ignore[union-attr]
        apart, room = tracks[other].place(others) - tracks[one].place(own), heights[[one, other]].clip(min=0) + 1e-3
        tracks[one].positions[:] += apart * (room[0] / room.sum(0))[:, None]
        tracks[other].positions[:] -= apart * (room[1] / room.sum(0))[:, None]
        # A part stands on the ground through the other.
        heights[[one, other]] = heights[[one, other]].min(0)
        hanging[one, other] = hanging[other, one] = heights[one] > RESTING_HEIGHT
    loads = [Loads(objects[i], parts[i], tracks[i], heights[i]) for i in count]
    alone = [each.in_world(each.needed[:, None])[:, 0] for each in loads]
    for i in count:
        for other in count:
            weighs = (hanging[other, i] | (bearers[other] == i) & (heights[other] < RESTING_HEIGHT)) & ~held[:, other]
            if weighs.any():
                loads[i].add(alone[other] * smooth(weighs * 1.0, 1)[:, None])
    levels = [lowest(tracks[i], parts[i].vertices) - heights[i] for i in count]
    return [Placed(*each) for each in zip(tracks, heights, levels, bearers, loads, strict=True)]


def moved_together(capture: Capture, placed: Sequence[Placed], wishes: Array, held: Array) -> Array:
    """Of the shifts (frames, objects, 3) that hands wish for, what the ground allows. Riders and parts go along."""
    shifts = wishes * np.stack([np.clip(each.heights / CLEAR, 0, 1) for each in placed], axis=1)[..., None]
    for pair in map(list, _joined(capture.objects)):
        wishing = np.maximum(smooth(held[:, pair].sum(1) * 1.0, 4), 1)
        shifts[:, pair] = (shifts[:, pair].sum(1) / wishing[:, None])[:, None]
    for index in np.argsort([np.median(each.track.positions @ UP) for each in placed]):
        for other in range(len(placed)):
            riding = closeness(placed[index].resting & (placed[index].bearers == other), 8)
            shifts[:, index] += riding[:, None] * (shifts[:, other] - shifts[:, index])
    return np.asarray(shifts)
