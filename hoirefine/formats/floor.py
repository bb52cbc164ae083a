"""Find the up axis and the floor of a session, from the footing of its takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np
from scipy.spatial.transform import Rotation

from hoirefine.errors import ClipError
from hoirefine.formats.footing import Footing
from hoirefine.formats.take import Z_UP, World
from hoirefine.motion.arrays import Array

# Posture tells up to within a few degrees, so an axis this near to it is taken to be meant.
NEAR_AN_AXIS = np.radians(6)
# Tilt counts along a direction in which stances have this standard deviation, and if it is this many times its error.
LEAST_SPREAD = 0.25
LEAST_CERTAINTY = 3.0
SOLE_NOISE = 0.01
# Where an object may rest, in metres above the soles, to be on their floor. People float; tables are higher.
SAME_FLOOR = (-0.15, 0.06)


@dataclass(frozen=True)
class Floor:
    """The plane of the points x with `up` . x = `height`, in the source's world."""

    up: tuple[float, ...]
    height: float
    notes: tuple[str, ...] = ()

    def transform(self) -> tuple[Array, Array]:
        """The least rotation that makes z up, and the shift that then puts the floor at 0."""
        turn = Rotation.align_vectors([Z_UP], [self.up])[0]
        return turn.as_quat(scalar_first=True), np.array([0.0, 0.0, -self.height])


def find_floor(world: World, footings: Sequence[Footing]) -> Floor:
    standing = [footing for footing in footings if len(footing.soles)]
    if not standing and world.up and world.rough_floor is not None:
        return Floor(world.up, world.rough_floor, ("Kept the source's floor, as no foot stands still",))
    if not standing:
        message = (
            "No foot ever stands still, so the floor cannot be found. Check the frame rate, and that it is in metres."
        )
        raise ClipError(message, "no floor")
    up, notes = _rough_up(world, standing), [] if world.up else ["Took the up axis from the person's posture"]
    if not world.level:
        tilted = _tilted(up, [footing.soles for footing in standing])
        tilt = (
            "Assumed no tilt of the floor, as the feet show none"
            if tilted is None
            else "Levelled the floor by the feet"
        )
        up, notes = up if tilted is None else tilted, [*notes, tilt]
    rests = [height for footing in standing for height in floor_rests(footing, up)]
    heights = rests or [sole_height(footing, up) for footing in standing]
    notes.append(f"Took the floor's height from {'resting objects' if rests else 'the feet'}")
    return Floor(tuple(up.tolist()), median_low(heights), tuple(notes))


def sole_height(footing: Footing, up: Array) -> float:
    """The lower stances, since a foot may also be still on a seat or in the air."""
    heights = footing.soles @ up
    return float(np.median(heights[heights <= np.quantile(heights, 0.1) + 0.08]))


def floor_rests(footing: Footing, up: Array, within: tuple[float, float] = SAME_FLOOR) -> list[float]:
    """The height of each object that rests on the floor on which the person stands."""
    soles, heights = sole_height(footing, up), (float((points @ up).min()) for points in footing.rests)
    return [height for height in heights if within[0] < height - soles < within[1]]


def _rough_up(world: World, footings: Sequence[Footing]) -> Array:
    if world.up:
        return np.array(world.up)
    up = np.sum([footing.upright for footing in footings], axis=0)
    up /= np.linalg.norm(up)
    return np.asarray(np.round(up) + 0.0 if np.abs(up).max() > np.cos(NEAR_AN_AXIS) else up)


def _tilted(up: Array, soles: Sequence[Array]) -> Array | None:
    """The normal of a robust plane through the stances. Each take has its own height, since each person floats."""
    points, takes = np.vstack(soles), np.repeat(np.arange(len(soles)), [len(own) for own in soles])
    weights = np.ones(len(points))
    for _ in range(12):
        means = np.stack([np.bincount(takes, weights * axis) for axis in points.T], 1)
        centred = points - (means / np.bincount(takes, weights)[:, None])[takes]
        heights = centred @ up
        ground = centred - heights[:, None] * up
        scatter, directions = np.linalg.eigh(ground.T @ (ground * weights[:, None]))
        covered = scatter > LEAST_SPREAD**2 * weights.sum()
        scatter, directions = scatter[covered], directions[:, covered]
        slopes = (weights * heights) @ ground @ directions / scatter
        misfit = heights - ground @ directions @ slopes
        noise = max(1.5 * float(np.median(np.abs(misfit))), SOLE_NOISE)
        weights = 1 / (1 + (misfit / (2 * noise)) ** 2)
    if np.sum(slopes**2 * scatter) < (LEAST_CERTAINTY * noise) ** 2:
        return None
    normal = up - directions @ slopes
    return np.asarray(normal / np.linalg.norm(normal))
