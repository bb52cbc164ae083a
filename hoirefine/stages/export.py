"""Write clips in a format that other tools read."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats import mujoco
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.batch import Batch
from hoirefine.stages.filter import judge_clips, limits_in_force, update_filter
from hoirefine.stages.selection import Clips, select
from hoirefine.stages.settings import Config, read_settings
from hoirefine.stages.summary import ExportSummary, tally
from hoirefine.store.manifest import Entry, Fault
from hoirefine.store.workspace import Workspace

FORMATS = ("mujoco",)
SECONDS_PER_CLIP = 0.02


def export(
    format: str,
    out: Path | str,
    *,
    workspace: Path | str | None = None,
    from_: str | None = None,
    clips: Clips = None,
    config: Config = None,
    jobs: int | None = None,
    progress: bool = True,
) -> ExportSummary:
    """Write a folder in `out` for each clip that the filter keeps.

    With `from_="refined"`, failed clips are written too, and marked. An earlier export of a clip that is now
    rejected is removed from `out`.
    """
    if format not in FORMATS:
        raise ConfigError(f"There is no exporter for {format!r}. Formats: {', '.join(FORMATS)}.")
    out, settings = Path(out), read_settings(config)
    batch = Batch(Workspace(workspace), jobs, progress=progress)
    artifact = batch.workspace.artifact(from_, ["refined", "filtered"]) if from_ else update_filter(batch, settings)
    entries = select(artifact.entries.values(), clips)
    if artifact.name.startswith("refined"):
        judged = judge_clips(batch, (e for e in entries if e.attempts), limits_in_force(batch.workspace, settings))[0]
        entries, wanted = [judged.get(entry.id, entry) for entry in entries], list(judged.values())
    else:
        wanted = [entry for entry in entries if entry.kept]
    folders = {name: out / folder for name, folder in _folder_names(artifact.entries.values()).items()}
    if taken := [folders[entry.id] for entry in wanted if mujoco.holds_other_files(folders[entry.id])]:
        raise ConfigError(f"{taken[0]} holds files that hoirefine did not export. Name another folder.")
    faults = _write(batch, wanted, folders)
    written = [entry for entry in wanted if entry.id not in faults]
    details = {
        "folder": str(out),
        "exported": {entry.id: folders[entry.id].name for entry in written},
        "removed": _remove_outdated(entries, {entry.id for entry in wanted}, folders),
    }
    entries = [msgspec.structs.replace(entry, fault=faults.get(entry.id, entry.fault)) for entry in entries]
    return msgspec.convert(tally(artifact.name, entries, written, len(written)) | details, ExportSummary)


def _folder_names(entries: Iterable[Entry]) -> dict[str, str]:
    """A clip's own name, with its source in front where two sources use that name."""
    entries = list(entries)
    uses = Counter(entry.name for entry in entries)
    return {entry.id: entry.name if uses[entry.name] == 1 else f"{entry.source}_{entry.name}" for entry in entries}


def _write(batch: Batch, entries: list[Entry], folders: dict[str, Path]) -> dict[str, Fault]:
    faults = {}
    with batch.reporter.bar("Exporting", len(entries), len(entries), len(entries) * SECONDS_PER_CLIP) as advance:
        for entry in entries:
            file = entry.attempts[0].rollout
            facts = entry.subject, entry.objects, entry.assumed_masses
            try:
                rollout = batch.workspace.files.get(file, Rollout)
            except ClipError as error:
                faults[entry.id] = Fault(error.cause, str(error))
            else:
                card = mujoco.Card(entry.id, bool(entry.kept), entry.fault, file, *facts)
                mujoco.write_clip(folders[entry.id], card, rollout)
            advance(1)
    return faults


def _remove_outdated(entries: list[Entry], wanted: set[str], folders: dict[str, Path]) -> list[str]:
    """Only copies of rollouts that this workspace still holds are removed, so nothing is lost."""
    removed = []
    for entry in entries:
        card = None if entry.id in wanted else mujoco.read_card(folders[entry.id])
        if card and card.rollout in entry.files:
            mujoco.remove_clip(folders[entry.id])
            removed.append(entry.id)
    return removed
