"""Mend the short glitches of a tracker: a pose that leaps away and comes back, or that snaps by a few centimetres."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.interpolate import Akima1DInterpolator
from scipy.ndimage import convolve1d, gaussian_filter1d, median_filter

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Human, RigidObject
from hoirefine.motion.rotations import from_rotvec, multiply, unit
from hoirefine.motion.surface import surface
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.dynamics import centre_track, posed, turn_track
from hoirefine.tracking.metrics import Pose, in_world
from hoirefine.tracking.notes import frames_text
from hoirefine.tracking.stretches import bridged, without_blips

# A kick or a bounce changes the speed for good, so a median over this many steps follows it. A leap does not last.
CONTEXT = 5
EASING = 3  # frames


def _leaps(track: Array) -> Array:
    """The part of the step into each frame that the steps around it do not share."""
    steps = np.diff(track, axis=0)
    leaps = steps - median_filter(steps, CONTEXT, mode="mirror", axes=0)
    # An end has steps on one side only, so it may also continue their trend.
    trends = steps[[0, -1]] - 2 * steps[[1, -2]] + steps[[2, -3]]
    leaps[[0, -1]] = np.where(np.abs(trends) < np.abs(leaps[[0, -1]]), trends, leaps[[0, -1]])
    return np.concatenate([0 * steps[:1], leaps])


def _astray(points: Array, size: Callable[[Array], Array], least: float, longest: int) -> Array:
    """The frames in which points (frames, points, 3) have leapt from a track that they are back on within `longest`.

    A bounce or a shake also departs from the steps around it, but by less than `least` in any one step.
    """
    leaps = _leaps(points)
    leapt = (leaps * (size(leaps) > least)[:, None, None]).cumsum(0)
    return _short(size(leapt - median_filter(leapt, 2 * longest + 1, mode="mirror", axes=0)) > least, longest)


def _typical(vectors: Array) -> Array:
    return np.asarray(np.sqrt((vectors**2).sum(-1).mean(-1)))


def _largest(vectors: Array) -> Array:
    return np.asarray(np.linalg.norm(vectors, axis=-1).max(-1))


def _short(flags: Array, longest: int) -> Array:
    """Without the runs that are too long to guess."""
    flags = bridged(flags, 1) & (np.count_nonzero(~flags) > longest)
    return np.asarray(flags & ~without_blips(flags, longest + 1))


def _across(pose: Pose, bad: Array) -> Pose:
    """Fill the bad frames from those on either side."""
    known, (positions, rotations) = np.flatnonzero(~bad), (part.copy() for part in pose)
    sound, wanted = rotations[known], np.flatnonzero(bad).clip(known[0], known[-1])
    sound[1:] *= np.cumprod(np.where((sound[1:] * sound[:-1]).sum(-1, keepdims=True) < 0, -1, 1), axis=0)
    positions[bad] = Akima1DInterpolator(known, positions[known], method="makima")(wanted)
    rotations[bad] = unit(Akima1DInterpolator(known, sound, method="makima")(wanted))
    return positions, rotations


def _returned(item: RigidObject, config: ContactConfig) -> tuple[RigidObject, Array]:
    skin = surface(item.mesh)
    spreads, axes = np.linalg.eigh(skin.spread)
    arms = (axes * np.sqrt(3 * spreads.clip(min=0))).T
    # These six points have the surface's mean and spread, so they move as much as it does.
    points = in_world(skin.centre + np.r_[arms, -arms], (item.positions, item.rotations))
    if not (bad := _astray(points, _typical, config.object_glitch, config.glitch_frames)).any():
        return item, bad
    return posed(item, *_across((centre_track(item), item.rotations), bad)), bad


def _eased(item: RigidObject, config: ContactConfig) -> tuple[RigidObject, Array]:
    """Spread each snap over the frames around it. A larger jump stays, for the filter to find."""
    skin, centres = surface(item.mesh), centre_track(item)
    leaps = _leaps(np.hstack([centres, turn_track(item)]))
    metres = leaps * np.repeat([1, skin.radius], 3)
    sizes, together = (
        np.linalg.norm(each, axis=1) for each in (metres, convolve1d(metres, np.ones(2 * EASING + 1), 0))
    )
    if not (snaps := (sizes > config.object_glitch) & (np.maximum(sizes, together) < config.largest_snap)).any():
        return item, snaps
    leapt = (leaps * snaps[:, None]).cumsum(0)
    shift, turn = np.hsplit(gaussian_filter1d(leapt, EASING, axis=0, mode="nearest") - leapt, 2)
    return posed(item, centres + shift, multiply(from_rotvec(turn), item.rotations)), snaps


def _person(person: Human, config: ContactConfig) -> tuple[Human, Array]:
    joints = person.positions[:, human().indices(*human().key_links)]
    if not (bad := _astray(joints, _largest, config.body_glitch, config.glitch_frames)).any():
        return person, bad
    positions, rotations = _across((person.positions, person.rotations), bad)
    return replace(person, positions=positions, rotations=rotations), bad


def without_glitches(capture: Capture, config: ContactConfig) -> Capture:
    """The same capture if it has none, or else a mended one with notes."""
    if capture.frames <= max(2 * config.glitch_frames, CONTEXT):
        return capture
    person, bad = _person(capture.human, config)
    found, objects = [("Bridged glitches of the person", bad)], []
    for item in capture.objects:
        returned, bad = _returned(item, config)
        eased, snaps = _eased(returned, config)
        found += [(f"Bridged glitches of the {item.name}", bad), (f"Eased snaps of the {item.name}", snaps)]
        objects.append(eased)
    notes = [f"{what} in {frames_text(flags)}" for what, flags in found if flags.any()]
    return replace(capture, human=person, objects=tuple(objects), notes=(*capture.notes, *notes)) if notes else capture
