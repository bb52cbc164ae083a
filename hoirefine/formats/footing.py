"""What a take shows of the floor: where feet stand and objects rest. It needs no up axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from hoirefine.formats.meshes import outline
from hoirefine.formats.posing import Stretch
from hoirefine.formats.take import Track
from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import rotate
from hoirefine.motion.shapes import spheres
from hoirefine.tracking.metrics import in_world
from hoirefine.tracking.stretches import stretches

STANCE_SPEED = 0.25
SHORTEST_STANCE = 4
RESTING_SPEED = 0.05
SHORTEST_REST = 6
# A longer stance or rest counts as several, but not as one for each frame.
LONGEST_SAMPLE = FPS
TRUNK = ("Pelvis", "Torso", "Spine", "Chest", "Neck", "L_Hip", "R_Hip")


@dataclass(frozen=True, eq=False)
class Footing:
    """`upright` is the sum of the person's up directions. `soles` has a point under each stance, (stances, 3).

    Each of `rests` has the outermost points of an object that lies still.
    """

    upright: Array
    soles: Array
    rests: tuple[Array, ...]


def _samples(flags: Array, shortest: int) -> Iterator[Array]:
    for run in stretches(flags):
        if len(run) >= shortest:
            yield from np.array_split(np.array(run), -(-len(run) // LONGEST_SAMPLE))


def _speeds(points: Array, window: int) -> Array:
    velocity = uniform_filter1d(np.gradient(points.astype(float), axis=0), window, axis=0, mode="nearest")
    return np.asarray(np.linalg.norm(velocity, axis=-1) * FPS)


def stances(person: Human) -> list[tuple[str, Array]]:
    """Each foot, with frames in which it stands."""
    body = human()
    speeds = _speeds(person.positions[:, body.indices(*body.feet)], 3).T
    slow = zip(body.feet, speeds < STANCE_SPEED, strict=True)
    return [(foot, frames) for foot, flags in slow for frames in _samples(flags, SHORTEST_STANCE)]


def is_still(track: Track) -> Array:
    points = in_world(outline(track.mesh)[::20], (track.positions, track.rotations))
    return np.asarray(_speeds(points, 9).mean(1) < RESTING_SPEED)


def sole(person: Human, foot: str, frames: Array, up: Array) -> Array:
    """The lowest point of a foot's solid in each of the frames."""
    solid = spheres(human())
    own = np.isin(solid.links, human().subtree(foot))
    links = np.ix_(frames, solid.links[own])
    points = person.positions[links] + rotate(person.rotations[links], solid.centres[own]) - solid.radii[own, None] * up
    return np.asarray(points[np.arange(len(frames)), (points @ up).argmin(1)])


def upright(person: Human) -> Array:
    """From between the feet to the trunk, in each frame. Whoever keeps their balance has this point up on average."""
    body = human()
    feet = [link for foot in body.feet for link in body.subtree(foot)]
    return np.asarray(person.positions[:, body.indices(*TRUNK)].mean(1) - person.positions[:, feet].mean(1), float)


def survey(take: Sequence[Stretch], up: tuple[float, ...] | None) -> Footing:
    """`up` need only be roughly right."""
    posture = sum(upright(stretch.human).sum(0) for stretch in take)
    rough = np.array(up or posture / np.linalg.norm(posture))
    soles, rests = [], []
    for stretch in take:
        soles += [sole(stretch.human, *stance, rough).mean(0) for stance in stances(stretch.human)]
        for track in stretch.tracks:
            rests += [
                in_world(outline(track.mesh), (track.positions[frames], track.rotations[frames])).mean(0).astype("f4")
                for frames in _samples(is_still(track), SHORTEST_REST)
            ]
    return Footing(np.asarray(posture), np.reshape(soles, (-1, 3)), tuple(rests))
