"""Plan the clips that have no stored plan for these settings."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hoirefine.motion.arrays import FPS
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Reference
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Rollout
from hoirefine.physics import convex
from hoirefine.repair import repair
from hoirefine.repair.config import RepairConfig
from hoirefine.repair.pieces import Piece
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.convex import convex_parts, undone
from hoirefine.stages.filter import SECONDS_PER_FRAME, judge_clips
from hoirefine.stages.settings import as_json
from hoirefine.stages.wording import count, duration
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Attempt, Entry, Fault
from hoirefine.store.unfinished import Unfinished
from hoirefine.store.workspace import Workspace
from hoirefine.tracking import summary, verdict
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.parting import feasible_frames

# First guesses for one core. The time left is measured as clips finish.
SECONDS_PER_MOTION_SECOND = {"fast": 1.2, "default": 1.9, "thorough": 2.8}
BYTES_PER_FRAME = 7000


@dataclass(frozen=True)
class Plans:
    """Each entry has attempts or a fault. The other fields are about the work of this run."""

    entries: dict[str, Entry]
    computed: int
    motion_seconds: float
    convex_seconds: float
    planning_seconds: float


class Part(NamedTuple):
    """Frames of a clip that are planned apart from its others."""

    entry: Entry
    frames: range


class Feasible(Struct, frozen=True):
    """The start and the stop of each part."""

    runs: list[tuple[int, int]]

    @property
    def files(self) -> list[str]:
        return []


def plan_clips(batch: Batch, entries: Sequence[Entry], config: RepairConfig, limits: Limits, seed: int) -> Plans:
    """Frames whose capture alone fails `limits` are not planned. The longest go first, so that cores end together."""
    workspace, rate = batch.workspace, SECONDS_PER_MOTION_SECOND[config.effort] / FPS
    method, outcomes = (repair.REVISION, convex.REVISION, as_json(config), seed), judge_clips(batch, entries, limits)[0]
    parts = {
        result_key("plan", method, entry.capture, entry.mended, entry.zones, entry.body, run.start, run.stop): Part(
            entry, run
        )
        for entry, run in _parts(batch, list(outcomes.values()), limits)
    }
    ends: dict[str, Entry | Fault | None] = {key: workspace.index.get(key, Entry) for key in parts}
    todo = sorted((key for key in parts if not ends[key]), key=lambda key: -len(parts[key].frames))
    clips = list({parts[key].entry.id: parts[key].entry for key in todo}.values())
    frames = sum(len(parts[key].frames) for key in todo)

    _announce(batch, len(clips), frames, frames * rate, [task.seconds for task in undone(batch, clips).values()])
    start = time.monotonic()
    hulls = convex_parts(batch, clips)
    decomposed = time.monotonic()

    tasks = {}
    cores = len(todo) if batch.cluster else batch.cores  # a cluster's spare cores are on other nodes
    for key, threads in zip(todo, share_cores(cores, len(todo)), strict=True):
        if isinstance(files := hulls[parts[key].entry.id], Fault):
            ends[key] = files
            continue
        work = partial(_plan, workspace, key, parts[key], files, config, seed, threads)
        tasks[key] = Task(key, work, len(parts[key].frames) * rate)
    ends |= batch.run("Planning", tasks, isolated=True)
    for key, (entry, run) in parts.items():
        outcomes[entry.id] = _with_part(outcomes[entry.id], end := ends[key])
        if isinstance(end, Fault) and len(run) < entry.frames:
            batch.reporter.say(f"Frames {run[0]} to {run[-1]} of {entry.name} get no plan: {end.message}")
    computed = len({parts[key].entry.id for key in tasks})
    return Plans(outcomes, computed, frames / FPS, decomposed - start, time.monotonic() - decomposed)


def _parts(batch: Batch, screened: list[Entry], limits: Limits) -> Iterator[Part]:
    """A sound clip is one part. One with fatal faults has those between them."""
    tasks = {
        entry.id: Task(
            result_key("feasible", verdict.REVISION, entry, as_json(limits)),
            partial(_feasible, batch.workspace, entry, limits),
            entry.frames * SECONDS_PER_FRAME,
        )
        for entry in screened
        if entry.fault and entry.fault.rule
    }
    found = batch.obtain("Screening", tasks, Feasible)
    for entry in screened:
        if not entry.fault:
            yield Part(entry, range(entry.frames))
        elif isinstance(feasible := found.get(entry.id), Feasible):
            yield from (Part(entry, range(*run)) for run in feasible.runs)


def _feasible(workspace: Workspace, entry: Entry, limits: Limits) -> Feasible:
    runs = feasible_frames(workspace.capture(entry), workspace.zones(entry), limits)
    return Feasible([(run.start, run.stop) for run in runs])


def _with_part(entry: Entry, end: Entry | Fault | None) -> Entry:
    """A clip that has any attempt has no fault."""
    if isinstance(end, Entry):
        return replace(entry, attempts=(*entry.attempts, *end.attempts), figures=end.figures, fault=None)
    return entry if entry.attempts else replace(entry, fault=end)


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


def _plan(
    workspace: Workspace, key: str, part: Part, hulls: list[str], config: RepairConfig, seed: int, threads: int
) -> Entry:
    (entry, frames), files, body = part, workspace.files, workspace.body(part.entry)
    capture, zones, saved = (
        workspace.capture(entry),
        workspace.zones(entry),
        Unfinished(workspace.path / "unfinished" / key, files, Piece),
    )
    solids = [files.get(file, ConvexParts) for file in hulls]
    attempts = [
        _attempt(workspace, capture, body, *found, as_json(config), seed)
        for found in repair.repairs(capture, zones, solids, body, config, seed, threads, frames, saved)
    ]
    entry = replace(entry, figures=asdict(summary.before(capture, zones)), attempts=tuple(attempts), fault=None)
    workspace.index.put(key, entry)  # before the pieces go
    saved.clear()
    return entry


def with_attempt(
    workspace: Workspace, entry: Entry, reference: Reference, rollout: Rollout, settings: dict[str, Any], seed: int
) -> Entry:
    """Store a rollout, as the entry's only attempt."""
    capture = workspace.capture(entry)
    attempt = _attempt(workspace, capture, workspace.body(entry), reference, rollout, settings, seed)
    return replace(entry, figures=asdict(summary.before(capture, workspace.zones(entry))), attempts=(attempt,))


def _attempt(
    workspace: Workspace,
    capture: Capture,
    body: Body,
    reference: Reference,
    rollout: Rollout,
    settings: dict[str, Any],
    seed: int,
) -> Attempt:
    files, first, frames = workspace.files, rollout.frames.start, len(reference.qpos)
    span = (first, first + frames - 1) if frames < capture.frames else None
    figures = asdict(summary.after(capture, rollout, body))
    return Attempt(files.put(rollout), files.put(reference), settings, seed, figures, rollout.trajectory.maker, span)
