"""Repair clips, as the artifact `refined`."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from hoirefine.errors import ConfigError
from hoirefine.repair.config import RepairConfig
from hoirefine.stages.batch import Batch
from hoirefine.stages.contacts import update_contacts
from hoirefine.stages.filter import judge_clips, limits_in_force
from hoirefine.stages.planning import SECONDS_PER_MOTION_SECOND, plan_clips
from hoirefine.stages.selection import Clips, can_be_judged, carried_over, select, spread
from hoirefine.stages.settings import Config, as_json, read_settings
from hoirefine.stages.summary import RefineSummary, tally_verdicts
from hoirefine.store.manifest import Artifact, Attempt, Entry
from hoirefine.store.workspace import Workspace


def refine(
    *,
    workspace: Path | str | None = None,
    effort: Literal["fast", "default", "thorough"] | None = None,
    sample: int | None = None,
    treat_rigid: Sequence[str] | str = (),
    from_: str | None = None,
    clips: Clips = None,
    config: Config = None,
    seed: int = 0,
    jobs: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> RefineSummary:
    """Plan controls with which the simulator plays each clip, unassisted.

    Each run with other settings or another seed adds an attempt to a clip, and the best attempt stands for it.
    Clips with a soft object are skipped, unless `treat_rigid` names it.
    """
    settings = read_settings(config)
    if effort not in (None, *SECONDS_PER_MOTION_SECOND) or seed < 0:
        raise ConfigError(f"effort must be one of {', '.join(SECONDS_PER_MOTION_SECOND)}, and seed 0 or more.")
    repair = settings.refine or RepairConfig()
    repair = dataclasses.replace(repair, effort=effort) if effort else repair
    opened = Workspace(workspace)
    batch, limits = Batch(opened, jobs, progress=progress, ray=ray), limits_in_force(opened, settings)

    parent = opened.artifact(from_ or "raw", ["raw", "contacts"])
    rigid = _rigid_names(treat_rigid, parent)
    chosen = spread(select(parent.entries.values(), clips), sample)
    if parent.name.startswith("raw"):
        parent = update_contacts(batch, parent, chosen, settings.contacts)
    chosen = [_treated(parent.entries[entry.id], rigid) for entry in chosen]
    plans = plan_clips(batch, [entry for entry in chosen if entry.zones], repair, limits, seed)

    merged = _with_earlier(opened, plans.entries, carried_over(opened, "refined", plans.entries))
    judged = judge_clips(batch, (entry for entry in merged.values() if entry.attempts), limits)[0]
    merged |= {name: replace(merged[name], attempts=entry.attempts) for name, entry in judged.items()}
    with opened.lock():  # another run may have added attempts in the meantime
        earlier = carried_over(opened, "refined", parent.entries)
        entries = parent.entries | earlier | _with_earlier(opened, merged, earlier, own_first=True)
        artifact = opened.publish("refined", entries.values(), [parent], as_json(repair), seed)

    for name, entry in plans.entries.items():
        if entry.fault and name in judged:
            batch.reporter.say(f"{entry.name} keeps its earlier attempts, and gets no new one: {entry.fault.message}")
    outcomes = [judged.get(entry.id, entries[entry.id]) for entry in chosen]
    details = {
        "judged": sum(map(can_be_judged, outcomes)),
        "motion_seconds": plans.motion_seconds,
        "convex_seconds": plans.convex_seconds,
        "planning_seconds": plans.planning_seconds,
    }
    return msgspec.convert(tally_verdicts(artifact.name, outcomes, plans.computed) | details, RefineSummary)


def _rigid_names(names: Sequence[str] | str, parent: Artifact) -> set[str]:
    wanted = {name.casefold() for name in ([names] if isinstance(names, str) else names)}
    entries = parent.entries.values()
    if unknown := wanted - {name.casefold() for entry in entries for name in entry.objects}:
        soft = ", ".join(sorted({name for entry in entries for name in entry.soft})) or "none"
        raise ConfigError(f"No clip has an object {min(unknown)!r} to treat as rigid. Soft objects: {soft}.")
    return wanted


def _treated(entry: Entry, rigid: set[str]) -> Entry:
    names = tuple(name for name in entry.soft if name.casefold() in rigid)
    return replace(
        entry, treated_rigid=names, notes=(*entry.notes, *(f"Treated the {name} as rigid" for name in names))
    )


def _with_earlier(
    workspace: Workspace, entries: dict[str, Entry], earlier: dict[str, Entry], *, own_first: bool = False
) -> dict[str, Entry]:
    """Add the earlier attempts whose files are still there. A clip that has any attempt has no fault."""
    merged = dict(entries)
    for name in entries.keys() & earlier.keys():
        new, old = entries[name], earlier[name]
        intact = [attempt for attempt in old.attempts if workspace.files.has(attempt.rollout, attempt.reference)]
        attempts: dict[str, Attempt] = {}
        for attempt in (*new.attempts, *intact) if own_first else (*intact, *new.attempts):
            attempts.setdefault(attempt.rollout, attempt)
        if intact and old.treated_rigid:
            new = replace(new, treated_rigid=old.treated_rigid, notes=old.notes)
        if attempts:
            merged[name] = replace(
                new, attempts=tuple(attempts.values()), figures=new.figures or old.figures, fault=None
            )
    return merged
