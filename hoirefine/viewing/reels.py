"""A capture and a rollout in one form, with what is right and wrong in each frame."""

from dataclasses import dataclass, field

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body, human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import PENALIZE, PROMOTE, Zones
from hoirefine.motion.rollout import WORLD, Contacts, Rollout
from hoirefine.tracking.required import ANY_PART, HANDS, group_members, least_in_group, required_contacts
from hoirefine.viewing.palette import Mark

# A gap or an overlap of more than this, in metres, is marked.
TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Reel:
    """One motion of a clip. Arrays have a row for each of `frames`, and poses list the links, then the objects.

    `groups` (groups, links) says which links make up each hand. `marks` has a `Mark` for each link, and `lanes` one for
    each group. `errors` are in metres, and `badness` peaks at the worst frame. `offsets` are a subject's own bones.
    A reel of several rollouts holds its last pose through the `gaps` between them.
    """

    body: str
    mjcf: str
    links: tuple[str, ...]
    groups: Array
    frames: range
    positions: Array
    rotations: Array
    marks: Array
    lanes: Array
    badness: Array
    errors: dict[str, Array] = field(default_factory=dict)
    contacts: Contacts | None = None
    offsets: Array | None = None
    gaps: tuple[range, ...] = ()

    def plays(self, frame: int) -> bool:
        return frame in self.frames and not any(frame in gap for gap in self.gaps)

    @property
    def worst_frame(self) -> int:
        return self.frames[int(self.badness.argmax())]

    def state(self, frame: int) -> int:
        """The row of this frame, or of the nearest that the reel has."""
        return min(max(frame - self.frames.start, 0), len(self.frames) - 1)


def captured(capture: Capture, zones: Zones | None) -> Reel:
    """Without zones, every part is neutral."""
    body, person, objects = human(), capture.human, capture.objects
    if zones is None:
        blank = np.zeros((capture.frames, len(body.links), 1))
        zones = Zones(blank, blank, blank[:, 0])
    groups, required, gaps = group_members(body), required_contacts(zones), least_in_group(zones.distances, body)
    sunk = zones.distances.min(2, initial=0) < -TOLERANCE
    return Reel(
        body.name,
        body.mjcf,
        body.links,
        groups,
        range(capture.frames),
        np.concatenate([person.positions, *(item.positions[:, None] for item in objects)], 1, dtype=np.float32),
        np.concatenate([person.rotations, *(item.rotations[:, None] for item in objects)], 1, dtype=np.float32),
        *_marks(zones.labels, groups, required, gaps <= TOLERANCE, sunk),
        badness=np.where(required, np.abs(gaps), -gaps).max((1, 2), initial=0),
        offsets=person.offsets,
    )


def simulated(zones: Zones, rollout: Rollout, body: Body) -> Reel:
    """Each link takes the zone of the captured joint that it follows."""
    contacts, measures, frames, links = rollout.contacts, rollout.measures, rollout.frames, len(rollout.link_names)
    groups, labels = group_members(body), zones.labels[frames.start : frames.stop, body.captured_joints(*body.links)]
    first, second = contacts.solids.T
    deep = (first != WORLD) & (first < links) & (second >= links) & (contacts.depth > TOLERANCE)
    sunk = np.zeros((len(frames), links), bool)
    sunk[contacts.state[deep], first[deep]] = True
    errors = {"E_h": measures.body_error, "E_o": measures.object_error.max(1, initial=0)}
    return Reel(
        rollout.trajectory.body,
        rollout.trajectory.scene_xml,
        rollout.link_names,
        groups,
        frames,
        np.concatenate([rollout.link_positions, rollout.object_positions], 1),
        np.concatenate([rollout.link_rotations, rollout.object_rotations], 1),
        *_marks(labels, groups, measures.required, measures.touching, sunk),
        badness=errors["E_h"] + errors["E_o"],
        errors=errors,
        contacts=contacts,
    )


def _marks(labels: Array, groups: Array, required: Array, touching: Array, sunk: Array) -> tuple[Array, Array]:
    missed = required & ~touching
    unmet = missed[:, HANDS].any(2) @ groups[HANDS] | ((labels == PROMOTE) & missed[:, ANY_PART, None]).any(2)
    zone = Mark.NEUTRAL + labels.max(2, initial=PENALIZE).astype(int)
    marks = np.select([sunk, unmet], [Mark.PENETRATING, Mark.MISSED], zone)
    shown = [sunk @ groups.T, missed.any(2), required.any(2)]
    return marks, np.select(shown, [Mark.PENETRATING, Mark.MISSED, Mark.PROMOTE], Mark.NEUTRAL)
