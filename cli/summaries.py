"""What the commands that do work print when they end."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from hoirefine.stages.wording import count, duration
from hoirefine.viewing.figures import FIGURES

from .output import MOST_ROWS, bare, faults, say, some, span, table

if TYPE_CHECKING:
    from hoirefine.stages.demo import DemoSummary
    from hoirefine.stages.summary import (
        ExportSummary,
        FilterSummary,
        IngestSummary,
        PlayedSummary,
        RefineSummary,
        Stretches,
        Summary,
    )
    from hoirefine.store.manifest import Fault


def before_and_after(heading: str, before: Mapping[str, float], after: Mapping[str, float]) -> None:
    rows = [
        (figure.label, *(f"{figures[name] * figure.factor:.1f}" for figures in (before, after)))
        for name, figure in FIGURES.items()
        if name in before and name in after
    ]
    if rows:
        table((heading, "Before", "After"), rows, numbers=True)


def rejections(found: Mapping[str, "Fault"], causes: Mapping[str, int], stretches: "Stretches") -> None:
    """The clips of which nothing is kept, and then those that are kept in part."""
    rejected = {clip: fault for clip, fault in found.items() if clip not in stretches.kept}
    faults(rejected, Counter(fault.cause for fault in rejected.values()) if stretches.kept else causes)
    rows = [
        (bare(clip), *row)
        for clip, runs in stretches.kept.items()
        for row in timeline(((run, "") for run in runs), stretches.left_out[clip])
    ]
    if rows:
        table(("Kept in part", "Frames", "Result", "Why"), rows[:MOST_ROWS])
    if len(rows) > MOST_ROWS:
        say(f"... and {len(rows) - MOST_ROWS} more rows, which --json and `hoirefine show CLIP` list.")


def timeline(kept: Iterable[tuple[tuple[int, int], str]], left_out: Iterable["Fault"]) -> list[tuple[str, str, str]]:
    rows = [
        *((run, "kept", remark) for run, remark in kept),
        *((f.frames or (0, 0), f.cause, f.message) for f in left_out),
    ]
    return [(span(run), result, remark) for run, result, remark in sorted(rows)]


def in_part(stretches: "Stretches") -> str:
    """Such as `, and 3 stretches of 1 other (25 s of 30 s)`."""
    if not stretches.count:
        return ""
    kept, whole = (duration(seconds) for seconds in (stretches.seconds, stretches.clip_seconds))
    return f", and {count(stretches.count, 'stretch')} of {count(len(stretches.kept), 'other')} ({kept} of {whole})"


def with_body(body: str) -> str:
    return "" if body == "human" else f", body {body}"


def refine_command(body: str) -> str:
    return "hoirefine refine" + ("" if body == "human" else f" --body {shlex.quote(body)}")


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
        report.done
        or report.stretches.count
        or any(fault.rule not in (None, "capture") for fault in report.faults.values())
    ):
        say("Nothing new to plan. For further attempts, give another --seed or more --effort.")
    if report.teachers:
        rows = (
            (each.name, each.clips, f"{each.samples:,}", duration(each.seconds), f"{each.success:.0%}")
            for each in report.teachers
        )
        table(("Teacher", "Clips", "Samples", "Time", "Success in its best check"), rows, numbers=True)
        if any(not each.samples and each.success for each in report.teachers):
            say("A teacher with 0 samples is the plan with feedback: that passed, or there was no time to train.")
        say(f"{report.teachers_artifact}: measure them with `hoirefine evaluate teachers`.")
    if report.makers.keys() - {"plan"}:
        say(f"Best rollouts: {', '.join(f'{clips} by a {maker}' for maker, clips in report.makers.items())}.")
    _close_played(report, f"{_share(report)} pass")


def filtered(report: "FilterSummary") -> None:
    _verdicts(report)
    _close_played(report, f"kept {_share(report)}")


def export(report: "ExportSummary") -> None:
    absent = {clip: fault for clip, fault in report.faults.items() if clip not in report.exported}
    rejections(absent, report.causes, report.stretches)
    if failed := [bare(clip) for clip in report.exported if clip in report.faults]:
        say(f"Exported although they fail, and marked so: {some(failed)}.")
    if report.done and report.artifact.startswith(("raw", "contacts")):
        say("These clips are as captured, not repaired, and marked so.")
    for origin, clips in list(report.betas.items())[:MOST_ROWS]:
        advice = " Give --body-models to fit some; until then, use joints.npy." if origin == "none" else ""
        say(f"Betas: {origin} ({count(clips, 'clip')}).{advice}")
    if report.removed:
        say(f"Removed the earlier export of clips that are now rejected: {some([bare(c) for c in report.removed])}.")
    _close_played(report, f"exported {_share(report)}", f"{',' * bool(report.stretches.count)} to {report.folder}")


def demo(report: "DemoSummary") -> None:
    refined = report.refined
    results = dict.fromkeys(report.captions, "rejected") | dict.fromkeys(refined.kept, "repaired")
    results |= dict.fromkeys(refined.stretches.kept, "repaired in part")
    table(("Clip", "Result", "Capture"), ((bare(c), results[c], text) for c, text in report.captions.items()))
    _verdicts(refined)
    say(f"Repaired {_share(refined)}, and exported them to {report.exported.folder}.", "bold")
    say(f"See them with: hoirefine view -w {shlex.quote(str(report.workspace))}")


def _verdicts(report: "FilterSummary") -> None:
    rejections(report.faults, report.causes, report.stretches)
    before_and_after(f"Mean of {count(len(report.kept), 'passing clip')}", report.before, report.after)


def _share(report: "Summary") -> str:
    return f"{report.done} of {count(report.clips, 'clip')}"


def _close_played(report: "PlayedSummary", outcome: str, place: str = "") -> None:
    _close(report, outcome + in_part(report.stretches) + place, report.body)


def _close(report: "Summary", outcome: str, body: str = "human") -> None:
    if report.approximate_body:
        say(f"Read with an approximate body, and marked so: {some([bare(c) for c in report.approximate_body])}.")
    if report.pending:
        say(f"Not refined yet: {some([bare(clip) for clip in report.pending])}. Run `{refine_command(body)}`.")
    say(f"{report.artifact}{with_body(body)}: {outcome}.", "bold")
