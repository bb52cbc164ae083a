"""Read clips into NumPy."""

from collections.abc import Iterator
from pathlib import Path

from hoirefine.motion.clip import Clip
from hoirefine.stages.selection import Clips, current, named, select
from hoirefine.store.workspace import Workspace


def load(clip: str, workspace: Path | str | None = None, *, from_: str | None = None) -> Clip:
    """One clip as far as it has come, or as it is in the artifact `from_`. Its best rollout is first, kept or not."""
    opened = Workspace(workspace)
    return opened.read(named(opened.artifact(from_).entries if from_ else current(opened), clip))


def load_kept(workspace: Path | str | None = None, *, from_: str = "filtered", clips: Clips = None) -> Iterator[Clip]:
    """The clips that `filter` kept when it last ran, one at a time."""
    opened = Workspace(workspace)
    entries = select(opened.artifact(from_, ["filtered"]).entries.values(), clips)
    return (opened.read(entry) for entry in entries if entry.kept)
