"""What the report's page needs to draw a clip: its timeline, error curves, and a few poses."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture, Mesh
from hoirefine.viewing.bodies import body_solid, shapes
from hoirefine.viewing.camera import best_side
from hoirefine.viewing.meshes import Solid, box, simplified, solid
from hoirefine.viewing.palette import Mark
from hoirefine.viewing.reels import Reel
from hoirefine.viewing.showing import telling_frame

CURVE_POINTS = 100
LIMB_SIDES = 12
# Numbers are packed as 16-bit integers: lengths in these steps to the metre, and unit vectors in these to 1.
PER_METRE, PER_UNIT = 2000, 32000


def digest(capture: Capture, reels: Sequence[Reel], failures: list[tuple[int, int]], poses: int) -> dict[str, Any]:
    """The first of the `poses` is the telling frame, and the others are spread over the clip."""
    spread = np.linspace(0, capture.frames - 1, poses - 1).round().astype(int).tolist()
    frames = list(dict.fromkeys([telling_frame(reels, next(iter(failures), None)), *spread]))
    origins = reels[0].positions[frames, 0].astype(float).round(2) * [1, 1, 0]
    return {
        "frames": frames,
        "origins": origins.tolist(),
        "azimuth": round(best_side(reels[0]), 2),
        "failures": failures,
        "supports": [
            {"solid": packed(box(item.half_size)), "pose": [*item.centre.tolist(), *item.rotation.tolist()]}
            for item in capture.supports
        ],
        "reels": [_reel(reel, frames, origins) for reel in reels],
    }


def body_key(reel: Reel) -> str:
    return f"{reel.body} of {len(reel.links)} links"


def packed_body(reel: Reel) -> str:
    """Without the subject's own bones, so that all clips share it."""
    return packed(body_solid(shapes(replace(reel, offsets=None)), LIMB_SIDES))


@lru_cache(maxsize=4)
def packed_mesh(mesh: Mesh, triangles: int) -> str:
    return packed(solid(simplified(mesh, triangles)))


def packed(shape: Solid) -> str:
    """For each corner: its position, its normal, and its owner."""
    return _text(shape.corners * PER_METRE, shape.normals * PER_UNIT, shape.owner.repeat(3).reshape(-1, 3, 1))


def _reel(reel: Reel, frames: list[int], origins: Array) -> dict[str, Any]:
    """A pose has each solid's position, rotation and mark. A lane has the first state and the mark of each run."""
    states, links = [reel.state(frame) for frame in frames], len(reel.links)
    marks = np.zeros((len(frames), reel.positions.shape[1], 1))
    marks[:, :links, 0] = reel.marks[states]
    changes = np.diff(reel.lanes, axis=0, prepend=len(Mark)).T != 0
    step = -(-len(reel.frames) // CURVE_POINTS)
    peaks = {name: np.maximum.reduceat(errors, range(0, len(errors), step)) for name, errors in reel.errors.items()}
    return {
        "body": body_key(reel),
        "links": links,
        "span": [reel.frames.start, reel.frames.stop],
        "gaps": [[gap.start, gap.stop] for gap in reel.gaps],
        "poses": _text(
            (reel.positions[states] - origins[:, None]) * PER_METRE, reel.rotations[states] * PER_UNIT, marks
        ),
        "lanes": [
            [np.flatnonzero(new).tolist(), lane[new].tolist()] for lane, new in zip(reel.lanes.T, changes, strict=True)
        ],
        "step": step,
        "millimetres": {name: (1000 * errors).round().astype(int).tolist() for name, errors in peaks.items()},
    }


def _text(*columns: Array) -> str:
    return b64encode(np.concatenate(columns, axis=-1).round().clip(-32767, 32767).astype("<i2").tobytes()).decode()
