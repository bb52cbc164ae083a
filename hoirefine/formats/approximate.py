"""Without a body model: the canonical body's size and rest pelvis that best explain a subject's takes.

Planted feet tell the size, since they slide if the legs are too long or too short for the translation. Resting objects
tell the floor that the soles belong on, and objects that move have to touch the body without entering it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from hoirefine.errors import ClipError
from hoirefine.formats.floor import find_floor, floor_rests, sole_height
from hoirefine.formats.footing import is_still, stances, survey
from hoirefine.formats.posing import ApproximateBody, Stretch, pose
from hoirefine.formats.smpl import HUMAN_FROM_SMPL
from hoirefine.formats.take import Motion, Take, Track
from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.rotations import multiply, rotate
from hoirefine.motion.surface import surface
from hoirefine.tracking.proximity import object_distances

MOST_TAKES = 8
CONTACT_FRAMES = 40
# Pelvis x, y, z and scale: where adults lie in each model, and how far they differ.
TYPICAL = {"smplh": np.array([0, -0.23, 0.03, 1]), "smplx": np.array([0, -0.36, 0.01, 1])}
DOUBT = np.array([0.005, 0.04, 0.01, 0.06])
# The misfit, in metres, that each kind of evidence may have in a take.
SLIDE, FLOOR, GAP = 0.003, 0.02, 0.015
ROUGHLY_SAME_FLOOR = (-0.25, 0.2)

# Residuals for a change from the typical pelvis and scale.
Term = Callable[[Array], Array]


def fit_body(takes: Sequence[Take], read: Callable[[Take], Motion]) -> ApproximateBody:
    """The takes are one subject's. Unreadable ones are passed over: reading them for their clips reports them."""
    typical = TYPICAL[takes[0].body.model]
    start, terms = ApproximateBody(tuple(typical[:3]), typical[3]), []
    for take in takes[:: -(-len(takes) // MOST_TAKES)]:
        try:
            terms += list(_terms(take, read(take), start))
        except ClipError:
            continue

    def residuals(steps: Array) -> Array:
        return np.concatenate([steps, *(term(steps * DOUBT) for term in terms)])

    steps = least_squares(residuals, np.zeros(4), diff_step=0.05, bounds=(-5, 5), xtol=1e-2, max_nfev=15).x
    *pelvis, scale = (typical + steps * DOUBT).round(4).tolist()
    return ApproximateBody(tuple(pelvis), scale)


def _joint_shifts(stretch: Stretch, about_origin: bool) -> Array:
    """How each joint moves with the four unknowns: (frames, 52, 3, 4)."""
    joints, pelvis = stretch.human.positions, np.eye(3)
    if about_origin:
        pelvis = rotate(multiply(stretch.human.rotations[:, :1], HUMAN_FROM_SMPL), pelvis).mT[:, None]
    return np.concatenate([np.broadcast_to(pelvis, (*joints.shape, 3)), (joints - joints[:, :1])[..., None]], axis=-1)


def _robust(misfits: Array, allowed: float) -> Array:
    """A take counts once however many frames it has, and an outlier counts little."""
    return np.asarray(np.sign(misfits) * np.sqrt(4 * np.log1p((misfits / allowed / 2) ** 2) / len(misfits)))


def _terms(take: Take, motion: Motion, start: ApproximateBody) -> Iterator[Term]:
    stretch = max(pose(motion, take.body, start), key=lambda stretch: len(stretch.human.positions))
    shifts, footing = _joint_shifts(stretch, motion.about_origin), survey([stretch], take.world.up)
    up = np.array(find_floor(take.world, [footing]).up)

    planted = [(frames, human().links.index(foot)) for foot, frames in stances(stretch.human)]
    slides = np.vstack([_from_mean(stretch.human.positions[ankle]) for ankle in planted])
    slide_shifts = np.vstack([_from_mean(shifts[ankle]) for ankle in planted])
    yield lambda change: _robust((slides + slide_shifts @ change).ravel(), SLIDE)

    floors = floor_rests(footing, up, ROUGHLY_SAME_FLOOR) if take.world.floor is None else [take.world.floor]
    if floors:
        floating = sole_height(footing, up) - np.median(floors)
        rise = up @ np.vstack([shifts[ankle] for ankle in planted]).mean(0)
        yield lambda change: _robust(np.array([floating + rise @ change]), FLOOR)

    for track in stretch.tracks:
        if len(moving := np.flatnonzero(~is_still(track))):
            yield _touching(stretch, shifts, track, moving[:: -(-len(moving) // CONTACT_FRAMES)])


def _from_mean(rows: Array) -> Array:
    return np.asarray(rows - rows.mean(0))


def _touching(stretch: Stretch, shifts: Array, track: Track, frames: Array) -> Term:
    body, skin, shifts = human(), surface(track.mesh), shifts[frames]
    person = replace(
        stretch.human, positions=stretch.human.positions[frames], rotations=stretch.human.rotations[frames]
    )
    hands, placed = [body.subtree(hand) for hand in body.hands], (track.positions[frames], track.rotations[frames])

    def term(change: Array) -> Array:
        distances = object_distances(body, (person.positions + shifts @ change, person.rotations), skin, placed)
        gaps = [distances.min(1), *(distances[:, hand].min(1) for hand in hands)]
        return _robust(np.concatenate(gaps), GAP)

    return term
