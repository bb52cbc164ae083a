"""From a capture to motion that the simulator plays."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from hoirefine.errors import ClipError
from hoirefine.judging.judge import judge
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Reference, Zones
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Rollout
from hoirefine.repair.config import EFFORTS, RepairConfig
from hoirefine.repair.pieces import Job, Saved, joined, pieces
from hoirefine.repair.reference import Preparation
from hoirefine.repair.restarts import Restarts

REVISION = 5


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
            if not (planned := list(pieces(job, todo, saved, restarts.probing))):
                restarts.after(None)
                continue
            reference, trajectory = joined(planned)
            del planned
            rollout = judge(capture, zones, body, trajectory)
            if restarts.after(rollout) or not found:
                found = True
                yield reference, rollout
    if not found:
        raise ClipError(f"{capture.name}: the simulation diverges in its first frames.", "diverged")
