"""What a workspace holds, and what is left to do. It reads only manifests, so it is quick at any size."""

from pathlib import Path

from msgspec import Struct

from hoirefine.stages.bodies import latest_body_name
from hoirefine.stages.decided import Decided, tally_decisions, with_decision
from hoirefine.stages.selection import current
from hoirefine.stages.summary import Stretches, causes, tally_stretches
from hoirefine.store.decisions import read_decisions
from hoirefine.store.manifest import Entry, Fault, Header
from hoirefine.store.workspace import Workspace


class Status(Struct, frozen=True):
    """Each clip is `kept`, has one of the `faults`, or is `pending`: counted under the command that it waits for.

    That is for the `body` of the latest `refine`. Clips with a fault may have `stretches` that are kept.
    """

    workspace: Path
    artifacts: list[Header]
    clips: int
    frames: int
    approximate_bodies: int
    kept: int
    pending: dict[str, int]
    faults: dict[str, Fault]
    causes: dict[str, int]
    by_hand: Decided
    stretches: Stretches
    body: str


def status(*, workspace: Path | str | None = None) -> Status:
    """The artifacts, and how far the clips have come."""
    opened = Workspace(workspace)
    decisions = read_decisions(opened)
    entries = [with_decision(entry, decisions) for entry in current(opened).values()]
    waiting = [waits_for(entry) for entry in entries]
    faults = {entry.id: entry.fault for entry in entries if entry.fault}
    return Status(
        workspace=opened.path,
        artifacts=[opened.header(name) for name in opened.names()],
        clips=len(entries),
        frames=sum(entry.frames for entry in entries),
        approximate_bodies=sum(entry.approximate_body for entry in entries),
        kept=sum(bool(entry.kept) for entry in entries),
        pending={command: waiting.count(command) for command in ("refine", "filter") if command in waiting},
        faults=faults,
        causes=causes(faults.values()),
        by_hand=tally_decisions(entries, decisions),
        stretches=tally_stretches(entries),
        body=latest_body_name(opened),
    )


def waits_for(entry: Entry) -> str | None:
    if entry.kept or entry.fault:
        return None
    return "filter" if entry.attempts else "refine"
