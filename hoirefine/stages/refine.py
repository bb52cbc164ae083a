"""Repair clips, as the artifact `refined`."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from hoirefine.errors import ConfigError
from hoirefine.formats.text import folded
from hoirefine.learning.config import Preset, TeacherConfig
from hoirefine.repair.config import RepairConfig
from hoirefine.stages.batch import Batch
from hoirefine.stages.bodies import choose_body, played_by
from hoirefine.stages.contacts import update_contacts
from hoirefine.stages.filter import judge_clips, limits_in_force
from hoirefine.stages.planning import SECONDS_PER_MOTION_SECOND, plan_clips, screen_clips
from hoirefine.stages.selection import Clips, can_be_judged, carried_over, select, spread
from hoirefine.stages.settings import Config, as_json, read_settings
from hoirefine.stages.summary import RefineSummary, tally_verdicts
from hoirefine.store.manifest import Artifact, Attempt, Entry
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.iet import Rule
from hoirefine.tracking.limits import Limits


def refine(
    *,
    workspace: Path | str | None = None,
    effort: Literal["fast", "default", "thorough"] | None = None,
    sample: int | None = None,
    treat_rigid: Sequence[str] | str = (),
    body: Path | str = "human",
    body_file: Path | str | None = None,
    teachers: int = 0,
    minutes: float | None = None,
    hands: Literal["reduced", "full"] | None = None,
    preset: Preset = "default",
    student: Path | str | None = None,
    sim: str = "auto",
    isaac_python: Path | str | None = None,
    from_: str | None = None,
    clips: Clips = None,
    config: Config = None,
    seed: int = 0,
    jobs: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> RefineSummary:
    """Find controls with which the simulator plays each clip, unassisted.

    A `student` tries first, the planner takes the rest, and then at most `teachers` teachers train for `minutes`.
    Each run with other settings or another seed adds an attempt to a clip, and the best attempt stands for it.
    Clips with a soft object are skipped, unless `treat_rigid` names it.
    `body` is `human`, `g1` or the path of a TOML map. A robot needs its MJCF as `body_file`, once for each workspace.
    """
    settings = read_settings(config, preset)
    if effort not in (None, *SECONDS_PER_MOTION_SECOND) or seed < 0 or teachers < 0:
        raise ConfigError(
            f"effort must be one of {', '.join(SECONDS_PER_MOTION_SECOND)}, and seed and teachers 0 or more."
        )
    if not teachers and (minutes, hands, preset, sim, isaac_python) != (None, None, "default", "auto", None):
        raise ConfigError("--minutes, --hands, --preset and --sim are for teachers. Add --teachers N.")
    repair, teaching = settings.refine or RepairConfig(), settings.teachers or TeacherConfig()
    repair = dataclasses.replace(repair, effort=effort or repair.effort)
    teaching = dataclasses.replace(teaching, hands=hands or teaching.hands)
    opened = Workspace(workspace)
    batch, limits = Batch(opened, jobs, progress=progress, ray=ray), limits_in_force(opened, settings)

    parent = opened.artifact(from_ or "raw", ["raw", "contacts"])
    rigid, robot = _rigid_names(treat_rigid, parent), choose_body(opened, body, body_file)
    chosen = spread(select(parent.entries.values(), clips), sample)
    school = None
    if teachers:  # these import torch, which the planner does without
        from hoirefine.stages.grouping import group_clips
        from hoirefine.stages.teaching import School
        from hoirefine.stages.training import choose_site, seconds_of

        group_clips((entry for entry in chosen if entry.capture), teachers)  # too few are refused before any work
        site = choose_site(batch, sim, isaac_python)
        school = School(batch, teachers, teaching, site, seconds_of(minutes), limits, seed, robot)
    if parent.name.startswith("raw"):
        parent = update_contacts(batch, parent, chosen, settings.contacts, renew=True)
    parent = dataclasses.replace(parent, entries=played_by(robot, parent.entries))
    chosen = [_treated(parent.entries[entry.id], rigid) for entry in chosen]
    ready, played = [entry for entry in chosen if entry.zones], {}
    if student:
        from hoirefine.stages.student_first import try_student

        played = try_student(batch, ready, student, limits, seed)
    left = [entry for entry in ready if entry.id not in played]
    plans = (
        plan_clips(batch, left, repair, limits, seed)
        if teaching.plan or not school
        else screen_clips(batch, left, limits)
    )
    found = played | plans.entries
    artifact, judged = _record(batch, parent, found, limits, as_json(repair), seed)
    for name, entry in plans.entries.items():
        if entry.fault and name in judged:
            batch.reporter.say(f"{entry.name} keeps its earlier attempts, and gets no new one: {entry.fault.message}")

    details: dict[str, object] = {}
    if school and (pupils := _pupils(batch, artifact, found | judged)):
        stretches = {entry.id: replace(entry, attempts=(), kept=()) for entry in pupils if entry.parent}
        taught = school.teach(dataclasses.replace(parent, entries=parent.entries | stretches), pupils)
        for name, fault in taught.faults.items():
            batch.reporter.say(f"{name} has no teacher: {fault.message}")
        artifact, judged = _record(batch, parent, found | taught.entries, limits, as_json(repair), seed)
        details = {"teachers_artifact": taught.artifact, "teachers": taught.teachers}
    outcomes = [judged.get(entry.id, artifact.entries[entry.id]) for entry in chosen]
    details |= {
        "judged": sum(map(can_be_judged, outcomes)),
        "motion_seconds": plans.motion_seconds,
        "convex_seconds": plans.convex_seconds,
        "planning_seconds": plans.planning_seconds,
        "makers": dict(Counter(entry.attempts[0].maker for entry in outcomes if entry.kept)),
    }
    return msgspec.convert(tally_verdicts(artifact, outcomes, plans.computed) | details, RefineSummary)


def _record(
    batch: Batch, parent: Artifact, found: dict[str, Entry], limits: Limits, settings: dict[str, Any], seed: int
) -> tuple[Artifact, dict[str, Entry]]:
    """Publish new attempts beside the earlier ones. Also gives the verdict on each of these clips that has any."""
    workspace = batch.workspace
    merged = _with_earlier(workspace, found, carried_over(workspace, "refined", found))
    judged = judge_clips(batch, (entry for entry in merged.values() if entry.attempts), limits)[0]
    merged |= {name: replace(merged[name], attempts=entry.attempts) for name, entry in judged.items()}
    with workspace.lock():  # another run may have added attempts in the meantime
        earlier = carried_over(workspace, "refined", parent.entries)
        entries = parent.entries | earlier | _with_earlier(workspace, merged, earlier, own_first=True)
        return workspace.publish("refined", entries.values(), [parent], settings, seed), judged


def _pupils(batch: Batch, refined: Artifact, judged: dict[str, Entry]) -> list[Entry]:
    """Each stretch, and each clip that a teacher may yet play whole."""
    from hoirefine.stages.pupils import with_stretches

    def is_sound(entry: Entry) -> bool:
        in_pieces = entry.attempts and entry.attempts[0].span
        return not in_pieces and not (entry.fault and (entry.parent or entry.fault.rule == Rule.CAPTURE))

    found = filter(is_sound, with_stretches(batch, list(judged.values())))
    return [entry if entry.parent else replace(refined.entries[entry.id], fault=None) for entry in found]


def _rigid_names(names: Sequence[str] | str, parent: Artifact) -> set[str]:
    wanted = {folded(name) for name in ([names] if isinstance(names, str) else names)}
    entries = parent.entries.values()
    if unknown := wanted - {folded(name) for entry in entries for name in entry.objects}:
        soft = ", ".join(sorted({name for entry in entries for name in entry.soft})) or "none"
        raise ConfigError(f"No clip has an object {min(unknown)!r} to treat as rigid. Soft objects: {soft}.")
    return wanted


def _treated(entry: Entry, rigid: set[str]) -> Entry:
    names = tuple(name for name in entry.soft if folded(name) in rigid)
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
