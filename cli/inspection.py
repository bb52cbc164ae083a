"""What `status`, `show`, `verify` and `doctor` print."""

from typing import TYPE_CHECKING

from rich.filesize import decimal

from hoirefine.stages.decided import RULE
from hoirefine.stages.wording import count

from .output import bare, say, some, span, table
from .summaries import before_and_after, in_part, refine_command, rejections, timeline, with_body

if TYPE_CHECKING:
    from hoirefine.stages.doctor import Diagnosis
    from hoirefine.stages.prune import Pruning
    from hoirefine.stages.show import ClipFacts, ObjectFacts, RolloutFacts
    from hoirefine.stages.status import Status
    from hoirefine.stages.verify import Verification


def status(report: "Status") -> None:
    say(str(report.workspace), "bold")
    rows = ((m.name + with_body(m.body), m.clips, ", ".join(m.parents), m.created) for m in report.artifacts)
    table(("Artifact", "Clips", "From", "Made"), rows)
    rejections(report.faults, report.causes, report.stretches)
    if report.approximate_bodies:
        say(f"With an approximate body: {count(report.approximate_bodies, 'clip')}.")
    for remark in report.by_hand.remarks():
        say(remark)
    for command, clips in report.pending.items():
        say(f"Waiting for `{_command(command, report.body)}`: {count(clips, 'clip')}.")
    kept, rejected = f"{report.kept} kept{in_part(report.stretches)}", len(report.faults) - len(report.stretches.kept)
    clips_of, pending = count(report.clips, "clip") + with_body(report.body), sum(report.pending.values())
    say(f"{clips_of}: {kept}, {rejected} rejected, {pending} pending.", "bold")


def show(report: "ClipFacts") -> None:
    facts = f": subject {report.subject}, {count(report.frames, 'frame')}{report.split and f', split {report.split}'}"
    say(report.clip + (facts if report.frames else "") + with_body(report.body), "bold")
    if report.left_out:
        say(f"Kept in part: {count(len(report.stretches), 'stretch')}." if report.stretches else "Rejected by hand.")
        kept = ((each.frames, f"{each.name}, from rollout {each.rollout}") for each in report.stretches)
        table(("Frames", "Result", ""), timeline(kept, report.left_out))
    elif fault := report.fault:
        details = [fault.rule and f"rule: {fault.rule}", fault.frames and f"frames {span(fault.frames)}"]
        say(f"Rejected: {', '.join(text for text in (fault.cause, *details) if text)}. {fault.message}", "red")
    else:
        say("Kept." if report.kept else f"Waiting for `{_command(report.pending, report.body)}`.")
    if (decision := report.decision) and not (report.fault and report.fault.rule == RULE):
        mark = " It is exported as failed, and never trained on." if decision.keep and report.fault else ""
        say(f"{'Kept' if decision.keep else 'Rejected'} by hand at {decision.made}.{mark}")
    if report.lapsed:
        say("Your decision has lapsed, since the rollout has changed.")
    for note in report.notes:
        say(f"{note}.")
    if report.objects:
        table(("Object", "Mass", "Frames that need contact"), map(_object_row, report.objects))
    if report.rollouts:
        table(("Rollout by", "Body", "Seed", "Frames", "Result"), map(_rollout_row, report.rollouts))
        before_and_after("Stretches" if report.left_out else "Best rollout", report.figures, report.repaired)


def verify(report: "Verification") -> None:
    for damage in report.damage:
        clips = f" Clips: {some([bare(clip) for clip in damage.clips])}." if damage.clips else ""
        cure = f" To mend it, run `hoirefine {damage.command}` as before." if damage.command else ""
        say(f"{damage.problem}{clips}{cure}", "red")
    for name, missing in report.incomplete.items():
        say(f"{name} lacks {count(missing, 'file')}, which the latest results do not need.")
    checked = f"{count(report.artifacts, 'artifact')} and {count(report.files, 'file')}"
    say(f"Checked {checked}: {f'{len(report.damage)} damaged' if report.damage else 'all are sound'}.", "bold")


def prune(report: "Pruning") -> None:
    if not (portions := {title: each for title, each in report.portions.items() if each.count}):
        say("There is nothing to prune.", "bold")
        return
    say(f"Staying: {', '.join(report.kept) or 'no artifact'}.")
    say(f"{'Deleted' if report.deleted else 'Can go'}: {', '.join(report.artifacts) or 'no artifact'}.")
    rows = ((title, f"{each.count:,}", decimal(each.bytes)) for title, each in portions.items())
    table(("", "Count", "Size"), rows, numbers=True)
    size = decimal(report.bytes)
    say(f"Freed {size}." if report.deleted else f"Nothing is deleted yet. Add --delete to free {size}.", "bold")


def doctor(report: "Diagnosis") -> None:
    table(("Check", "Result", ""), ((c.name, "ok" if c.ok else "FAILED", c.detail) for c in report.checks))
    if report.extras:
        table(("Optional", "Found", ""), ((c.name, "yes" if c.ok else "no", c.detail) for c in report.extras))
    say("All is well." if report.ok else "Something needs to be put right.", "bold")


def _command(pending: str | None, body: str) -> str:
    return refine_command(body) if pending == "refine" else f"hoirefine {pending}"


def _object_row(facts: "ObjectFacts") -> tuple[str, ...]:
    contacts = "; ".join(f"{group} {', '.join(map(span, runs))}" for group, runs in facts.contacts.items() if runs)
    mass = f"{facts.mass:g} kg{' (assumed)' if facts.mass_assumed else ''}"
    return facts.name, mass, (contacts or "none") if facts.contacts else "not inferred yet"


def _rollout_row(facts: "RolloutFacts") -> tuple[object, ...]:
    result = f"{facts.rule} at frame {facts.frame}" if facts.rule else "passes"
    return facts.maker, facts.body, facts.seed, span(facts.frames), result
