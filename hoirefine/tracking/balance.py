"""When the feet alone cannot bear a captured person."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import rotate, unit
from hoirefine.tracking.dynamics import COMPASS
from hoirefine.tracking.noise import derivative
from hoirefine.tracking.stretches import without_blips

# The body's mass, gathered at a few joints.
SHARES = {"Pelvis": 0.26, "Chest": 0.28, "Head": 0.09} | {
    f"{side}_{joint}": share
    for side in "LR"
    for joint, share in {"Hip": 0.05, "Knee": 0.08, "Ankle": 0.025, "Elbow": 0.03}.items()
}
SOLE = np.array([(x, y, 0) for x in (-0.05, 0.19) for y in (-0.05, 0.05)])
BEYOND_FEET, SLOW, SHORTEST = 0.03, 0.25, 10  # metres, m/s, frames
THIGH_SLOPE = 0.7


def centre_of_mass(person: Human) -> Array:
    return np.asarray(np.array(list(SHARES.values())) @ person.positions[:, human().indices(*SHARES)])


def thigh_directions(person: Human) -> Array:
    """From each hip to its knee, (frames, 2, 3)."""
    knees, hips = (person.positions[:, human().indices(f"L_{joint}", f"R_{joint}")] for joint in ("Knee", "Hip"))
    return np.asarray(unit(knees - hips))


def level_thighs(person: Human) -> Array:
    return np.asarray((np.abs(thigh_directions(person)[..., 2]) < THIGH_SLOPE).all(1))


def lean(person: Human) -> Array:
    """The heading (frames, 2) in which the centre of mass lingers beyond the feet. It is 0 where it does not."""
    feet, centre = human().indices(*human().feet), centre_of_mass(person)
    soles = person.positions[:, feet, None] + rotate(person.rotations[:, feet, None], SOLE)
    beyond = ((centre[:, None] - soles.reshape(len(centre), -1, 3))[..., :2] @ COMPASS.T).min(1)
    slow = np.linalg.norm(derivative(centre, 9, 1), axis=1) < SLOW
    return np.asarray(
        COMPASS[beyond.argmax(1)] * without_blips(slow & (beyond.max(1) > BEYOND_FEET), SHORTEST)[:, None]
    )
