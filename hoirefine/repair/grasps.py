"""Choose a grasp for each stretch in which a hand holds an object."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.hand_fit import Fits, Hand
from hoirefine.repair.loads import Loads, effort, friction_edges
from hoirefine.repair.tracks import Track
from hoirefine.tracking.stretches import bridged, stretches
from hoirefine.tune import P

SHORTEST = 5
LOAD_SAMPLES = 6


@dataclass(eq=False)
class Hold:
    """A hand stays at one place on an object. `choice` is the fit in use; `tried` counts each fit's failures."""

    side: int
    item: int
    frames: range
    hand: Hand
    fits: Fits
    pushes: list[Array]
    choice: int = 0
    tried: dict[int, int] = field(default_factory=dict)


def steady_stretches(places: Array, required: Array) -> list[range]:
    """The longest stretches in which a hand stays put, among those in which it has to touch."""
    found, pending = [], stretches(bridged(required, P.h_bridge))
    while pending:
        run = pending.pop()
        if len(run) < SHORTEST:
            continue
        centres = places[run][:: max(len(run) // 60, 1)]
        near = np.linalg.norm(places[run] - centres[:, None], axis=-1) < P.h_steady
        best = max((inner for flags in near for inner in stretches(flags)), key=len)
        if len(best) >= SHORTEST and required[run][best].any():
            found.append(run[best.start : best.stop])
            pending += [run[: max(best.start - SHORTEST, 0)], run[best.stop + SHORTEST :]]
    return sorted(found, key=lambda run: run.start)


def _pushes(hand: Hand, fits: Fits, loads: Loads) -> list[Array]:
    """The wrenches that each fit can apply. Fingertips and links short of the surface count for less."""
    strength = np.where(hand.tips, P.l_tip, P.l_mid) * np.exp(-np.maximum(fits.gaps, 0) / P.l_gap)
    strength[:, 0] /= P.l_mid
    pushes = loads.pushes(fits.points[:, :, None], friction_edges(-fits.normals, P.l_mu)) * strength[..., None, None]
    return [links[counts > 0.1].reshape(-1, 6) for links, counts in zip(pushes, strength, strict=True)]


def find_holds(
    side: int, item: int, hand: Hand, wrist: Track, required: Array, loads: Loads, count: int, rng: np.random.Generator
) -> list[Hold]:
    """`wrist` is the captured wrist in the object's frame."""
    holds = []
    for frames in steady_stretches(wrist.place(hand.centre), required):
        fits = hand.fit(wrist.at(frames).mean(), count if len(frames) > 15 else count // 3, rng)
        holds.append(Hold(side, item, frames, hand, fits, _pushes(hand, fits, loads), int(fits.costs.argmin())))
    return holds


def choose(hold: Hold, holds: Sequence[Hold], loads: Loads) -> None:
    """Take the fit that is near the capture and moves the object with little effort, given the other hand's."""
    frames = np.linspace(hold.frames.start, hold.frames.stop - 1, 2 * LOAD_SAMPLES + 1)[1::2].astype(int)
    others = [other for other in holds if other is not hold and other.item == hold.item]
    cases = [
        (loads.at(frame), [other.pushes[other.choice] for other in others if frame in other.frames]) for frame in frames
    ]
    costs = hold.fits.costs + [P.g_loose * (len(pushes) == 0) for pushes in hold.pushes]
    for fit, failures in hold.tried.items():
        costs[fit] += failures * P.g_tried
    best = np.inf
    for fit in np.argsort(costs):
        if costs[fit] >= best:
            break
        efforts = np.array([effort(load, np.vstack([hold.pushes[fit], *helping])) for load, helping in cases])
        if (cost := costs[fit] + P.l_w * np.sqrt((efforts**2).mean())) < best:
            best, hold.choice = cost, int(fit)
