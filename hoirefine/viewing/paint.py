"""Coloured triangles. The window's space has the eye at its origin, x right, y down and z ahead."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import unit
from hoirefine.viewing.meshes import Solid

LIGHT = unit(np.array([-0.6, -0.7, -0.4], np.float32))


@dataclass(frozen=True, eq=False)
class Paint:
    """`corners` and their `colours` are (triangles, 3, 3)."""

    corners: Array
    colours: Array


def flat(corners: Array, colour: Array) -> Paint:
    return Paint(corners, np.broadcast_to(colour, corners.shape))


def joined(paints: Iterable[Paint], dtype: type = np.float32) -> Paint:
    corners, colours = zip(*((paint.corners, paint.colours) for paint in paints), strict=True)
    return Paint(np.concatenate(corners, dtype=dtype), np.concatenate(colours, dtype=dtype))


def lit(solid: Solid, colours: Array, eye: Array, axes: Array) -> Paint:
    """From over the eye's shoulder, on both sides, since scanned meshes are open. `colours` are (triangles or 1, 3)."""
    side = np.sign(np.einsum("tij,tj->t", solid.normals, eye - solid.corners[:, 0]))[:, None]
    key, head_on = ((solid.normals.reshape(-1, 3) @ ray).reshape(-1, 3) for ray in (LIGHT @ axes, axes[2]))
    shade = 0.68 + 0.3 * key * side + 0.15 * np.abs(head_on)
    return Paint(solid.corners, np.minimum(shade[..., None] * colours[:, None], 1))


def on_one_side(paint: Paint, sign: int) -> Paint:
    """The part in the left (-1) or right (1) half of the window."""
    inside = sign * paint.corners[..., 0] > 0
    count = inside.view(np.uint8) @ np.ones(3, np.uint8)
    cut = (count == 1) | (count == 2)
    # Each triangle that is cut is turned to start at the corner which is alone on its side.
    lone = count[cut] == 1
    order = ((inside[cut] == lone[:, None]).argmax(1)[:, None] + np.arange(3)) % 3
    both = np.concatenate([paint.corners[cut], paint.colours[cut]], axis=-1)
    a, b, c = np.take_along_axis(both, order[..., None], axis=1).swapaxes(0, 1)
    ab, ac = (a + (end - a) * a[:, :1] / (a[:, :1] - end[:, :1]) for end in (b, c))
    pieces = np.concatenate(
        [np.stack([a, ab, ac], 1)[lone], np.stack([ab, b, c], 1)[~lone], np.stack([ab, c, ac], 1)[~lone]]
    )
    whole = count == 3
    return joined(
        [
            Paint(paint.corners.compress(whole, 0), paint.colours.compress(whole, 0)),
            Paint(pieces[..., :3], pieces[..., 3:]),
        ]
    )
