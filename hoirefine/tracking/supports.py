"""Infer the tables and seats that a capture leaves out, where the evidence for them is clear."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_propagation, maximum_filter1d, minimum_filter1d

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, RigidObject, Support
from hoirefine.motion.rotations import rotate
from hoirefine.motion.shapes import spheres
from hoirefine.motion.surface import surface
from hoirefine.tracking.balance import lean, level_thighs, thigh_directions
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.dynamics import FOOTPRINT_HEIGHT, centre_track, turn_track
from hoirefine.tracking.metrics import in_world
from hoirefine.tracking.noise import derivative, noise_level
from hoirefine.tracking.proximity import gap_between, ground_distances, object_clearance, object_distances
from hoirefine.tracking.required import HANDS, group_members
from hoirefine.tracking.slabs import free_slab
from hoirefine.tracking.stretches import stretches, without_blips
from hoirefine.tracking.touch import SEAT

# An object rests if, for this many frames, it stays within these metres and this many times its noise.
REST, CALM, NOISES = 11, 0.004, 4
LEFT_ALONE = 3  # frames
SAME_LEVEL, SAME_PLACE, SAME_TABLE, HIGHEST_TABLE = 0.015, 0.05, 0.6, 1.6  # metres
SEAT_HEIGHTS, SEAT_DEPTH = (0.2, 0.8), 0.17
SEAT_CORNERS = np.array([(x, y, 0) for x in (-0.1, 0.1) for y in (-0.14, 0.14)])


class Patch(NamedTuple):
    """Points that something has to bear, at one height. `handled` says that a hand comes to it there."""

    points: Array
    top: float
    borne: str
    handled: bool


def _resting(item: RigidObject) -> Array:
    track = np.hstack([centre_track(item), surface(item.mesh).radius * turn_track(item)])
    smooth = derivative(track, 5, 0)
    span = maximum_filter1d(smooth, REST, axis=0, mode="nearest") - minimum_filter1d(
        smooth, REST, axis=0, mode="nearest"
    )
    return np.asarray(span.max(1) < CALM + NOISES * noise_level(track))


def _patches(capture: Capture, distances: list[Array], config: ContactConfig) -> Iterator[Patch]:
    """Where an object rests in the air, neither held nor borne by another, and as far as it slides from there."""
    objects, hands = capture.objects, group_members(human())[HANDS].any(0)
    held = [(gaps < np.where(hands, config.left_alone, config.support_gap)).any(1) for gaps in distances]
    lowest = [object_clearance(surface(item.mesh), (item.positions, item.rotations), ()) for item in objects]
    for index, item in enumerate(objects):
        skin = surface(item.mesh)
        in_air = object_clearance(skin, (item.positions, item.rotations), capture.supports) > config.left_alone
        alone = _resting(item) & in_air & ~held[index]
        for other in (other for other in range(len(objects)) if other != index and alone.any()):
            bears = held[other] | (lowest[other] < lowest[index] - FOOTPRINT_HEIGHT)
            alone &= ~(bears & (gap_between(item, objects[other]) < config.support_gap))
        level, alone = derivative(lowest[index], 5, 0), without_blips(alone, LEFT_ALONE)
        jumps = maximum_filter1d(np.r_[0, np.linalg.norm(np.diff(centre_track(item), axis=0), axis=1)], REST)
        for rest in stretches(alone):
            if not alone[rest.start]:
                continue
            top, seed = float(np.median(lowest[index][rest])), np.arange(capture.frames) == rest[len(rest) // 2]
            lying = np.flatnonzero(binary_propagation(seed, mask=np.abs(level - top) < SAME_LEVEL))
            alone[lying] = False
            if top < HIGHEST_TABLE and jumps[lying].max() < config.largest_snap:
                some = lying[np.linspace(0, len(lying) - 1, 40).astype(int)]
                points = in_world(skin.outline, (item.positions[some], item.rotations[some]))
                handled = bool(distances[index][lying][:, hands].min() < config.reach)
                yield Patch(
                    points[points[..., 2] < lowest[index][some, None] + FOOTPRINT_HEIGHT], top, item.name, handled
                )


def _tables(capture: Capture, patches: Iterator[Patch]) -> list[tuple[Patch, Support]]:
    """Patches at one height become one table, unless something passes between them.

    An object that no hand comes to may be a lost track, so it can widen a table but not make one.
    """
    tables: list[tuple[Patch, Support]] = []
    tried = np.zeros((0, 7))
    for patch in sorted(patches, key=lambda patch: not patch.handled):
        place = np.r_[patch.points.min(0), patch.points.max(0), patch.top * SAME_PLACE / SAME_LEVEL]
        if (np.abs(tried - place).max(1) < SAME_PLACE).any():
            continue
        tried = np.vstack([tried, place])
        for number, (known, table) in enumerate(tables):
            apart = np.linalg.norm(known.points - patch.points.mean(0), axis=1).min()
            if abs(known.top - patch.top) < 2 * SAME_LEVEL and apart < SAME_TABLE:
                both = known._replace(points=np.vstack([known.points, patch.points]))
                if wider := free_slab(capture, table.name, both.points, both.top):
                    tables[number] = both, wider
                    break
        else:
            if patch.handled and (own := free_slab(capture, f"table_{len(tables) + 1}", patch.points, patch.top)):
                tables.append((patch, own))
    return tables


def _seats(capture: Capture, distances: list[Array], config: ContactConfig) -> list[Support]:
    """Where the person stays with level thighs and their weight behind their feet, and no object is near the hips."""
    body, person = human(), capture.human
    seats: list[Support] = []
    links, seat = (person.positions, person.rotations), body.indices(*SEAT)
    behind = (lean(person) * thigh_directions(person).sum(1)[:, :2]).sum(1) < 0
    unborne = np.min([gaps[:, seat].min(1) for gaps in distances], axis=0, initial=np.inf) > config.reach
    for run in stretches(without_blips(level_thighs(person) & behind & unborne, REST)):
        during = links[0][run], links[1][run]
        centres, solid = spheres(body).posed(*during), spheres(body)
        over = np.isin(solid.links, seat) & (
            np.linalg.norm((centres - during[0][:, :1])[..., :2], axis=-1) < SEAT_DEPTH
        )
        # The feet show by how much the person floats.
        heights = centres[..., 2] - solid.radii
        top = float(np.median(heights.min(1, where=over, initial=np.inf) - heights.min(1)))
        known = np.median(ground_distances(body, during, (*capture.supports, *seats))[:, seat].min(1)) < config.reach
        if not known and SEAT_HEIGHTS[0] < top < SEAT_HEIGHTS[1]:
            corners = (during[0][:, :1] + rotate(during[1][:, :1], SEAT_CORNERS)).reshape(-1, 3)
            if found := free_slab(capture, f"seat_{len(seats) + 1}", corners, top, seat):
                seats.append(found)
    return seats


def with_supports(capture: Capture, config: ContactConfig) -> Capture:
    """The same capture if it needs none."""
    links = capture.human.positions, capture.human.rotations
    distances = [object_distances(human(), links, surface(o.mesh), (o.positions, o.rotations)) for o in capture.objects]
    found = [(table, f"the {patch.borne}") for patch, table in _tables(capture, _patches(capture, distances, config))]
    found += [(seat, "the person") for seat in _seats(capture, distances, config)]
    if not found:
        return capture
    notes = [f"Added {s.name} under {borne}, {s.centre[2] + s.half_size[2]:.2f} m high" for s, borne in found]
    return replace(capture, supports=(*capture.supports, *(s for s, _ in found)), notes=(*capture.notes, *notes))
