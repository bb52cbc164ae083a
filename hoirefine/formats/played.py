"""A rollout in the form of a capture, so that one exporter serves both."""

from dataclasses import replace

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture, Human
from hoirefine.motion.clip import NEUTRAL, PENALIZE, PROMOTE
from hoirefine.motion.rollout import WORLD, Rollout
from hoirefine.motion.surface import surface
from hoirefine.tracking.proximity import object_distances

# Metres from the object beyond which InterMimic labels a part as clearly apart.
APART = 0.1


def as_played(capture: Capture, rollout: Rollout) -> Capture:
    """The canonical body's motion, with the contacts that the simulator measured as its labels."""
    if rollout.link_names != human().links:
        raise ClipError(
            f"It is played by the body {rollout.trajectory.body!r}, and this format has 52 joints.", "other body"
        )
    person = Human(human().offsets.astype("f4"), rollout.link_positions, rollout.link_rotations, fingers_captured=True)
    positions, rotations = rollout.object_positions.astype(float), rollout.object_rotations.astype(float)
    objects = (
        replace(item, positions=positions[:, i], rotations=rotations[:, i]) for i, item in enumerate(capture.objects)
    )
    played = replace(capture, human=person, objects=tuple(objects), body_parameters=None)
    return replace(played, source_labels=_measured_labels(played, rollout))


def _measured_labels(played: Capture, rollout: Rollout) -> Array:
    """A part that bears on the floor or a support is never labelled apart, since the trainer would punish its force."""
    body, links, contacts = human(), (played.human.positions, played.human.rotations), rollout.contacts
    count, (first, second) = len(body.links), contacts.solids.T
    distances = [object_distances(body, links, surface(o.mesh), (o.positions, o.rotations)) for o in played.objects]
    labels = np.where(np.stack(distances, -1) > APART, PENALIZE, NEUTRAL).astype(np.int8)
    grounded = (first == WORLD) & (second < count)
    labels[contacts.state[grounded], second[grounded]] = NEUTRAL
    for foot in map(body.subtree, body.feet):
        labels[:, foot] = labels[:, foot].max(1, keepdims=True)
    held = (first != WORLD) & (first < count) & (second >= count)
    labels[contacts.state[held], first[held], second[held] - count] = PROMOTE
    return labels
