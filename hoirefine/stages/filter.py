"""Keep or reject each refined clip from its stored measures, as the artifact `filtered`."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hoirefine.judging.choice import ranked
from hoirefine.motion.cutting import cut, cut_rollout
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.bodies import latest_body, played_by
from hoirefine.stages.contacts import update_contacts
from hoirefine.stages.decided import Decided, tally_decisions, with_decision
from hoirefine.stages.selection import Clips, can_be_judged, carried_over, select
from hoirefine.stages.settings import Config, Settings, as_json, last_used, read_settings
from hoirefine.stages.summary import FilterSummary, tally_verdicts
from hoirefine.store.decisions import read_decisions
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Artifact, Entry, Fault, Stretch
from hoirefine.store.workspace import Workspace
from hoirefine.tracking import summary
from hoirefine.tracking.iet import Rule
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.parting import parted
from hoirefine.tracking.verdict import REVISION, Verdict, verdict

SECONDS_PER_FRAME = 0.0002
NOT_REFINED = Fault(
    "not refined", "It was skipped for a fault that these thresholds allow. Run `hoirefine refine`.", None, "incomplete"
)


class CuratedSummary(FilterSummary, frozen=True, kw_only=True):
    """A clip that fails is in `faults` and not in `kept`, also if it was kept `by_hand`."""

    by_hand: Decided


def filter(
    *,
    workspace: Path | str | None = None,
    from_: str | None = None,
    clips: Clips = None,
    config: Config = None,
    jobs: int | None = None,
    progress: bool = True,
) -> CuratedSummary:
    """Judge each clip by its best rollout. Nothing is simulated, and clips that are not refined stay pending.

    Of a clip that fails, each good stretch is kept that is long enough and holds an interaction.
    A decision made in the viewer holds for as long as the rollout that was seen is the best.
    """
    settings = read_settings(config)
    batch = Batch(Workspace(workspace), jobs, progress=progress)
    parents, inputs = _inputs(batch, from_, settings)
    chosen = select(inputs.values(), clips)
    artifact, computed = _filter(batch, parents, inputs, chosen, settings.filter or Limits())
    entries = [artifact.entries[entry.id] for entry in chosen]
    by_hand = {"by_hand": tally_decisions(entries, read_decisions(batch.workspace))}
    return msgspec.convert(tally_verdicts(artifact, entries, computed) | by_hand, CuratedSummary)


def update_filter(batch: Batch, settings: Settings) -> Artifact:
    """Unless thresholds are given, verdicts that still hold stay, and the rest are given with the last thresholds."""
    parents, inputs = _inputs(batch, None, settings)
    afresh = settings.filter or _predates_a_setting(batch.workspace)
    earlier = {} if afresh else carried_over(batch.workspace, "filtered", inputs)
    settled = {name for name, entry in earlier.items() if not entry.fault or entry.fault.rule}
    chosen = [entry for entry in inputs.values() if entry.id not in settled]
    return _filter(batch, parents, inputs, chosen, limits_in_force(batch.workspace, settings))[0]


def _predates_a_setting(workspace: Workspace) -> bool:
    """Whether the latest verdicts were given before one of today's rules existed."""
    names = workspace.names("filtered")
    return bool(names and as_json(Limits()).keys() - workspace.header(names[-1]).settings.keys())


def limits_in_force(workspace: Workspace, settings: Settings) -> Limits:
    return settings.filter or last_used(workspace, "filtered", Limits)


def judge_clips(batch: Batch, entries: Iterable[Entry], limits: Limits) -> tuple[dict[str, Entry], int]:
    """Each entry with its verdict and its best attempt first. One with no attempt is judged by its capture alone."""
    plain = as_json(limits)

    def task(entry: Entry) -> Task[Entry]:
        work = partial(judge_clip, batch.workspace, entry, limits)
        return Task(result_key("filter", REVISION, entry, plain), work, entry.frames * SECONDS_PER_FRAME)

    bare = [replace(entry, fault=None, kept=(), stretches=(), left_out=(), decision=None) for entry in entries]
    judged, computed = batch.update("Judging", bare, task)
    decisions = read_decisions(batch.workspace)
    return {name: with_decision(entry, decisions) for name, entry in judged.items()}, computed


def _inputs(batch: Batch, from_: str | None, settings: Settings) -> tuple[list[Artifact], dict[str, Entry]]:
    workspace = batch.workspace
    if from_:
        refined = workspace.artifact(from_, ["refined"])
        return [refined], refined.entries
    raw = workspace.artifact("raw")
    contacts = update_contacts(batch, raw, list(raw.entries.values()), settings.contacts)
    parents = [parent for parent in (contacts, workspace.latest("refined")) if parent]
    inputs = played_by(latest_body(workspace), contacts.entries)
    return parents, inputs | carried_over(workspace, "refined", inputs)


def _filter(
    batch: Batch, parents: list[Artifact], inputs: dict[str, Entry], chosen: list[Entry], limits: Limits
) -> tuple[Artifact, int]:
    judged, computed = judge_clips(batch, (entry for entry in chosen if can_be_judged(entry)), limits)
    judged |= {name: replace(e, fault=NOT_REFINED) for name, e in judged.items() if not e.attempts and not e.fault}
    with batch.workspace.lock():
        verdicts = inputs | carried_over(batch.workspace, "filtered", inputs) | judged
        decisions = read_decisions(batch.workspace)
        entries = [with_decision(entry, decisions) for entry in verdicts.values()]
        artifact = batch.workspace.publish("filtered", entries, parents, as_json(limits))
    for remark in tally_decisions(entries, decisions).remarks():
        batch.reporter.say(remark)
    return artifact, computed


def judge_clip(workspace: Workspace, entry: Entry, limits: Limits) -> Entry:
    """The attempts at the whole clip come first, from the best, and then the others in order of time."""
    capture, zones = workspace.capture(entry), workspace.zones(entry)
    attempts = dict(zip(workspace.rollouts(entry), entry.attempts, strict=True))
    order = ranked(attempts, limits) if len(attempts) > 1 else list(attempts)
    order.sort(key=lambda each: each.frames.start if attempts[each].span else -1)
    result = verdict(capture, zones, next(iter(order), None), limits)
    entry = replace(entry, attempts=tuple(attempts[each] for each in order))
    if result.kept:
        return replace(entry, kept=(Stretch(entry.attempts[0].rollout, result.frames),))
    if not order:
        return replace(entry, fault=as_fault(result)) if result.rule == Rule.CAPTURE else entry
    runs, verdicts = parted(capture, zones, order, limits)
    stretches = []
    for run, index in runs:
        figures = summary.after(cut(capture, run), cut_rollout(order[index], run), workspace.body(entry))
        stretches.append(Stretch(entry.attempts[index].rollout, (run[0], run[-1]), asdict(figures)))
    left_out = tuple(fault for fault in map(as_fault, verdicts) if fault)
    return replace(entry, fault=as_fault(result), stretches=tuple(stretches), left_out=left_out)


def as_fault(said: Verdict) -> Fault | None:
    return None if said.kept else Fault(said.cause, said.message, (int(said.frames[0]), int(said.frames[1])), said.rule)
