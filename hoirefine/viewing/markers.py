"""Contacts, forces and faults, drawn flat over the scene so that nothing hides them. All is in pixels."""

from collections.abc import Callable, Iterator

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rollout import Contacts
from hoirefine.motion.rotations import unit
from hoirefine.tracking.required import HANDS
from hoirefine.viewing import palette
from hoirefine.viewing.layout import Layout
from hoirefine.viewing.meshes import SQUARE, halves
from hoirefine.viewing.paint import Paint, flat
from hoirefine.viewing.palette import Mark, rgb
from hoirefine.viewing.reels import TOLERANCE, Reel

# An arrow's length in metres is this times the root of its force, so that a grip and a step both show.
ARROW_PER_ROOT_NEWTON = 0.018
LEAST_FORCE = 1.0
# A body that is higher than this over the floor, in metres, does not float: it jumps, or is on a support.
HIGHEST_GAUGED = 0.15
FIRST_LAYER = 4
# A fault has a shape as well as a colour: the sides of a ring, and its radius.
RINGS = {Mark.MISSED: (24, 24), Mark.PENETRATING: (4, 20)}

Project = Callable[[Array], Array]


def markers(reel: Reel, state: int, body: Array, project: Project, layout: Layout) -> Iterator[Paint]:
    """`body` has the points of its skin, and `project` takes world points to pixels."""

    def outlined(shape: Callable[[float], Array], colour: str, layer: int) -> Iterator[Paint]:
        yield flat(layout.lifted(shape(0), FIRST_LAYER + 2 * layer), rgb(colour))
        yield flat(layout.lifted(shape(1.2 * layout.scale), FIRST_LAYER + 2 * layer + 1), rgb(palette.PANEL))

    def rings(points: Array, sides: int, inner: float, outer: float) -> Callable[[float], Array]:
        pixels = project(points)
        return lambda rim: _rings(pixels, sides, max(inner * layout.scale - rim, 0), outer * layout.scale + rim)

    parts = _parts(reel)
    for mark, (sides, radius) in RINGS.items():
        if len(marked := np.flatnonzero(reel.marks[state] == mark)):
            centres = _means(reel.positions[state, marked], parts[marked], np.ones(len(marked)))
            yield from outlined(rings(centres, sides, radius - 3.2, radius), palette.MARK_COLOURS[mark], 0)
    if TOLERANCE < (lowest := body[:, 2].min()) < HIGHEST_GAUGED:
        sole = body[body[:, 2] < lowest + TOLERANCE]
        x, y, _ = sole[project(sole)[:, 0].argmin()]  # at its edge, where the gap can be seen
        gap = project(np.array([[x, y, lowest], [x, y, 0]]))
        yield from outlined(lambda rim: _gauge(gap, layout.scale, rim), palette.MARK_COLOURS[Mark.MISSED], 0)
    if reel.contacts:
        points, starts, forces = _forces(reel.contacts, state, parts)
        ends = starts + unit(forces) * ARROW_PER_ROOT_NEWTON * np.sqrt(np.linalg.norm(forces, axis=1, keepdims=True))
        yield from outlined(rings(points, 8, 0, 2.6), palette.INK, 1)
        yield from outlined(lambda rim: _arrows(project(starts), project(ends), layout.scale, rim), palette.FORCE, 2)


def _parts(reel: Reel) -> Array:
    """A number for each solid, and last for the world. The links of a hand share one."""
    parts = np.arange(reel.positions.shape[1] + 1)
    for hand in reel.groups[HANDS]:
        parts[: len(hand)][hand] = hand.argmax()
    return parts


def _forces(contacts: Contacts, state: int, parts: Array) -> tuple[Array, Array, Array]:
    """Every contact point, and for each pair of parts the centre and the sum of the forces between them."""
    rows = slice(*np.searchsorted(contacts.state, [state, state + 1]))
    points, forces = contacts.point[rows], contacts.force[rows]
    pairs = parts[contacts.solids[rows]] @ [len(parts), 1]
    totals = (pairs == np.unique(pairs)[:, None]) @ forces
    centres = _means(points, pairs, np.linalg.norm(forces, axis=1) + 1e-9)
    strong = np.linalg.norm(totals, axis=1) > LEAST_FORCE
    return points, centres[strong], totals[strong]


def _means(points: Array, keys: Array, weights: Array) -> Array:
    shares = (keys == np.unique(keys)[:, None]) * weights
    return np.asarray(shares @ points / shares.sum(1, keepdims=True))


def _rings(centres: Array, sides: int, inner: float, outer: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    ring = halves(np.stack([inner * circle[:-1], outer * circle[:-1], outer * circle[1:], inner * circle[1:]], axis=1))
    return np.asarray(centres[:, None, None] + ring).reshape(-1, 3, 2)


def _gauge(ends: Array, scale: float, rim: float) -> Array:
    """A bar at the upper and the lower of two points, and a line between them."""
    sizes = np.array([[13, 1.2], [13, 1.2], [1.2, 0]]) * scale + rim + [[0, 0], [0, 0], np.abs(ends[1] - ends[0]) / 2]
    return halves(np.array([*ends, ends.mean(0)])[:, None] + (2 * SQUARE - 1) * sizes[:, None])


def _arrows(starts: Array, ends: Array, scale: float, rim: float) -> Array:
    along = unit(ends - starts)
    aside, neck = along[:, ::-1] * [1, -1], ends - (10 * scale + rim) * along
    shaft, barb = (1.4 * scale + rim) * aside, (5 * scale + 1.8 * rim) * aside
    stem = halves(np.stack([starts - shaft, starts + shaft, neck + shaft, neck - shaft], axis=1))
    return np.concatenate([stem, np.stack([neck - barb, neck + barb, ends + 2.2 * rim * along], axis=1)])
