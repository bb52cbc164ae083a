"""In which frames an object's motion needs someone to hold or push it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter1d

from hoirefine.motion.arrays import FPS, GRAVITY, Array
from hoirefine.motion.capture import RigidObject, Support
from hoirefine.motion.rotations import rotate, turn_between, unrotate
from hoirefine.motion.surface import surface
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.metrics import in_world
from hoirefine.tracking.noise import derivative, derivative_noise, noise_level, window_for
from hoirefine.tracking.proximity import clearance
from hoirefine.tracking.stretches import in_blocks, without_blips

SIGMAS = 3
# A track that jitters also wanders, unseen by any short window: by up to this many jitters, and as many a second.
WANDER = 12
# The true centre of mass may be this share of the object's radius from the shell's, which then whirls around it.
CENTRE_DOUBT = 0.2
FOOTPRINT_HEIGHT = 0.03
COMPASS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(12) * np.pi / 6])
# Energy is compared with its peak from 0.3 to 0.1 s ago, so that the dip in a smoothed bounce is not a push.
ENERGY_LAG, ENERGY_MEMORY = 3, 7
# A tumbling object keeps its speed while it hops, and loses energy only as it lands.
LONGEST_HOP = 8
# Rocking takes an object past its balance too, but only for a moment.
SHORTEST_LEAN = FPS // 2


@dataclass(frozen=True, eq=False)
class ObjectMotion:
    """The clip's noise on the object's points in metres, the frames that a derivative needs, and flags per frame."""

    noise: float
    window: int
    supported: Array
    falling: Array
    still: Array
    driven: Array


def centre_track(item: RigidObject) -> Array:
    return np.asarray(in_world(surface(item.mesh).centre[None], (item.positions, item.rotations))[:, 0])


def posed(item: RigidObject, centres: Array, rotations: Array) -> RigidObject:
    """The object on another track, which is given for its centre."""
    return replace(item, positions=centres - rotate(rotations, surface(item.mesh).centre), rotations=rotations)


def turn_track(item: RigidObject) -> Array:
    """The running sum of each frame's world rotation vector. Its slope is the angular velocity."""
    return np.vstack([np.zeros(3), turn_between(item.rotations[:-1], item.rotations[1:]).cumsum(0)])


def pose_noise(item: RigidObject) -> float:
    """On the object's points, in metres."""
    return float(np.hypot(noise_level(centre_track(item)), surface(item.mesh).radius * noise_level(turn_track(item))))


def _falling(centre: Array, window: int, tolerance: Array) -> Array:
    """Every frame of every window that a ballistic arc fits."""
    misfit = np.linalg.norm(derivative(centre, window, 2) + np.array([0, 0, GRAVITY]), axis=-1)
    return np.asarray(binary_dilation(misfit < tolerance, iterations=window // 2))


def _energy(item: RigidObject, height: Array, velocity: Array, spin: Array) -> Array:
    """Mechanical energy over weight, in metres."""
    spread, own_spin = surface(item.mesh).spread, unrotate(item.rotations, spin)
    inertia = np.trace(spread) * np.eye(3) - spread
    return np.asarray(height + ((velocity**2).sum(1) + (own_spin @ inertia * own_spin).sum(1)) / (2 * GRAVITY))


def _gain(energy: Array) -> Array:
    recent_peak = maximum_filter1d(energy, ENERGY_MEMORY, mode="nearest", origin=ENERGY_MEMORY // 2)
    return np.asarray(energy - recent_peak[np.maximum(np.arange(len(energy)) - ENERGY_LAG, 0)])


def _change(values: Array) -> Array:
    """From before a hop to after it, around each frame."""
    padded = np.pad(values, LONGEST_HOP, mode="edge")
    return np.asarray(padded[2 * LONGEST_HOP :] - padded[: -2 * LONGEST_HOP])


def _footing(item: RigidObject, supports: Sequence[Support], velocity: Array, spin: Array, height: float) -> Array:
    """Three rows, on the footprint: the points within `height` of the one that is nearest to a support.

    They give its clearance, the speed of its slowest point, and how far the centre of mass lies outside it.
    """
    skin = surface(item.mesh)

    def block(position: Array, rotation: Array, velocity: Array, spin: Array) -> Array:
        outline = in_world(skin.outline, (position, rotation))
        heights, arms = clearance(outline, supports), outline - in_world(skin.centre[None], (position, rotation))
        footprint = heights < heights.min(1, keepdims=True) + height
        speeds = np.linalg.norm((velocity[:, None] + np.cross(spin[:, None], arms))[..., :2], axis=-1)
        reaches = [np.where(footprint, arms[..., :2] @ heading, -np.inf).max(1) for heading in COMPASS]
        return np.stack([heights.min(1), np.where(footprint, speeds, np.inf).min(1), -np.min(reaches, axis=0)], axis=1)

    return in_blocks(block, item.positions, item.rotations, velocity, spin).T


def object_motion(item: RigidObject, supports: Sequence[Support], config: ContactConfig) -> ObjectMotion:
    """In the air, an object is driven unless it falls freely.

    On a support it is driven when it gains energy, slides without slowing down, or stays tilted past its balance.
    Rocking, toppling, rolling and sliding to a halt need nobody.
    """
    skin, centre, turned = surface(item.mesh), centre_track(item), turn_track(item)
    radius, noise = skin.radius, pose_noise(item)
    window = window_for(noise, config.acceleration_noise)
    velocity, spin = derivative(centre, window, 1), derivative(turned, window, 1)
    wander = WANDER * noise
    speed_floor = config.still_speed + SIGMAS * derivative_noise(noise, window, 1) + wander
    still = np.linalg.norm(velocity, axis=-1) + radius * np.linalg.norm(spin, axis=-1) < 2 * speed_floor

    lowest, slip, overhang = _footing(item, supports, velocity, spin, FOOTPRINT_HEIGHT + wander)
    supported = derivative(lowest, window, 0) < config.support_gap + wander
    # Whatever rolls or pivots has a point of its footprint at rest, so it does not slip.
    coasting = derivative(slip, window, 1) < -config.least_friction * GRAVITY
    energy = _energy(item, derivative(centre[:, 2], window, 0), velocity, spin)
    friction_work = config.least_friction * _change(np.cumsum(slip) / FPS)
    pushed = (slip > speed_floor) & ~coasting & (-_change(energy) < friction_work + SIGMAS * noise)
    raised = _gain(energy) > config.energy_gain + SIGMAS * noise
    # No bounce gains energy for a whole window, so such a gain counts even just after a loss.
    raised |= without_blips(np.diff(energy, prepend=energy[0]) > config.energy_gain / ENERGY_LAG + noise, window)
    leaning = without_blips(still & (overhang > config.overhang), SHORTEST_LEAN)

    whirl = CENTRE_DOUBT * radius * (spin**2).sum(1)
    falling = _falling(centre, window, config.free_fall_tolerance + np.minimum(whirl, GRAVITY / 2))
    # A flight that is shorter than the window cannot be seen to be free.
    carried = without_blips(~supported & ~falling, min(window, len(centre)))
    return ObjectMotion(
        noise, window, supported, falling, still, driven=carried | ~falling & (pushed | raised | leaning)
    )
