"""Read clips into NumPy."""

from collections.abc import Iterator
from pathlib import Path

from hoirefine.motion.clip import Clip
from hoirefine.stages.selection import Clips, current, named, select, stretch_named
from hoirefine.stages.stretches import read_stretches
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace


def load(clip: str, workspace: Path | str | None = None, *, from_: str | None = None) -> Clip:
    """A clip or a stretch as far as it has come, or as in `from_`. Its best rollout is first, kept or not."""
    opened = Workspace(workspace)
    entry = named(opened.artifact(from_).entries if from_ else current(opened), clip)
    stretch = stretch_named(entry, clip)
    return next(read_stretches(opened, entry, [stretch])) if stretch else opened.read(entry)


def load_kept(workspace: Path | str | None = None, *, from_: str = "filtered", clips: Clips = None) -> Iterator[Clip]:
    """What `filter` kept when it last ran, one at a time: whole clips, and each stretch as a clip of its own."""
    opened = Workspace(workspace)
    entries = select(opened.artifact(from_, ["filtered"]).entries.values(), clips)
    return (clip for entry in entries for clip in _kept(opened, entry))


def _kept(workspace: Workspace, entry: Entry) -> Iterator[Clip]:
    if entry.kept:
        yield workspace.read(entry)
    elif entry.kept_stretches:
        yield from read_stretches(workspace, entry, entry.kept_stretches)
