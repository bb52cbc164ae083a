"""Figures of a clip before and after repair. One method serves both, so they can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.body import Body, human
from hoirefine.motion.capture import Capture, Support
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.motion.surface import surface
from hoirefine.tracking.metrics import Pose
from hoirefine.tracking.proximity import ground_distances, object_distances
from hoirefine.tracking.required import HANDS, least_in_group, required_contacts


@dataclass(frozen=True)
class Figures:
    """In metres, and metres per second. A mean over no frames is 0.

    floor_gap: median distance of the body's lowest point from the floor, above or below it.
    foot_slide: mean horizontal speed of the slower foot's tip.
    hand_gap: mean distance from a hand to the real mesh, where that hand has to touch.
    penetration: mean of the body's deepest overlap with the real mesh, where something has to touch.
    e_h, e_o: mean distance of the key links, and of the objects' points, from the capture.
    """

    floor_gap: float
    foot_slide: float
    hand_gap: float
    penetration: float
    e_h: float = 0.0
    e_o: float = 0.0


def _mean(values: Array) -> float:
    return float(values.mean()) if values.size else 0.0


def _plausibility(
    body: Body, links: Pose, supports: Sequence[Support], distances: Array, required: Array
) -> tuple[float, float, float, float]:
    tips = links[0][:, [body.subtree(foot)[-1] for foot in body.feet], :2]
    gaps = least_in_group(distances, body)
    return (
        abs(float(np.median(ground_distances(body, links, supports).min(1)))),
        _mean(np.linalg.norm(np.diff(tips, axis=0), axis=-1).min(1)) * FPS,
        _mean(gaps[:, HANDS][required[:, HANDS]].clip(min=0)),
        _mean((-gaps.min(1)[required.any(1)]).clip(min=0)),
    )


def before(capture: Capture, zones: Zones) -> Figures:
    links = capture.human.positions, capture.human.rotations
    return Figures(*_plausibility(human(), links, capture.supports, zones.distances, required_contacts(zones)))


def after(capture: Capture, rollout: Rollout, body: Body) -> Figures:
    links, measures = (rollout.link_positions, rollout.link_rotations), rollout.measures
    distances = np.zeros((len(rollout.frames), len(body.links), len(capture.objects)))
    for index, item in enumerate(capture.objects):
        pose = rollout.object_positions[:, index], rollout.object_rotations[:, index]
        distances[..., index] = object_distances(body, links, surface(item.mesh), pose)
    plausibility = _plausibility(body, links, capture.supports, distances, measures.required)
    return Figures(*plausibility, e_h=_mean(measures.body_error), e_o=_mean(measures.object_error))
