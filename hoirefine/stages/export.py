"""Write clips in a format that other tools read."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hoirefine.errors import ConfigError
from hoirefine.formats import mujoco
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.batch import Batch
from hoirefine.stages.export_motion import LAYOUTS, Written, export_motion
from hoirefine.stages.filter import judge_clips, limits_in_force, update_filter
from hoirefine.stages.selection import Clips, select
from hoirefine.stages.settings import Config, read_settings
from hoirefine.stages.stretches import origin, stretch_entries
from hoirefine.stages.summary import ExportSummary, tally, tally_stretches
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
            "Export it as mujoco, or name an artifact of the human with --from: `hoirefine status` lists them."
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
            done = _export_rollouts(batch, out, artifact, entries, wanted)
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


def _export_rollouts(batch: Batch, out: Path, artifact: Artifact, entries: list[Entry], wanted: list[Entry]) -> Written:
    every = artifact.entries | {entry.id: entry for entry in wanted}
    folders = {name: out / folder for name, folder in folder_names(every.values()).items()}
    if taken := [folders[entry.id] for entry in wanted if mujoco.holds_other_files(folders[entry.id])]:
        raise ConfigError(f"{taken[0]} holds files that hoirefine did not export. Name another folder.")
    cards = {path.parent: card for path in out.glob(f"*/{mujoco.CARD}") if (card := mujoco.read_card(path.parent))}
    if others := {card.body for card in cards.values()} - {artifact.header.body}:
        raise ConfigError(f"{out} holds clips of the body {min(others)}. Name another folder for each body.")
    work = {entry.id: partial(_write, batch.workspace, entry, folders[entry.id]) for entry in wanted}
    ends = batch.map("Exporting", work, dict.fromkeys(work, SECONDS_PER_CLIP))
    faults = {name: end for name, end in ends.items() if isinstance(end, Fault)}
    names = {entry.id: folders[entry.id].name for entry in wanted if entry.id not in faults}
    chosen, renewed, removed = {entry.id: entry for entry in entries}, set(names.values()), set()
    for folder, card in cards.items():
        entry = None if folder.name in renewed or card.clip in faults else chosen.get(card.parent or card.clip)
        if entry and _is_outdated(folder, card, entry):
            mujoco.remove_clip(folder)
            removed.add(card.clip)
    return Written(names, faults, sorted(removed - names.keys()), {})


def folder_names(entries: Iterable[Entry]) -> dict[str, str]:
    """A clip's own name, with its source in front where two sources use that name."""
    entries = list(entries)
    uses = Counter(entry.name for entry in entries)
    return {entry.id: entry.name if uses[entry.name] == 1 else f"{entry.source}_{entry.name}" for entry in entries}


def _write(workspace: Workspace, entry: Entry, folder: Path) -> None:
    attempt = entry.attempts[0]
    facts = entry.subject, entry.objects, entry.assumed_masses, entry.approximate_body, entry.decision
    card = mujoco.Card(entry.id, bool(entry.kept), entry.fault, origin(attempt), *facts, entry.parent)
    mujoco.write_clip(folder, card, workspace.files.get(attempt.rollout, Rollout), entry.first_frame)


def _is_outdated(folder: Path, card: mujoco.Card, entry: Entry) -> bool:
    """Only copies of rollouts that this workspace still holds are removed, so nothing is lost.

    An earlier export has its bare name if the other source with that name came later.
    """
    name = card.clip.partition("/")[2]
    return folder.name in (name, f"{entry.source}_{name}") and card.rollout in entry.files
