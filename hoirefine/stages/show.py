"""All that is known about one clip."""

from pathlib import Path

from msgspec import Struct

from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.decided import has_lapsed, left_out, with_decision
from hoirefine.stages.selection import current, named
from hoirefine.stages.settings import last_used
from hoirefine.stages.status import waits_for
from hoirefine.stages.summary import repair_figures
from hoirefine.store.decisions import Decision, Decisions, read_decisions
from hoirefine.store.manifest import Attempt, Fault
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.required import GROUPS, required_contacts
from hoirefine.tracking.rules import own_failure
from hoirefine.tracking.stretches import stretches


class ObjectFacts(Struct, frozen=True):
    """`contacts` has the first and last frames of each stretch in which a group of parts has to touch the object."""

    name: str
    mass: float
    mass_assumed: bool
    contacts: dict[str, list[tuple[int, int]]]


class RolloutFacts(Struct, frozen=True):
    """`rule` and `frame` are what ends the rollout under the filter's last thresholds; None if its frames pass."""

    maker: str
    body: str
    seed: int
    frames: tuple[int, int]
    rule: str | None
    frame: int | None
    figures: dict[str, float]
    file: Path


class StretchFacts(Struct, frozen=True):
    """`name` is the one that `load` and the exports use. `rollout` counts the clip's rollouts from 1."""

    name: str
    frames: tuple[int, int]
    rollout: int


class ClipFacts(Struct, frozen=True):
    """The clip is `kept`, has a `fault`, or is `pending` for a command. `figures` are the capture's.

    `repaired` has those of its best rollout, or of its stretches.
    `decision` is a person's, if one holds. One that was made on another rollout has `lapsed`.
    A clip with a fault may have `stretches` that are kept, between the frames `left_out`.
    """

    clip: str
    subject: str
    split: str
    approximate_body: bool
    frames: int
    notes: tuple[str, ...]
    kept: bool
    fault: Fault | None
    pending: str | None
    decision: Decision | None
    lapsed: bool
    objects: list[ObjectFacts]
    figures: dict[str, float]
    rollouts: list[RolloutFacts]
    file: Path | None
    repaired: dict[str, float]
    body: str
    stretches: list[StretchFacts]
    left_out: list[Fault]


def show(clip: str, *, workspace: Path | str | None = None, from_: str | None = None) -> ClipFacts:
    """One clip as far as it has come, or as it is in the artifact `from_`. One that is refined gets its verdict."""
    opened = Workspace(workspace)
    entry = named(opened.artifact(from_).entries if from_ else current(opened), clip)
    decisions = Decisions() if from_ else read_decisions(opened)
    limits = last_used(opened, "filtered", Limits)
    if not from_ and entry.attempts and waits_for(entry) == "filter":
        from hoirefine.stages.filter import judge_clip

        entry = judge_clip(opened, entry, limits)
    entry = entry if from_ else with_decision(entry, decisions)
    objects, rollouts = [], []
    if entry.capture:
        stored = opened.read(entry)
        objects = [
            ObjectFacts(moving.name, moving.mass, moving.mass_assumed, _contacts(stored.zones, index))
            for index, moving in enumerate(stored.capture.objects)
        ]
        rollouts = [_facts(opened, *pair, limits) for pair in zip(entry.attempts, stored.rollouts, strict=True)]
    numbers = {attempt.rollout: number for number, attempt in enumerate(entry.attempts, 1)}
    return ClipFacts(
        clip=entry.id,
        subject=entry.subject,
        split=entry.split,
        approximate_body=entry.approximate_body,
        frames=entry.frames,
        notes=entry.notes,
        kept=bool(entry.kept),
        fault=entry.fault,
        pending=waits_for(entry),
        decision=entry.decision,
        lapsed=has_lapsed(entry, decisions),
        objects=objects,
        figures=entry.figures,
        rollouts=rollouts,
        file=opened.files.path(entry.capture) if entry.capture else None,
        repaired=repair_figures(entry),
        body=opened.body(entry).name,
        stretches=[StretchFacts(entry.name_of(s), s.frames, numbers[s.rollout]) for s in entry.kept_stretches],
        left_out=left_out(entry),
    )


def _contacts(zones: Zones | None, index: int) -> dict[str, list[tuple[int, int]]]:
    if zones is None:
        return {}
    required = zip(GROUPS, required_contacts(zones)[..., index].T, strict=True)
    return {group: [(run[0], run[-1]) for run in stretches(flags)] for group, flags in required}


def _facts(workspace: Workspace, attempt: Attempt, rollout: Rollout, limits: Limits) -> RolloutFacts:
    failure = own_failure(rollout, limits, whole=not attempt.span)
    return RolloutFacts(
        maker=rollout.trajectory.maker,
        body=rollout.trajectory.body,
        seed=attempt.seed,
        frames=(rollout.frames[0], rollout.frames[-1]),
        rule=str(failure.rule) if failure else None,
        frame=failure.frame if failure else None,
        figures=attempt.figures,
        file=workspace.files.path(attempt.rollout),
    )
