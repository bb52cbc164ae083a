"""The clips that networks train and are measured on: whole ones, and the kept stretches of the others."""

from collections.abc import Sequence

from hoirefine.stages.batch import Batch
from hoirefine.stages.bodies import latest_body, played_by
from hoirefine.stages.filter import judge_clips, limits_in_force, update_filter
from hoirefine.stages.selection import can_be_judged, carried_over
from hoirefine.stages.settings import Settings
from hoirefine.stages.stretches import stretch_entries
from hoirefine.store.manifest import Artifact, Entry

LONGEST_TRIED = 600  # frames


def judged_for(batch: Batch, settings: Settings, body: str | None) -> tuple[Artifact, dict[str, Entry]]:
    """Every clip with its verdict for this body, and the artifact behind them. The workspace keeps its own body."""
    workspace, filtered = batch.workspace, update_filter(batch, settings)
    if body == latest_body(workspace):
        return filtered, filtered.entries
    inputs = played_by(body, (contacts := workspace.artifact("contacts")).entries)
    inputs |= carried_over(workspace, "refined", inputs)
    limits = limits_in_force(workspace, settings)
    return contacts, inputs | judge_clips(batch, filter(can_be_judged, inputs.values()), limits)[0]


def with_stretches(batch: Batch, judged: Sequence[Entry]) -> list[Entry]:
    """These clips and their kept stretches. A long clip that has any is left to them."""
    whole = [entry for entry in judged if entry.frames <= LONGEST_TRIED or not entry.kept_stretches]
    return [*whole, *stretch_entries(batch, judged).values()]


def recording_of(entry: Entry) -> str:
    return entry.parent or entry.id
