"""Export rollouts as folders that stock MuJoCo replays."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

from hoirefine.errors import ConfigError
from hoirefine.formats import mujoco
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.batch import Batch
from hoirefine.stages.export_motion import Written
from hoirefine.stages.stretches import is_superseded, origin
from hoirefine.store.manifest import Artifact, Entry, Fault
from hoirefine.store.workspace import Workspace

SECONDS_PER_CLIP = 0.02


def export_rollouts(batch: Batch, out: Path, artifact: Artifact, entries: list[Entry], wanted: list[Entry]) -> Written:
    every = artifact.entries | {entry.id: entry for entry in wanted}
    folders = {name: out / folder for name, folder in folder_names(every.values()).items()}
    refuse_taken([folders[entry.id] for entry in wanted], artifact.header.body)
    work = {entry.id: partial(_write, batch.workspace, entry, folders[entry.id]) for entry in wanted}
    ends = batch.map("Exporting", work, dict.fromkeys(work, SECONDS_PER_CLIP))
    faults = {name: end for name, end in ends.items() if isinstance(end, Fault)}
    names = {entry.id: folders[entry.id].name for entry in wanted if entry.id not in faults}
    chosen, renewed, removed = {entry.id: entry for entry in entries}, set(names.values()), set()
    for folder, card in _cards(out).items():
        entry = None if folder.name in renewed or card.clip in faults else chosen.get(card.parent or card.clip)
        if not entry or card.body != artifact.header.body:
            continue
        # An earlier export has its bare name if the other source with that name came later.
        own = folder.name in (name := card.clip.partition("/")[2], f"{entry.source}_{name}")
        if own and is_superseded(batch.workspace, entry, card.rollout, stretch=bool(card.parent)):
            mujoco.remove_clip(folder)
            removed.add(card.clip)
    return Written(names, faults, sorted(removed - names.keys()), {})


def folder_names(entries: Iterable[Entry]) -> dict[str, str]:
    """A clip's own name, with its source in front where two sources use that name."""
    entries = list(entries)
    uses = Counter(entry.name for entry in entries)
    return {entry.id: entry.name if uses[entry.name] == 1 else f"{entry.source}_{entry.name}" for entry in entries}


def refuse_taken(folders: Collection[Path], body: str) -> None:
    """An export overwrites only an export, and never mixes bodies."""
    if taken := next(filter(mujoco.holds_other_files, folders), None):
        raise ConfigError(f"{taken} holds files that hoirefine did not export. Name another folder.")
    for out in {folder.parent for folder in folders}:
        if others := {card.body for card in _cards(out).values()} - {body}:
            raise ConfigError(f"{out} holds clips of the body {min(others)}. Name another folder for each body.")


def write_rollout(folder: Path, entry: Entry, rollout: Rollout, name: str, fault: Fault | None) -> None:
    """`name` identifies the rollout. It is marked as failed if there is a `fault`."""
    facts = entry.subject, entry.objects, entry.assumed_masses, entry.approximate_body, entry.decision, entry.parent
    mujoco.write_clip(folder, mujoco.Card(entry.id, not fault, fault, name, *facts), rollout, entry.first_frame)


def _write(workspace: Workspace, entry: Entry, folder: Path) -> None:
    attempt = entry.attempts[0]
    write_rollout(folder, entry, workspace.files.get(attempt.rollout, Rollout), origin(attempt), entry.fault)


def _cards(out: Path) -> dict[Path, mujoco.Card]:
    return {path.parent: card for path in out.glob(f"*/{mujoco.CARD}") if (card := mujoco.read_card(path.parent))}
