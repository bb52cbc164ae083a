"""A level slab under some points, in a place through which nothing passes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hoirefine.motion.arrays import UP, Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Support
from hoirefine.motion.rotations import from_rotvec, rotate, unrotate
from hoirefine.motion.surface import surface
from hoirefine.tracking.proximity import ground_distances, object_clearance
from hoirefine.tracking.stretches import without_blips

THICKNESS = 0.05
MARGINS = (0.06, 0.03, 0.01)
# What lies on a slab may be captured this deep in it, for any time, and anything may cross it for a moment.
DENT, MOMENT = 0.025, 3
_HEADINGS = from_rotvec(np.linspace(0, np.pi / 2, 18, endpoint=False)[:, None] * UP)


def _slab(name: str, points: Array, top: float, margin: float) -> Support:
    """The smallest rectangle around the points, and a margin."""
    local = unrotate(_HEADINGS[:, None], points)[..., :2]
    low, high = local.min(1) - margin, local.max(1) + margin
    best = (high - low).prod(1).argmin()
    centre = rotate(_HEADINGS[best], np.r_[(low + high)[best] / 2, top - THICKNESS / 2])
    return Support(name, centre, np.r_[(high - low)[best], THICKNESS] / 2, _HEADINGS[best])


def _crossed(capture: Capture, slab: Support, ignored: Sequence[int]) -> bool:
    core = [replace(slab, centre=slab.centre - DENT / 2 * UP, half_size=slab.half_size - DENT / 2 * UP)]
    links = ground_distances(human(), (capture.human.positions, capture.human.rotations), core, floor=False)
    gaps = [np.delete(links, ignored, axis=1).min(1)]
    for item in capture.objects:
        gaps.append(object_clearance(surface(item.mesh), (item.positions, item.rotations), core, floor=False))
    return bool(without_blips(np.min(gaps, axis=0) < 0, MOMENT).any())


def free_slab(capture: Capture, name: str, points: Array, top: float, borne: Sequence[int] = ()) -> Support | None:
    """With the widest margin that no object crosses, and no link but those that are `borne`.

    Hands are captured least well, so they can narrow a slab but not rule it out.
    """
    hands = [link for hand in human().hands for link in human().subtree(hand)]
    for margin, ignored in (*((margin, list(borne)) for margin in MARGINS), (MARGINS[-1], [*borne, *hands])):
        if not _crossed(capture, slab := _slab(name, points, top, margin), ignored):
            return slab
    return None
