"""Choose a grasp for each stretch in which a hand holds an object."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.repair.hand_fit import Fits, Hand
from hoirefine.repair.loads import Load, Loads, friction_edges, least_forces
from hoirefine.repair.tracks import Track, smooth
from hoirefine.motion.rotations import cross, rotate
from hoirefine.tracking.stretches import bridged, stretches
from hoirefine.tune import P

SHORTEST = 5
LOAD_SAMPLES = 12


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


def _spare(frames: range, required: Array, driven: Array) -> int:
    """How many of the first frames a hand can use to arrive."""
    waited = 0
    while 0 <= (earlier := frames[0] - (waited + 1) * frames.step) < len(required) and required[earlier]:
        waited += 1
    idle = np.r_[driven[frames], True].argmax()
    at_edge = not 0 <= frames[0] - frames.step < len(required)
    return 0 if at_edge else int(max(min(P.h_late - waited, idle - P.h_ready, (len(frames) - SHORTEST) // 3), 0))


def _unhurried(frames: range, required: Array, driven: Array) -> range:
    return range(frames.start + _spare(frames, required, driven), frames.stop - _spare(frames[::-1], required, driven))


def _pushes(hand: Hand, fits: Fits, loads: Loads) -> tuple[list[Array], list[Array]]:
    """The wrenches that each fit can apply. Fingertips and links short of the surface count for less."""
    strength = np.where(hand.tips, P.l_tip, P.l_mid) * np.exp(-np.maximum(fits.gaps, 0) / P.l_gap)
    strength[:, 0] /= P.l_mid
    pushes = loads.pushes(fits.points[:, :, None], friction_edges(-fits.normals, P.l_mu)) * strength[..., None, None]
    links = [np.flatnonzero(counts > 0.1) for counts in strength]
    return [fit[used].reshape(-1, 6) for fit, used in zip(pushes, links, strict=True)], [np.repeat(used, 4) for used in links]


def find_holds(
    side: int, item: int, hand: Hand, wrist: Track, required: Array, driven: Array, loads: Loads, count: int, rng: np.random.Generator
) -> list[Hold]:
    """`wrist` is the captured wrist in the object's frame."""
    holds = []
    for frames in steady_stretches(wrist.place(hand.centre), required):
        frames = _unhurried(frames, required, driven)
        fits = hand.fit(wrist.at(frames).mean(), count if len(frames) > 15 else count // 3, rng)
        holds.append(Hold(side, item, frames, hand, fits, *_pushes(hand, fits, loads), int(fits.costs.argmin())))
    return holds


def choose(hold: Hold, holds: Sequence[Hold], loads: Loads) -> None:
    """Take the fit that is near the capture and moves the object with little effort, given the other hand's."""
    frames = np.linspace(hold.frames.start, hold.frames.stop - 1, 2 * LOAD_SAMPLES + 1)[1::2].astype(int)
    others = [other for other in holds if other is not hold and other.item == hold.item]
    cases = [
        (replace(load := loads.at(frame), needed=load.needed + jolt), [other.pushes[other.choice] for other in others if frame in other.frames])
        for frame, jolt in zip(frames, P.l_jolt * np.vstack([np.eye(6), -np.eye(6)]), strict=True)
    ]
    costs = hold.fits.costs + [P.g_loose * (len(pushes) == 0) for pushes in hold.pushes]
    for fit, penalty in hold.tried.items():
        costs[fit] += penalty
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
        load, preload = loads.at(frame), P.ff_pre / weight + P.ff_pre_w
        amounts = least_forces(load, pushes, preload * P.ff_ext)[0]
        amounts += least_forces(Load(np.zeros(6), load.floor[:0], frame), pushes, preload * (1 - P.ff_ext))[0]
        sides = np.concatenate([np.full(len(hold.pushing[hold.choice]), hold.side) for hold in active])
        links = np.concatenate([hold.pushing[hold.choice] for hold in active])
        np.add.at(wrenches[frame], (sides, links), pushes * amounts[:, None] * weight / loads.scale)
    pose = loads.track.at(np.s_[:, None, None])
    wrenches = smooth(wrenches, 1.5)
    forces = rotate(pose.rotations, wrenches[..., 3:])
    return np.concatenate([rotate(pose.rotations, wrenches[..., :3]) + cross(pose.place(loads.centre), forces), forces], -1)
