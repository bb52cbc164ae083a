"""What a command returns, and prints with `--json`."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from msgspec import Struct

from hoirefine.motion.units import FPS
from hoirefine.stages.decided import left_out
from hoirefine.store.manifest import HUMAN, Artifact, Entry, Fault


class Summary(Struct, frozen=True, kw_only=True):
    """`clips` counts those that were asked for: each is `done`, `pending` or has one of the `faults`.

    `computed` counts the clips that this run worked on; the others' results were already stored.
    `approximate_body` lists those that are done, and were read without their body model.
    """

    artifact: str
    clips: int
    done: int
    computed: int
    pending: list[str]
    faults: dict[str, Fault]
    causes: dict[str, int]
    approximate_body: list[str]


class IngestSummary(Summary, frozen=True, kw_only=True):
    """`replaced` clips were in the workspace with other content. `soft` objects and `notes` count their clips."""

    motion_seconds: float
    replaced: list[str]
    assumed_masses: dict[str, float]
    soft: dict[str, int]
    notes: dict[str, int]


class Stretches(Struct, frozen=True):
    """What is kept of the clips that fail as a whole, and so are in `faults` too.

    By clip, `kept` has the first and the last frame of each stretch, and `left_out` says why the rest is not kept.
    `seconds` is the length of all stretches, and `clip_seconds` that of their clips.
    """

    count: int
    seconds: float
    clip_seconds: float
    kept: dict[str, list[tuple[int, int]]]
    left_out: dict[str, list[Fault]]


class PlayedSummary(Summary, frozen=True, kw_only=True):
    """`done` counts whole clips only. `body` is the one that plays them."""

    stretches: Stretches
    body: str = HUMAN


class FilterSummary(PlayedSummary, frozen=True, kw_only=True):
    """`before` and `after` are the means of the kept clips' figures, as captured and as repaired."""

    kept: list[str]
    before: dict[str, float]
    after: dict[str, float]


class TeacherSummary(Struct, frozen=True):
    """Over all its runs. `success` and `duration` are shares, in the check that it did best in."""

    name: str
    clips: int
    samples: int
    seconds: float
    success: float
    duration: float


class RefineSummary(FilterSummary, frozen=True, kw_only=True):
    """`kept` is what `filter` would keep; `judged` counts those and the clips that it would reject by a rule.

    Times are this run's wall clock, and `motion_seconds` is what it planned in that time.
    `makers` counts the kept clips by whose rollout stands for them: a plan's, a teacher's or a student's.
    """

    judged: int
    motion_seconds: float
    convex_seconds: float
    planning_seconds: float
    makers: dict[str, int] = {}
    teachers_artifact: str | None = None
    teachers: list[TeacherSummary] = []


class ExportSummary(PlayedSummary, frozen=True, kw_only=True):
    """`exported` gives the name in `folder` of each clip and stretch. Those `removed` are no longer kept.

    `betas` counts the clips of an SMPL-X export by where their shape is from.
    """

    folder: str
    exported: dict[str, str]
    removed: list[str]
    betas: dict[str, int]


def tally(artifact: str, entries: Iterable[Entry], done: Iterable[Entry], computed: int) -> dict[str, object]:
    """The fields of a `Summary`."""
    entries, finished = sorted(entries, key=lambda entry: entry.id), {entry.id for entry in done}
    faults = {entry.id: entry.fault for entry in entries if entry.fault}
    return {
        "artifact": artifact,
        "clips": len(entries),
        "done": len(finished),
        "computed": computed,
        "pending": [entry.id for entry in entries if not entry.fault and entry.id not in finished],
        "faults": faults,
        "causes": causes(faults.values()),
        "approximate_body": [entry.id for entry in entries if entry.approximate_body and entry.id in finished],
    }


def tally_stretches(entries: Iterable[Entry]) -> Stretches:
    parted = sorted((entry for entry in entries if entry.kept_stretches), key=lambda entry: entry.id)
    kept = {entry.id: [stretch.frames for stretch in entry.kept_stretches] for entry in parted}
    return Stretches(
        count=sum(map(len, kept.values())),
        seconds=sum(last + 1 - first for runs in kept.values() for first, last in runs) / FPS,
        clip_seconds=sum(entry.frames for entry in parted) / FPS,
        kept=kept,
        left_out={entry.id: left_out(entry) for entry in parted},
    )


def tally_verdicts(artifact: Artifact, entries: list[Entry], computed: int) -> dict[str, object]:
    """The fields of a `FilterSummary`."""
    kept = [entry for entry in entries if entry.kept]
    return tally(artifact.name, entries, kept, computed) | {
        "body": artifact.header.body,
        "stretches": tally_stretches(entries),
        "kept": sorted(entry.id for entry in kept),
        "before": _means([entry.figures for entry in kept]),
        "after": _means([entry.attempts[0].figures for entry in kept]),
    }


def repair_figures(entry: Entry) -> dict[str, float]:
    """Of the best rollout, or the mean of the clip's stretches by their length."""
    if not entry.stretches:
        return entry.attempts[0].figures if entry.attempts else {}
    rows, lengths = (
        [each.figures for each in entry.stretches],
        [each.frames[1] + 1 - each.frames[0] for each in entry.stretches],
    )
    return {name: fmean([row[name] for row in rows], lengths) for name in rows[0]}


def causes(faults: Iterable[Fault]) -> dict[str, int]:
    return dict(Counter(fault.cause for fault in faults).most_common())


def _means(rows: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}
