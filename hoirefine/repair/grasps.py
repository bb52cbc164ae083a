"""Choose a grasp for each stretch in which a hand holds an object."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.hand_fit import Fits, Hand
from hoirefine.repair.loads import Loads, friction_edges, least_forces
from hoirefine.repair.tracks import Track, smooth
from hoirefine.motion.rotations import cross, rotate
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
    pushing: list[Array]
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


def _pushes(hand: Hand, fits: Fits, loads: Loads) -> tuple[list[Array], list[Array]]:
    """The wrenches that each fit can apply. Fingertips and links short of the surface count for less."""
    strength = np.where(hand.tips, P.l_tip, P.l_mid) * np.exp(-np.maximum(fits.gaps, 0) / P.l_gap)
    strength[:, 0] /= P.l_mid
    pushes = loads.pushes(fits.points[:, :, None], friction_edges(-fits.normals, P.l_mu)) * strength[..., None, None]
    links = [np.flatnonzero(counts > 0.1) for counts in strength]
    return [fit[used].reshape(-1, 6) for fit, used in zip(pushes, links, strict=True)], [np.repeat(used, 4) for used in links]


def find_holds(
    side: int, item: int, hand: Hand, wrist: Track, required: Array, loads: Loads, count: int, rng: np.random.Generator
) -> list[Hold]:
    """`wrist` is the captured wrist in the object's frame."""
    holds = []
    for frames in steady_stretches(wrist.place(hand.centre), required):
        fits = hand.fit(wrist.at(frames).mean(), count if len(frames) > 15 else count // 3, rng)
        holds.append(Hold(side, item, frames, hand, fits, *_pushes(hand, fits, loads), int(fits.costs.argmin())))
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
        efforts = np.array([least_forces(load, np.vstack([hold.pushes[fit], *helping]))[1] for load, helping in cases])
        if (cost := costs[fit] + P.l_w * np.sqrt((efforts**2).mean())) < best:
            best, hold.choice = cost, int(fit)


def grip_wrenches(holds: Sequence[Hold], loads: Loads, weight: float, frames: int) -> Array:
    """What each link of each hand applies to one object (frames, hands, links, 6), about the world's origin."""
    wrenches = np.zeros((frames, 2, len(holds[0].hand.tips), 6))
    previous: list[Hold] = []
    for frame in range(frames):
        if not (active := [hold for hold in holds if frame in hold.frames]):
            continue
        if frame % 3 and active == previous:
            wrenches[frame] = wrenches[frame - 1]
            continue
        previous = active
        pushes = np.vstack([hold.pushes[hold.choice] for hold in active])
        amounts = least_forces(loads.at(frame), pushes, P.ff_pre / weight + P.ff_pre_w)[0]
        sides = np.concatenate([np.full(len(hold.pushing[hold.choice]), hold.side) for hold in active])
        links = np.concatenate([hold.pushing[hold.choice] for hold in active])
        np.add.at(wrenches[frame], (sides, links), pushes * amounts[:, None] * weight / loads.scale)
    pose = loads.track.at(np.s_[:, None, None])
    wrenches = smooth(wrenches, 1.5)
    forces = rotate(pose.rotations, wrenches[..., 3:])
    return np.concatenate([rotate(pose.rotations, wrenches[..., :3]) + cross(pose.place(loads.centre), forces), forces], -1)
