"""The good stretches of rollouts that do not pass whole."""

from collections.abc import Sequence

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.cutting import cut_measures
from hoirefine.motion.rollout import Measures, Rollout
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import ANY_PART
from hoirefine.tracking.rules import broken_means, broken_rules, lost_frames
from hoirefine.tracking.stretches import marked, stretches, without_blips

# A body that topples, or an object that slips, gains over so many metres of error in so many frames.
GROWTH, GROWTH_FRAMES = 0.02, 5
FLICKER = 2  # frames without a required contact that are no sign of a drop
# Frames cut before the first sign of a failure. A topple's error grows fivefold in them.
RUN_UP = 15


def holds_interaction(contact: Array, driven: Array, limits: Limits) -> bool:
    """Enough frames of contact, or the whole of a short push such as a kick. Both flags are (frames, objects)."""
    touched, pushed = np.asarray(contact.any(1)), np.asarray((contact & driven).any(1))
    inner = (run for run in stretches(touched) if run.start > 0 and run.stop < len(touched))
    return bool(touched.sum() >= limits.stretch_contact_frames) or any(pushed[run].any() for run in inner)


def _steady(measures: Measures, limits: Limits) -> Array:
    """The states in which nothing is falling, slipping or astray, and which are among others like them."""
    errors = np.c_[measures.body_error, measures.object_error]
    earlier = errors[np.maximum(np.arange(len(errors)) - GROWTH_FRAMES, 0)]
    calm = (
        (errors - earlier <= GROWTH).all(1)
        & (measures.body_error <= limits.body_distance / 2)
        & (measures.object_error <= limits.mean_object_error).all(1)
        & (lost_frames(measures) <= FLICKER).all((1, 2))
    )
    return without_blips(calm, GROWTH_FRAMES)


def _around(bad: Array, steady: Array) -> Array:
    """The bad states, with all from before their onset until the motion is steady again."""
    spells = (run for run in stretches(bad | ~steady) if bad[run].any())
    return marked((range(run.start - RUN_UP, run.stop) for run in spells), len(bad))


def good_frames(rollout: Rollout, usable: Array, limits: Limits) -> list[range]:
    """Runs of the capture's `usable` frames that are long enough, pass every rule, and start and end steady."""
    measures, frames, found = rollout.measures, rollout.frames, []
    steady, broken = _steady(measures, limits), np.asarray(broken_rules(measures, limits).any(1))
    broken[-1] |= not steady[-1]
    pending = stretches(usable[frames.start : frames.stop] & ~_around(broken, steady))
    while pending:
        run = pending.pop()
        if not len(calm := np.flatnonzero(steady[run])):
            continue
        if len(run := run[calm[0] : calm[-1] + 1]) < limits.stretch_frames:
            continue
        if not (failing := next(broken_means(cut_measures(measures, run), limits), None)):
            found.append(frames[run.start : run.stop])
            continue
        over = failing[1]
        worst = max(stretches(over > 0), key=lambda spell: over[spell].sum(), default=range(len(run)))
        pending += [run[rest.start : rest.stop] for rest in stretches(~_around(marked([worst], len(run)), steady[run]))]
    return sorted(found, key=lambda run: run.start)


def best_stretches(
    rollouts: Sequence[Rollout], usable: Array, driven: Array, limits: Limits
) -> list[tuple[range, int]]:
    """Stretches that do not overlap, in order, each with the index of its rollout. The best rollouts choose first."""
    usable, found = usable.copy(), []

    def offered(index: int) -> list[range]:
        measures, start = rollouts[index].measures, rollouts[index].frames.start
        contact = (measures.required & measures.touching)[:, ANY_PART]
        runs = good_frames(rollouts[index], usable, limits)
        return [r for r in runs if holds_interaction(contact[r.start - start : r.stop - start], driven[r], limits)]

    for index in sorted(range(len(rollouts)), key=lambda index: -sum(map(len, offered(index)))):
        for run in offered(index):
            usable[run] = False
            found.append((run, index))
    return sorted(found, key=lambda each: each[0].start)
