"""One page and one table about all clips of an artifact."""

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from hoirefine import jobs as workers
from hoirefine.errors import ClipError, ConfigError
from hoirefine.learning.records import Check, read_card
from hoirefine.stages.batch import WORTH_A_WORKER, Batch
from hoirefine.stages.decided import has_lapsed, left_out, verdict_label
from hoirefine.stages.digesting import Digests, digest_clips
from hoirefine.stages.filter import judge_clips, limits_in_force, update_filter
from hoirefine.stages.selection import Clips, carried_over, select
from hoirefine.stages.settings import Settings
from hoirefine.stages.summary import causes, repair_figures
from hoirefine.store.decisions import Decisions, read_decisions
from hoirefine.store.disk import sweep, write_atomically
from hoirefine.store.manifest import Entry, Fault, Header
from hoirefine.store.workspace import Workspace
from hoirefine.viewing.report import as_csv, as_page, figure_columns

# All clips together get so many poses, and all meshes so many triangles, which bounds the page's size.
POSES, MOST_POSES = 4000, 60
TRIANGLES, FEWEST_TRIANGLES, MOST_TRIANGLES = 200_000, 30, 2400
CLIPS_PER_JOB, SECONDS_PER_CLIP = 100, 0.007


class ReportSummary(Struct, frozen=True):
    """`unread` clips are in the table, but have no picture, for the `causes` counted."""

    artifact: str
    page: Path
    table: Path
    clips: int
    kept: int
    unread: dict[str, Fault]
    causes: dict[str, int]
    stretches: int
    body: str


def report(
    out: Path | str,
    *,
    workspace: Path | str | None = None,
    from_: str | None = None,
    clips: Clips = None,
    jobs: int | None = None,
    progress: bool = True,
) -> ReportSummary:
    """Write the page `out`, which needs no other file and no network, and its table beside it as .csv."""
    page = Path(out).expanduser()
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise ConfigError(f"Cannot write the report as {page}. Name a file that ends in .html.")
    table = page.with_suffix(".csv")
    _refuse_other_table(table)
    batch = Batch(opened := Workspace(workspace), jobs, progress=progress)
    artifact = opened.artifact(from_) if from_ else update_filter(batch, Settings())
    if not (entries := select(artifact.entries.values(), clips)):
        raise ConfigError(f"{artifact.name} has no clips. Add some with `hoirefine ingest`.")
    if artifact.name.startswith("refined"):
        judged = judge_clips(batch, (e for e in entries if e.attempts), limits_in_force(opened, Settings()))[0]
        entries = [judged.get(entry.id, entry) for entry in entries]
    found, decisions = _digest_all(batch, entries), Decisions() if from_ else read_decisions(opened)
    body = artifact.header.body
    rows = [_row(entry, body, found.captions.get(entry.id, ""), has_lapsed(entry, decisions)) for entry in entries]
    lineage = list({header.name: header for header in _lineage(opened, artifact.header)}.values())
    with opened.exporting(page.parent):
        sweep(page.parent)
        write_atomically(page, as_page(rows, lineage, dict(sorted(found.parts.items())), _curves(opened, entries)))
        write_atomically(table, as_csv(rows))
    kept = sum(bool(entry.kept) for entry in entries)
    stretches, unread = sum(len(entry.kept_stretches) for entry in entries), found.unread
    return ReportSummary(artifact.name, page, table, len(rows), kept, unread, causes(unread.values()), stretches, body)


def _refuse_other_table(table: Path) -> None:
    """The user named only the page, and `masses.html` must not cost them `masses.csv`."""
    if table.exists():
        with table.open(encoding="utf-8-sig", errors="replace") as file:
            if not file.read(40).replace('"', "").startswith("source,clip,subject"):
                raise ConfigError(f"The table would replace {table}, which is no report's. Name another page.")


def _digest_all(batch: Batch, entries: list[Entry]) -> Digests:
    readable = sorted((entry for entry in entries if entry.capture), key=lambda entry: entry.meshes)
    meshes = len({mesh for entry in readable for mesh in entry.meshes})
    poses = min(POSES // len(entries) + 1, MOST_POSES)
    triangles = min(max(TRIANGLES // max(meshes, 1), FEWEST_TRIANGLES), MOST_TRIANGLES)
    lots = [readable[start : start + CLIPS_PER_JOB] for start in range(0, len(readable), CLIPS_PER_JOB)]
    work = [partial(digest_clips, batch.workspace.files, lot, poses, triangles) for lot in lots]
    found, seconds = Digests(), len(readable) * SECONDS_PER_CLIP
    ends = workers.run(work, batch.cores) if seconds > WORTH_A_WORKER else workers.run_here(work)
    with batch.reporter.bar("Reporting", len(readable), len(readable), seconds) as advance, closing(ends):
        for index, outcome in ends:
            found.add(lots[index], outcome)
            for _ in lots[index]:
                advance(1)
    return found


def _row(entry: Entry, body: str, caption: str, lapsed: bool) -> dict[str, Any]:
    fault, best = entry.fault or Fault("", ""), entry.attempts[0] if entry.attempts else None
    first, last = fault.frames or (None, None)
    return {
        "source": entry.source,
        "clip": entry.name,
        "subject": entry.subject,
        "objects": entry.objects,
        "split": entry.split,
        "frames": entry.frames,
        "verdict": verdict_label(entry),
        "cause": fault.cause,
        "rule": fault.rule or "",
        "first_frame": first,
        "last_frame": last,
        **figure_columns(entry.figures, repair_figures(entry)),
        "rollouts": len(entry.attempts),
        "seed": best.seed if best else None,
        "decision": ("keep" if entry.decision.keep else "reject") if entry.decision else "lapsed" * lapsed,
        "approximate_body": "yes" * entry.approximate_body,
        "assumed_masses": [f"{name} {mass:g} kg" for name, mass in entry.assumed_masses.items()],
        "caption": caption,
        "message": fault.message,
        "notes": entry.notes,
        "body": body,
        "stretches": ["{}-{}".format(*stretch.frames) for stretch in entry.kept_stretches],
        "left_out": ["{}-{} {}".format(*each.frames, each.cause) for each in left_out(entry) if each.frames],
        "kept_frames": sum(each.frames[1] + 1 - each.frames[0] for each in entry.kept or entry.kept_stretches),
    }


def _curves(workspace: Workspace, entries: list[Entry]) -> dict[str, list[Check]]:
    """Of the latest networks that trained on these clips. One whose file is lost is left to `verify`."""
    clips, students = {entry.id: entry for entry in entries}, workspace.latest("student")
    taught = [entry for _, entry in sorted(carried_over(workspace, "teachers", clips).items())]
    taught += [entry for entry in students.entries.values() if entry.id in clips] if students else []
    curves = {}
    for network, weights in dict.fromkeys((e.lesson.network, e.lesson.weights) for e in taught if e.lesson):
        with suppress(ClipError, ConfigError):
            name = f"{network}, {weights[:6]}" if network in curves else network
            curves[name] = read_card(workspace.files.checked_path(weights)).progress.checks
    return curves


def _lineage(workspace: Workspace, header: Header) -> Iterator[Header]:
    """An artifact, and all that it was made from that is still there, latest kind first."""
    yield header
    for parent in reversed(header.parents):
        if workspace.manifest_path(parent).exists():
            yield from _lineage(workspace, workspace.header(parent))
