"""The whole job, on generated captures."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from hoirefine.errors import ConfigError
from hoirefine.formats.recording import Recording
from hoirefine.motion.capture import Capture
from hoirefine.stages.batch import Batch
from hoirefine.stages.export import export
from hoirefine.stages.filter import filter
from hoirefine.stages.ingest import add_recordings
from hoirefine.stages.refine import refine
from hoirefine.stages.summary import ExportSummary, RefineSummary
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.demo import demo_captures


class DemoSummary(Struct, frozen=True):
    """`captions` says what each capture shows."""

    workspace: Path
    captions: dict[str, str]
    refined: RefineSummary
    exported: ExportSummary


def demo(
    *, workspace: Path | str = "hoirefine-demo", seed: int = 0, jobs: int | None = None, progress: bool = True
) -> DemoSummary:
    """Generate a few faulty captures, repair and filter them, and export the kept ones to `<workspace>/export`."""
    opened, captures = Workspace(workspace, create=True), demo_captures()
    raw, path = opened.latest("raw"), opened.path
    if raw and {entry.source for entry in raw.entries.values()} - {capture.source for capture in captures}:
        raise ConfigError(f"{path} holds other clips, and the demo's would be mixed with them. Name another with -w.")
    add_captures(Batch(opened, jobs, progress=progress), captures)
    refined = refine(workspace=path, seed=seed, jobs=jobs, progress=progress)
    filter(workspace=path, jobs=jobs, progress=progress)
    exported = export("mujoco", path / "export", workspace=path, jobs=jobs, progress=progress)
    return DemoSummary(path, {f"{c.source}/{c.name}": c.caption for c in captures}, refined, exported)


def add_captures(batch: Batch, captures: Sequence[Capture]) -> None:
    """Ingest captures that are in memory."""
    put = batch.workspace.files.put
    add_recordings(batch, [Recording(c.source, c.name, partial(_same, c), (), put(c)) for c in captures])


def _same(capture: Capture) -> Capture:
    return capture
