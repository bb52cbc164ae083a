"""What the commands that do work print when they end."""

import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING

from hoirefine.stages.wording import count, duration
from hoirefine.viewing.figures import FIGURES

from .output import MOST_ROWS, bare, faults, say, some, table

if TYPE_CHECKING:
    from hoirefine.stages.demo import DemoSummary
    from hoirefine.stages.summary import ExportSummary, FilterSummary, IngestSummary, RefineSummary, Summary


def before_and_after(heading: str, before: Mapping[str, float], after: Mapping[str, float]) -> None:
    rows = [
        (figure.label, *(f"{figures[name] * figure.factor:.1f}" for figures in (before, after)))
        for name, figure in FIGURES.items()
        if name in before and name in after
    ]
    if rows:
        table((heading, "Before", "After"), rows, numbers=True)


def ingest(report: "IngestSummary") -> None:
    faults(report.faults, report.causes)
    for note, clips in list(report.notes.items())[:MOST_ROWS]:
        say(f"{note} ({count(clips, 'clip')}).")
    if len(report.notes) > MOST_ROWS:
        say(f"... and {len(report.notes) - MOST_ROWS} more notes, which --json lists.")
    if report.assumed_masses:
        masses = ", ".join(f"{name} {mass:g} kg" for name, mass in sorted(report.assumed_masses.items()))
        say(f"Assumed masses: {masses}. Give the real ones with --masses.")
    for name, clips in report.soft.items():
        option = f"--treat-rigid {shlex.quote(name)}"
        say(f"The {name} is soft, so `refine` skips it unless given {option} ({count(clips, 'clip')}).")
    if report.replaced:
        say(f"Replaced, since their input changed: {some([bare(clip) for clip in report.replaced])}.")
    _close(report, f"read {_share(report)}, {duration(report.motion_seconds)} of motion")


def contacts(report: "Summary") -> None:
    faults(report.faults, report.causes)
    _close(report, f"contacts for {_share(report)}")


def refine(report: "RefineSummary") -> None:
    _verdicts(report)
    if "soft object" in report.causes:
        say("To plan a soft object as if it were rigid, give --treat-rigid NAME.")
    if report.convex_seconds >= 0.5:
        say(f"Convex parts took {duration(report.convex_seconds)}; they are now cached.")
    if report.computed:
        say(f"Planning took {duration(report.planning_seconds)} for {duration(report.motion_seconds)} of motion.")
    elif not report.teachers and (
        report.done or any(fault.rule not in (None, "capture") for fault in report.faults.values())
    ):
        say("Nothing new to plan. For further attempts, give another --seed or more --effort.")
    if report.teachers:
        rows = (
            (each.name, each.clips, f"{each.samples:,}", duration(each.seconds), f"{each.success:.0%}")
            for each in report.teachers
        )
        table(("Teacher", "Clips", "Samples", "Time", "Success in its best check"), rows, numbers=True)
        say(f"{report.teachers_artifact}: measure them with `hoirefine evaluate teachers`.")
    if report.makers.keys() - {"plan"}:
        say(f"Best rollouts: {', '.join(f'{clips} by a {maker}' for maker, clips in report.makers.items())}.")
    _close(report, f"{_share(report)} pass")


def filtered(report: "FilterSummary") -> None:
    _verdicts(report)
    _close(report, f"kept {_share(report)}")


def export(report: "ExportSummary") -> None:
    faults({clip: fault for clip, fault in report.faults.items() if clip not in report.exported}, report.causes)
    if failed := [bare(clip) for clip in report.exported if clip in report.faults]:
        say(f"Exported although they fail, and marked so: {some(failed)}.")
    if report.done and report.artifact.startswith(("raw", "contacts")):
        say("These clips are as captured, not repaired, and marked so.")
    for origin, clips in list(report.betas.items())[:MOST_ROWS]:
        advice = " Give --body-models to fit some; until then, use joints.npy." if origin == "none" else ""
        say(f"Betas: {origin} ({count(clips, 'clip')}).{advice}")
    if report.removed:
        say(f"Removed the earlier export of clips that are now rejected: {some([bare(c) for c in report.removed])}.")
    _close(report, f"exported {_share(report)} to {report.folder}")


def demo(report: "DemoSummary") -> None:
    refined = report.refined
    results = {clip: "repaired" if clip in refined.kept else "rejected" for clip in report.captions}
    table(("Clip", "Result", "Capture"), ((bare(c), results[c], text) for c, text in report.captions.items()))
    _verdicts(refined)
    say(f"Repaired {_share(refined)}, and exported them to {report.exported.folder}.", "bold")
    say(f"See them with: hoirefine view -w {shlex.quote(str(report.workspace))}")


def _verdicts(report: "FilterSummary") -> None:
    faults(report.faults, report.causes)
    before_and_after(f"Mean of {count(len(report.kept), 'passing clip')}", report.before, report.after)


def _share(report: "Summary") -> str:
    return f"{report.done} of {count(report.clips, 'clip')}"


def _close(report: "Summary", outcome: str) -> None:
    if report.approximate_body:
        say(f"Read with an approximate body, and marked so: {some([bare(c) for c in report.approximate_body])}.")
    if report.pending:
        say(f"Not refined yet: {some([bare(clip) for clip in report.pending])}. Run `hoirefine refine`.")
    say(f"{report.artifact}: {outcome}.", "bold")
