"""Write clips in a format that other tools read."""

from collections import Counter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hoirefine.errors import ConfigError
from hoirefine.stages.batch import Batch
from hoirefine.stages.export_motion import LAYOUTS, export_motion
from hoirefine.stages.export_rollouts import export_rollouts
from hoirefine.stages.filter import judge_clips, limits_in_force, update_filter
from hoirefine.stages.selection import Clips, select
from hoirefine.stages.settings import Config, read_settings
from hoirefine.stages.stretches import stretch_entries
from hoirefine.stages.summary import ExportSummary, tally, tally_stretches
from hoirefine.store.workspace import Workspace

FORMATS = ("mujoco", *LAYOUTS)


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
    """Write each clip and each stretch that the filter keeps into `out`, as `mujoco`, `intermimic` or `smplx`.

    With `from_="refined"`, failed clips are written too, and with `"raw"` the captures. Both are marked.
    An earlier export of a clip that is now rejected is removed. `body_models` serve to fit SMPL-X betas.
    """
    if format not in FORMATS:
        raise ConfigError(f"There is no exporter for {format!r}. Formats: {', '.join(FORMATS)}.")
    out, settings = Path(out).expanduser(), read_settings(config)
    batch = Batch(Workspace(workspace), jobs, progress=progress)
    artifact = batch.workspace.artifact(from_) if from_ else update_filter(batch, settings)
    if artifact.header.body_file and format != "mujoco":
        raise ConfigError(
            f"{artifact.name} is played by the {artifact.header.body}, and {format} files hold a human. "
            "Export it as mujoco, or go back to the human with `hoirefine refine`, which reuses the stored plans."
        )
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
    stretches = list(stretch_entries(batch, entries).values())
    unread = {entry.id: entry.fault for entry in stretches if entry.fault}
    wanted += [entry for entry in stretches if entry.kept]
    with batch.workspace.exporting(out):
        if format == "mujoco":
            done = export_rollouts(batch, out, artifact, entries, wanted)
        else:
            done = export_motion(batch, format, out, artifact, entries, wanted, body_models)
    written, faults = [entry for entry in wanted if entry.id in done.names], unread | done.faults
    whole = [entry for entry in written if not entry.parent]
    entries = [replace(entry, fault=faults.get(entry.id, entry.fault)) for entry in entries]
    parted = (replace(e, stretches=tuple(s for s in e.stretches if e.id_of(s) not in faults)) for e in entries)
    details = {
        "folder": str(out),
        "exported": {entry.id: done.names[entry.id] for entry in written},
        "removed": done.removed,
        "betas": dict(Counter(row.betas for row in done.rows.values() if row.betas)),
        "stretches": tally_stretches(parted),
        "body": artifact.header.body,
        "faults": {entry.id: entry.fault for entry in entries if entry.fault} | faults,
    }
    return msgspec.convert(tally(artifact.name, entries, whole, len(whole)) | details, ExportSummary)
