"""Write clips in a format that other tools read."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats import mujoco
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.batch import Batch
from hoirefine.stages.export_motion import LAYOUTS, Written, export_motion
from hoirefine.stages.filter import judge_clips, limits_in_force, update_filter
from hoirefine.stages.reading import fault_of
from hoirefine.stages.selection import Clips, select
from hoirefine.stages.settings import Config, read_settings
from hoirefine.stages.summary import ExportSummary, tally
from hoirefine.store.manifest import Artifact, Entry, Fault
from hoirefine.store.workspace import Workspace

FORMATS = ("mujoco", *LAYOUTS)
SECONDS_PER_CLIP = 0.02


def export(
    format: str,
    out: Path | str,
    *,
    workspace: Path | str | None = None,
    body_models: Path | str | None = None,
    from_: str | None = None,
    clips: Clips = None,
    config: Config = None,
    jobs: int | None = None,
    progress: bool = True,
) -> ExportSummary:
    """Write each clip that the filter keeps into `out`, as `mujoco`, `intermimic` or `smplx`.

    With `from_="refined"`, failed clips are written too, and with `"raw"` the captures. Both are marked.
    An earlier export of a clip that is now rejected is removed. `body_models` serve to fit SMPL-X betas.
    """
    if format not in FORMATS:
        raise ConfigError(f"There is no exporter for {format!r}. Formats: {', '.join(FORMATS)}.")
    out, settings = Path(out), read_settings(config)
    batch = Batch(Workspace(workspace), jobs, progress=progress)
    artifact = batch.workspace.artifact(from_) if from_ else update_filter(batch, settings)
    entries, kind = select(artifact.entries.values(), clips), artifact.name.partition("@")[0]
    if kind == "refined":
        judged = judge_clips(batch, (e for e in entries if e.attempts), limits_in_force(batch.workspace, settings))[0]
        entries, wanted = [judged.get(entry.id, entry) for entry in entries], list(judged.values())
    elif kind == "filtered":  # the trainer would take whatever is in its folder
        wanted = [entry for entry in entries if entry.kept or (entry.kept_by_hand and format != "intermimic")]
    elif format == "mujoco":
        raise ConfigError(f"{artifact.name} has no rollouts for MuJoCo to replay. Export it as {' or '.join(LAYOUTS)}.")
    else:
        wanted = [entry for entry in entries if entry.capture]
    if format == "mujoco":
        done = _export_rollouts(batch, out, artifact, entries, wanted)
    else:
        done = export_motion(batch, format, out, artifact, entries, wanted, body_models)
    written = [entry for entry in wanted if entry.id in done.names]
    details = {
        "folder": str(out),
        "exported": {entry.id: done.names[entry.id] for entry in written},
        "removed": done.removed,
        "betas": dict(Counter(row.betas for row in done.rows.values() if row.betas)),
    }
    entries = [msgspec.structs.replace(entry, fault=done.faults.get(entry.id, entry.fault)) for entry in entries]
    return msgspec.convert(tally(artifact.name, entries, written, len(written)) | details, ExportSummary)


def _export_rollouts(batch: Batch, out: Path, artifact: Artifact, entries: list[Entry], wanted: list[Entry]) -> Written:
    folders = {name: out / folder for name, folder in folder_names(artifact.entries.values()).items()}
    if taken := [folders[entry.id] for entry in wanted if mujoco.holds_other_files(folders[entry.id])]:
        raise ConfigError(f"{taken[0]} holds files that hoirefine did not export. Name another folder.")
    faults = _write(batch, wanted, folders)
    names = {entry.id: folders[entry.id].name for entry in wanted if entry.id not in faults}
    return Written(names, faults, _remove_outdated([e for e in entries if e.id not in faults], names, folders), {})


def folder_names(entries: Iterable[Entry]) -> dict[str, str]:
    """A clip's own name, with its source in front where two sources use that name."""
    entries = list(entries)
    uses = Counter(entry.name for entry in entries)
    return {entry.id: entry.name if uses[entry.name] == 1 else f"{entry.source}_{entry.name}" for entry in entries}


def _write(batch: Batch, entries: list[Entry], folders: dict[str, Path]) -> dict[str, Fault]:
    faults = {}
    with batch.reporter.bar("Exporting", len(entries), len(entries), len(entries) * SECONDS_PER_CLIP) as advance:
        for entry in entries:
            file = entry.attempts[0].rollout
            facts = entry.subject, entry.objects, entry.assumed_masses, entry.approximate_body, entry.decision
            try:
                rollout = batch.workspace.files.get(file, Rollout)
            except ClipError as error:
                faults[entry.id] = fault_of(error)
            else:
                card = mujoco.Card(entry.id, bool(entry.kept), entry.fault, file, *facts)
                mujoco.write_clip(folders[entry.id], card, rollout)
            advance(1)
    return faults


def _remove_outdated(entries: list[Entry], written: dict[str, str], folders: dict[str, Path]) -> list[str]:
    """Only copies of rollouts that this workspace still holds are removed, so nothing is lost.

    A clip's earlier export has its bare name if the other source with that name came later.
    """
    removed = set()
    for entry in entries:
        for name in {entry.name, folders[entry.id].name} - {written.get(entry.id, "")}:
            card = mujoco.read_card(folder := folders[entry.id].with_name(name))
            if card and card.clip == entry.id and card.rollout in entry.files:
                mujoco.remove_clip(folder)
                removed.add(entry.id)
    return sorted(removed - written.keys())
