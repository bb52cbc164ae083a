"""Where a body's links should be, to do what the captured person did."""

from functools import cache

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body, human
from hoirefine.motion.capture import Human
from hoirefine.motion.clip import PROMOTE, Zones
from hoirefine.motion.rotations import multiply, rotate
from hoirefine.motion.shapes import spheres
from hoirefine.physics.robots import t_posed
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.repair.tracks import Track, closeness, fill_between, smooth

NEAR_CONTACT, PIVOT_SMOOTHING = 30, 10  # frames
WIDENING = 0.5  # how far the feet go with hips that are wider than a person's
_LEVEL = np.array([1.0, 1.0, 0.0])


@cache
def rest_poses(body: Body) -> Track:
    """The links in the capture's rest pose, standing on the floor at the origin."""
    scene, solid = Scene(scene_xml(body, (), ()), body), spheres(body)
    data = t_posed(scene)
    positions, rotations = data.xpos[scene.links], data.xquat[scene.links]
    return Track(positions - [0, 0, (solid.posed(positions, rotations)[:, 2] - solid.radii).min()], rotations)


def grip_centre(body: Body, hand: str) -> Array:
    """The middle of the outermost links of a hand, in its own frame."""
    rest, solid = rest_poses(body), spheres(body)
    tips = np.isin(solid.links, body.subtree(hand)) & ~np.isin(solid.links, body.parents)
    middle = solid.posed(*rest)[tips if tips.any() else np.isin(solid.links, body.subtree(hand))].mean(0)
    return rest.at(body.links.index(hand)).view(Track(middle, rest.rotations[0])).positions


def _pivot(person: Human, touching: Array) -> Array:
    """The point on the floor towards which the person shrinks: under what touches an object, so that it still does."""
    known, pelvis = np.asarray(touching.any(1)), person.positions[:, 0]
    touches = (person.positions * touching[..., None]).sum(1) / np.maximum(touching.sum(1, keepdims=True), 1)
    lead = fill_between(touches - pelvis, known) * closeness(known, 2 * NEAR_CONTACT)[:, None]
    return np.asarray(smooth(pelvis + lead, PIVOT_SMOOTHING) * _LEVEL)


def _chained(body: Body, turns: Array) -> Array:
    """Positions (frames, links, 3) from the root, were each of the body's own bones turned as the person's is."""
    rest, positions = rest_poses(body).positions, np.zeros((*turns.shape[:2], 3))
    for link in range(1, len(body.links)):
        above = body.leader(body.parents[link])
        positions[:, link] = positions[:, above] + rotate(turns[:, above], rest[link] - rest[above])
    return positions


def retargeted(body: Body, person: Human, zones: Zones) -> Track:
    """Poses (frames, links). A robot takes the person's posture and steps at its own size, and the same contacts."""
    joints = body.captured_joints(*body.links)
    turns = person.rotations[:, joints]
    if not body.is_robot:
        return Track(person.positions[:, joints], turns)
    rest, touching = rest_poses(body), (zones.labels == PROMOTE).any(2)
    rotations, positions = multiply(turns, rest.rotations[None]), _chained(body, turns)

    pivot, feet = _pivot(person, touching)[:, None], body.indices(*body.feet)
    ankles = body.captured_joints(*body.feet)
    wider = (rest.positions[feet] - body.size * rest_poses(human()).positions[ankles]) * [0, WIDENING, 1]
    steps = pivot + body.size * (person.positions[:, ankles] - pivot) + rotate(turns[:, feet], wider)
    positions += (steps - positions[:, feet]).mean(1, keepdims=True)
    positions[:, feet] = steps

    for own, hand in zip(body.hands, human().hands, strict=True):
        link, wrist = body.links.index(own), human().links.index(hand)
        grip = Track(person.positions[:, wrist], turns[:, link]).place(grip_centre(human(), hand))
        gripping = grip - rotate(rotations[:, link], grip_centre(body, own))
        share = closeness(touching[:, human().subtree(hand)].any(1), NEAR_CONTACT)[:, None]
        positions[:, link] += share * (gripping - positions[:, link])
    return Track(positions, rotations)
