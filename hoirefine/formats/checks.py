"""Catch a wrong convention when a clip is read, before it shows as a fall."""

from collections.abc import Sequence

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats.footing import is_still, upright
from hoirefine.formats.meshes import outline
from hoirefine.formats.posing import Stretch
from hoirefine.formats.take import Track
from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.capture import Human
from hoirefine.tracking.metrics import in_frame, in_world

SKELETON_RANGE = (1.0, 10.0)  # metres of bone in all; an adult has about 5
FASTEST = 8.0
LEAST_UPRIGHT = np.cos(np.radians(45))
# Heights of the lowest joint, which is some centimetres inside the skin, and of an object's lowest point.
ON_THE_FLOOR = (-0.1, 0.25)
LYING = (-0.03, 0.15)
SUNKEN = -0.15
AT_HAND, NEARBY = 0.35, 1.5
FRAMES = 30
SAME_FRAME = "Check that its poses and mesh have the person's frame and units."


def check_person(person: Human) -> None:
    """In metres, and upright or lying, on the floor."""
    joints = person.positions
    if not SKELETON_RANGE[0] < (total := np.linalg.norm(person.offsets, axis=-1).sum()) < SKELETON_RANGE[1]:
        raise ClipError(f"The person's bones add up to {total:.3g} units. Save it in metres.", "not in metres")
    if (speed := np.median(np.linalg.norm(np.diff(joints[:, 0], axis=0), axis=1)) * FPS) > FASTEST:
        raise ClipError(f"The person moves at {speed:.0f} m/s. Check its units and frame rate.", "not in metres")
    posture, lowest = upright(person), joints[..., 2].min(1)
    uprightness = posture[:, 2] / np.linalg.norm(posture, axis=1)
    lies = np.mean((lowest > LYING[0]) & (lowest < LYING[1])) > 0.9 and np.median(uprightness) > -0.2
    if (best := np.quantile(uprightness, 0.9)) < LEAST_UPRIGHT and not lies:
        angle = np.degrees(np.arccos(best))
        raise ClipError(
            f"The person leans by {angle:.0f} degrees or more throughout. Check its up axis.", "not upright"
        )
    low, usual = np.quantile(lowest, [0.1, 0.5])
    if usual < ON_THE_FLOOR[0] or low > ON_THE_FLOOR[1]:
        side = f"{-usual:.2f} m below" if usual < 0 else f"{low:.2f} m above"
        raise ClipError(f"The person is {side} the floor. Check its floor, units and body model.", "off the floor")


def check_stretch(stretch: Stretch) -> None:
    check_person(stretch.human)
    for track in stretch.tracks:
        _check_depth(track)
    _check_reach(stretch.human.positions, stretch.tracks)


def _spread(frames: Array) -> Array:
    return frames[:: max(1, len(frames) // FRAMES)]


def _check_depth(track: Track) -> None:
    frames = _spread(np.arange(len(track.positions)))
    lowest = in_world(outline(track.mesh), (track.positions[frames], track.rotations[frames]))[..., 2].min(1)
    if (depth := np.median(lowest)) < SUNKEN:
        raise ClipError(f"The {track.name} is {-depth:.2f} m below the floor. {SAME_FRAME}", "off the floor")


def _gap(joints: Array, track: Track, frames: Array, share: float) -> float:
    """How near the person is to the object in the nearest `share` of the frames."""
    points, frames = outline(track.mesh), _spread(frames)
    local = in_frame(joints[frames], (track.positions[frames], track.rotations[frames]))
    squares = (local**2).sum(-1) + ((points**2).sum(-1) - 2 * local @ points.T).min(-1)
    return float(np.sqrt(np.quantile(squares.min(1).clip(min=0), share)))


def _check_reach(joints: Array, tracks: Sequence[Track]) -> None:
    """Of the objects that move, one has to be at hand. Others may be moved through it, as a mop's head is."""
    moving = {track: frames for track in tracks if len(frames := np.flatnonzero(~is_still(track))) >= FPS // 2}
    gaps = sorted((_gap(joints, track, frames, 0.2), track.name) for track, frames in moving.items())
    if gaps:
        limits = [(*gaps[0], AT_HAND), (*gaps[-1], NEARBY)]
    else:
        limits = [(*min((_gap(joints, track, np.arange(len(joints)), 0), track.name) for track in tracks), NEARBY)]
    for gap, name, limit in limits:
        if gap > limit:
            raise ClipError(f"The {name} stays {gap:.2f} m or more from the person. {SAME_FRAME}", "out of reach")
