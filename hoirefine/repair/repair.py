"""From a capture to motion that the simulator plays."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from hoirefine.errors import ClipError
from hoirefine.judging.choice import best
from hoirefine.judging.judge import judge
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Reference, Zones
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Rollout
from hoirefine.repair.config import EFFORTS, RepairConfig
from hoirefine.repair.pieces import PIECE, Job, Saved, joined, pieces
from hoirefine.repair.reference import Preparation
from hoirefine.repair.restarts import Restarts
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import HANDS
from hoirefine.tracking.rules import first_failure

REVISION = 6


def prepare(
    capture: Capture, zones: Zones, parts: Sequence[ConvexParts], body: Body, config: RepairConfig, seed: int
) -> Preparation:
    return Job(capture, zones, parts, body, EFFORTS[config.effort], seed).prepare(range(capture.frames))


def repair(
    capture: Capture,
    zones: Zones,
    parts: Sequence[ConvexParts],
    body: Body,
    config: RepairConfig,
    seed: int,
    threads: int = 1,
) -> tuple[Reference, Rollout]:
    """One rollout from the first frame. A clip that fails gives the attempt that got furthest."""
    return next(repairs(capture, zones, parts, body, config, seed, threads, range(capture.frames), {}))


def repairs(
    capture: Capture,
    zones: Zones,
    parts: Sequence[ConvexParts],
    body: Body,
    config: RepairConfig,
    seed: int,
    threads: int,
    frames: range,
    saved: Saved,
) -> Iterator[tuple[Reference, Rollout]]:
    """A rollout from the first of the `frames`, and then those from restarts that are long enough for a stretch.

    Each reference starts where its rollout does. The results do not depend on `threads`.
    """
    restarts, found = Restarts(capture, zones, frames), False
    with ThreadPoolExecutor(threads) as pool:
        job = Job(capture, zones, parts, body, EFFORTS[config.effort], seed, pool if threads > 1 else None)
        while todo := restarts.todo:
            played = _played(job, todo, saved, restarts.probing)
            if played and len(todo) == capture.frames <= PIECE.whole:
                played = _redrawn(job, played)
            if (restarts.after(played[1] if played else None) or not found) and played:
                found = True
                yield played
    if not found:
        raise ClipError(f"{capture.name}: the simulation diverges in its first frames.", "diverged")


def _played(job: Job, frames: range, saved: Saved, probing: float | None = None) -> tuple[Reference, Rollout] | None:
    if not (planned := list(pieces(job, frames, saved, probing))):
        return None
    reference, trajectory = joined(planned)
    del planned
    return reference, judge(job.capture, job.zones, job.body, trajectory)


def _redrawn(job: Job, played: tuple[Reference, Rollout]) -> tuple[Reference, Rollout]:
    """Retries keep all that led up to a failure, which may be its cause. Only grasps are drawn at random."""
    for draw in range(1, 1 + job.effort.redraws):
        if not (first_failure(played[1], Limits()) and played[1].measures.required[:, HANDS].any()):
            break
        if other := _played(replace(job, draw=draw), range(job.capture.frames), {}):
            played = played if best([played[1], other[1]]) is played[1] else other
    return played
