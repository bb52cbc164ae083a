"""How a person's decisions change the filter's verdicts."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from hoirefine.stages.wording import count
from hoirefine.store.decisions import Decision
from hoirefine.store.manifest import Entry, Fault, Stretch

BY_HAND = "rejected by hand"
RULE = "decision"
MOST_NAMED = 5


class Decided(Struct, frozen=True):
    """`kept` clips fail and were kept all the same, and `rejected` ones pass. `lapsed` decisions no longer hold."""

    kept: list[str]
    rejected: list[str]
    lapsed: list[str]

    def remarks(self) -> list[str]:
        told = (
            (self.kept, "Kept by hand although failing, so exported as failed and never trained on"),
            (self.rejected, "Rejected by hand although passing"),
            (self.lapsed, "Your decision has lapsed, since the rollout has changed; decide again in `hoirefine view`"),
        )
        return [f"{what}: {_some(clips)}." for clips, what in told if clips]


def with_decision(entry: Entry, decisions: Mapping[str, Decision]) -> Entry:
    """The rules' verdict, with the decision that holds now in place of any that was recorded before."""
    if entry.fault and entry.fault.rule == RULE and entry.fault.frames:
        entry = replace(entry, fault=None, kept=(Stretch(entry.attempts[0].rollout, entry.fault.frames),))
    decision = decisions.get(entry.id)
    judged = entry.kept or (entry.fault and entry.fault.rule)
    if not decision or not judged or has_lapsed(entry, decisions):
        return replace(entry, decision=None) if entry.decision else entry
    if entry.kept and not decision.keep:
        message = f"It passes every rule, and was rejected in the viewer on {decision.made[:10]}."
        return replace(entry, decision=decision, kept=(), fault=Fault(BY_HAND, message, entry.kept[0].frames, RULE))
    return replace(entry, decision=decision)


def has_lapsed(entry: Entry, decisions: Mapping[str, Decision]) -> bool:
    seen = decisions.get(entry.id)
    return seen is not None and not (entry.attempts and entry.attempts[0].rollout == seen.rollout)


def tally_decisions(entries: Iterable[Entry], decisions: Mapping[str, Decision]) -> Decided:
    entries = [entry for entry in entries if entry.id in decisions]
    return Decided(
        kept=[entry.id for entry in entries if entry.kept_by_hand],
        rejected=[entry.id for entry in entries if entry.fault and entry.fault.rule == RULE],
        lapsed=[entry.id for entry in entries if has_lapsed(entry, decisions)],
    )


def failure_frames(entry: Entry) -> tuple[int, int] | None:
    """Where the rules see a fault."""
    return entry.fault.frames if entry.fault and entry.fault.rule != RULE else None


def verdict_label(entry: Entry) -> str:
    if entry.kept_by_hand:
        return "failed, kept by hand"
    if entry.kept or entry.fault:
        return ("kept" if entry.kept else "rejected") + (" by hand" if entry.decision else "")
    return "not judged yet" if entry.attempts else "not refined yet"


def _some(clips: list[str]) -> str:
    rest = f" and {count(len(clips) - MOST_NAMED, 'other')}" if len(clips) > MOST_NAMED else ""
    return ", ".join(clip.partition("/")[2] for clip in clips[:MOST_NAMED]) + rest
