"""Find the objects that a person sits or leans on. On the usual cushioned footing they would creep away."""

from dataclasses import replace

import numpy as np

from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import PROMOTE
from hoirefine.motion.surface import surface
from hoirefine.tracking.balance import lean, level_thighs
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.contacts import infer_zones
from hoirefine.tracking.proximity import object_clearance
from hoirefine.tracking.touch import SEAT

SHORTEST = 15  # frames


def with_firm_footing(capture: Capture, config: ContactConfig) -> Capture:
    """The same capture if there is none. An object that is slid for longer than it bears weight is left to slide."""
    leaning, sitting = lean(capture.human).any(1), level_thighs(capture.human)
    if (leaning | sitting).sum() < SHORTEST:
        return capture
    zones, objects, notes = infer_zones(capture, config), list(capture.objects), []
    for index, item in enumerate(objects):
        touched, driven = zones.labels[..., index] == PROMOTE, zones.driven[:, index]
        bearing = ~driven & (leaning & touched.any(1) | sitting & touched[:, human().indices(*SEAT)].any(1))
        grounded = object_clearance(surface(item.mesh), (item.positions, item.rotations), ()) < config.support_gap
        if not item.firm and np.sum(bearing & grounded) >= max(SHORTEST, np.sum(driven & grounded)):
            objects[index] = replace(item, firm=True)
            notes.append(f"Gave the {item.name} a firm footing, since it bears the person")
    return replace(capture, objects=tuple(objects), notes=(*capture.notes, *notes)) if notes else capture
