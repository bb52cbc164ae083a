"""Plan the clips that have no stored plan for these settings."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace

from hoirefine.motion.arrays import FPS
from hoirefine.motion.clip import Reference
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Rollout
from hoirefine.physics import convex
from hoirefine.repair import repair
from hoirefine.repair.config import RepairConfig
from hoirefine.stages.batch import Batch, Task, settle
from hoirefine.stages.convex import convex_parts, undone
from hoirefine.stages.filter import judge_clips
from hoirefine.stages.settings import as_json
from hoirefine.stages.wording import count, duration
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Attempt, Entry, Fault
from hoirefine.store.workspace import Workspace
from hoirefine.tracking import summary
from hoirefine.tracking.limits import Limits

# First guesses for one core. The time left is measured as clips finish.
SECONDS_PER_MOTION_SECOND = {"fast": 1.2, "default": 1.9, "thorough": 2.8}
BYTES_PER_FRAME = 7000


@dataclass(frozen=True)
class Plans:
    """Each entry has one attempt or a fault. The other fields are about the work of this run."""

    entries: dict[str, Entry]
    computed: int
    motion_seconds: float
    convex_seconds: float
    planning_seconds: float


def plan_clips(batch: Batch, entries: Sequence[Entry], config: RepairConfig, limits: Limits, seed: int) -> Plans:
    """Clips whose capture alone fails `limits` are not planned. The longest go first, so that cores end together."""
    workspace, rate = batch.workspace, SECONDS_PER_MOTION_SECOND[config.effort] / FPS
    method = repair.REVISION, convex.REVISION, as_json(config), seed
    keys = {entry.id: result_key("plan", method, entry.capture, entry.zones, entry.body) for entry in entries}
    outcomes = {name: entry for name, key in keys.items() if (entry := workspace.index.get(key, Entry))}
    outcomes |= (screened := judge_clips(batch, (entry for entry in entries if entry.id not in outcomes), limits)[0])
    todo = sorted((entry for entry in screened.values() if not entry.fault), key=lambda entry: -entry.frames)
    frames = sum(entry.frames for entry in todo)

    _announce(batch, len(todo), frames, frames * rate, [task.seconds for task in undone(batch, todo).values()])
    start = time.monotonic()
    parts = convex_parts(batch, todo)
    decomposed = time.monotonic()

    tasks = {}
    cores = len(todo) if batch.cluster else batch.cores  # a cluster's spare cores are on other nodes
    for entry, threads in zip(todo, share_cores(cores, len(todo)), strict=True):
        if isinstance(files := parts[entry.id], Fault):
            outcomes[entry.id] = replace(entry, fault=files)
            continue
        work = partial(_plan, workspace, entry, files, config, seed, threads)
        tasks[entry.id] = Task(keys[entry.id], work, entry.frames * rate)
    outcomes |= {name: settle(outcomes[name], end) for name, end in batch.run("Planning", tasks, isolated=True).items()}
    return Plans(outcomes, len(tasks), frames / FPS, decomposed - start, time.monotonic() - decomposed)


def screen_clips(batch: Batch, entries: Sequence[Entry], limits: Limits) -> Plans:
    """No plans: only the faults of the clips whose capture alone fails `limits`."""
    return Plans(judge_clips(batch, entries, limits)[0], 0, 0, 0, 0)


def share_cores(cores: int, clips: int) -> list[int]:
    """The threads of each clip, longest first: one each, and any spare cores in turn."""
    return [max(1, cores // clips + (rank < cores % clips)) for rank in range(clips)]


def _announce(batch: Batch, clips: int, frames: int, planning: float, decompositions: list[float]) -> None:
    if not clips:
        return
    seconds = planning / batch.cores + sum(decompositions) / max(1, min(batch.cores, len(decompositions)))
    batch.reporter.say(
        f"Refining {count(clips, 'clip')} ({duration(frames / FPS)} of motion) on {count(batch.cores, 'core')}: "
        f"expect about {duration(seconds)} and {frames * BYTES_PER_FRAME / 1e6:,.0f} MB. "
        "If it is stopped, the same command resumes."
    )


def _plan(workspace: Workspace, entry: Entry, parts: list[str], config: RepairConfig, seed: int, threads: int) -> Entry:
    files, capture, zones = workspace.files, workspace.capture(entry), workspace.zones(entry)
    hulls = [files.get(file, ConvexParts) for file in parts]
    reference, rollout = repair.repair(capture, zones, hulls, workspace.body(entry), config, seed, threads)
    return with_attempt(workspace, entry, reference, rollout, as_json(config), seed)


def with_attempt(
    workspace: Workspace, entry: Entry, reference: Reference, rollout: Rollout, settings: dict[str, Any], seed: int
) -> Entry:
    """Store a rollout, as the entry's only attempt."""
    files, capture, maker = workspace.files, workspace.capture(entry), rollout.trajectory.maker
    before = summary.before(capture, workspace.zones(entry))
    after = summary.after(capture, rollout, workspace.body(entry))
    attempt = Attempt(files.put(rollout), files.put(reference), settings, seed, asdict(after), maker)
    return replace(entry, figures=asdict(before), attempts=(attempt,))
