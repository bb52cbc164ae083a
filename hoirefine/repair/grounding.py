"""Put feet and resting objects on the ground."""

import numpy as np
from scipy.spatial import ConvexHull

from hoirefine.motion.arrays import UP, Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import cross, from_rotvec, rotate, unrotate
from hoirefine.motion.shapes import spheres
from hoirefine.motion.surface import surface
from hoirefine.physics.scene import SKIN, shell_inertia
from hoirefine.repair.tracks import Track, closeness, fill_between, rate, smooth, smooth_track, widening
from hoirefine.tracking.dynamics import pose_noise
from hoirefine.tracking.stretches import bridged, stretches, without_blips

MOST_FLOATING = 0.18  # feet that are higher stand on something, or dangle from a seat
STANCE_HEIGHT = 0.07
STEEPEST_FLAT_FOOT = 0.7
RESTING_HEIGHT = 0.025
SETTLING_TILT = 0.04
STANCE_SPEED, SLOWEST_FOOT_SPEED = 0.25, 0.5
SWING_CLEARANCE, LIFT_FRAMES = 0.02, 4
FOOT_SMOOTHING, OBJECT_SMOOTHING = 0.6, 1.2  # frames
USUAL_NOISE = 0.0007  # metres
STEEPEST_AXIS = 0.7
SUPPORT, FLOOR = -1, -2


def sole_points(body: Body, foot: str) -> Array:
    """The underside of a foot at rest, in its own frame."""
    links, solid = body.subtree(foot), spheres(body)
    origins = np.zeros_like(body.offsets)
    for link in links[1:]:
        origins[link] = origins[body.parents[link]] + body.offsets[link]
    return np.asarray((origins[solid.links] + solid.centres - solid.radii[:, None] * UP)[np.isin(solid.links, links)])


def lowest(track: Track, points: Array) -> Array:
    """The height of the lowest of the points in each pose."""
    return np.asarray(track.positions[..., 2] + (rotate(track.rotations * [1, -1, -1, -1], UP) @ points.T).min(-1))


def floating_height(feet: list[Track], soles: list[Array]) -> float:
    """How far the captured person is above the floor, were the feet flat."""
    heights = np.min([foot.positions[:, 2] + sole[:, 2].min() for foot, sole in zip(feet, soles, strict=True)], 0)
    if np.median(heights) > MOST_FLOATING:
        heights = heights[heights < MOST_FLOATING]
    return float(np.median(heights)) if len(heights) else 0.0


def find_stance(feet: list[Track], soles: list[Array]) -> Array:
    """Bool (frames, feet). The slowest foot may move faster and still stand, since something has to bear the body."""
    pairs = list(zip(feet, soles, strict=True))
    speeds = np.array([np.linalg.norm(rate(f.at(np.s_[:, None]).place(sole)), axis=-1).mean(1) for f, sole in pairs])
    slow = speeds < np.where(speeds == speeds.min(0), SLOWEST_FOOT_SPEED, STANCE_SPEED)
    low = np.array([lowest(*pair) < STANCE_HEIGHT for pair in pairs])
    return np.stack([without_blips(bridged(flags, 2), 3) for flags in slow & low], axis=1)


def _planted(foot: Track, sole: Array) -> Track:
    pose = foot.mean()
    forward, up = rotate(pose.rotations, np.eye(3)[[0, 2]])
    if np.arccos(np.clip(up[2], -1, 1)) < STEEPEST_FLAT_FOOT:
        pose = Track(pose.positions, from_rotvec(np.arctan2(forward[1], forward[0]) * UP))
    return Track(pose.positions + (SKIN - lowest(pose, sole)) * UP, pose.rotations)


def ground_foot(foot: Track, sole: Array, stance: Array) -> Track:
    """A track that is flat and still in each stance and clears the floor between them."""
    change = np.zeros((len(stance), 6))
    for run in stretches(stance):
        change[run] = foot.at(run).change_to(_planted(foot.at(run), sole))
    foot = smooth_track(foot.shifted(fill_between(change, stance)), FOOT_SMOOTHING)
    clearance = SKIN + SWING_CLEARANCE * (1 - closeness(stance, LIFT_FRAMES))
    lift = np.maximum(clearance - lowest(foot, sole), 0)
    return Track(foot.positions + np.maximum(lift, smooth(lift, 1) * ~stance)[:, None] * UP, foot.rotations)


def _settled(track: Track, vertices: Array, centre: Array, standing: Array) -> Track:
    """Where the object nearly stands on a face that it can rest on, tilt it onto that face."""
    hull = ConvexHull(vertices)
    normals, offsets = hull.equations[:, :3], hull.equations[:, 3]
    feet = centre - normals * (normals @ centre + offsets)[:, None]
    stable = normals[(feet @ normals.T + offsets).max(1) < 1e-6]
    nearest = stable[(unrotate(track.rotations, -UP) @ stable.T).argmax(1)]
    down = rotate(track.rotations, nearest)
    tilt = np.arccos(np.clip(-down[:, 2], -1, 1))
    share = np.clip(2 - tilt / SETTLING_TILT, 0, 1) * closeness(standing, 15)
    turn = smooth(cross(down, -UP) * share[:, None], 2)
    middle = Track(track.place(centre), track.rotations).shifted(np.pad(turn, [(0, 0), (3, 0)]))
    return Track(middle.place(-centre), middle.rotations)


def steadied(item: RigidObject, parts: ConvexParts) -> Track:
    """The object's track, smoothed as much as its noise needs."""
    centre = parts.vertices.mean(0)
    width = OBJECT_SMOOTHING * widening(pose_noise(item), USUAL_NOISE)
    track = smooth_track(Track(item.positions + rotate(item.rotations, centre), item.rotations), width)
    return Track(track.place(-centre), track.rotations)


def ground_object(item: RigidObject, parts: ConvexParts, track: Track, level: Array, bearers: Array) -> Track:
    """Exactly on its ground, which is `level` high, where it is nearly so. Each bearer has its own usual error."""
    standing = (lowest(track, parts.vertices) - level < RESTING_HEIGHT) & (bearers < 0)
    # What rolls has no face to rest on.
    standing &= (np.abs(rotate(track.rotations[:, None], surface(item.mesh).spin_axes)[..., 2]) > STEEPEST_AXIS).all(1)
    track = _settled(track, parts.vertices, shell_inertia(item.mesh, item.mass)[0], standing)
    heights = lowest(track, parts.vertices) - level
    resting = heights < RESTING_HEIGHT
    offsets, calm = np.zeros((len(heights), 1)), resting & (np.abs(rate(heights)) < 0.05)
    for bearer in np.unique(bearers[calm]):
        offsets[bearers == bearer] = np.median(heights[calm & (bearers == bearer)])
    above = heights - fill_between(offsets, resting)[:, 0]
    wanted = np.maximum(above, 0) * np.clip(above / RESTING_HEIGHT, 0, 1)
    lift = (wanted - heights) * closeness(resting, 15)
    lift = np.maximum(lift, -heights) + 2 * SKIN * item.firm
    return Track(track.positions + lift[:, None] * UP, track.rotations)
