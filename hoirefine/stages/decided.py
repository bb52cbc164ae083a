"""How a person's decisions change the filter's verdicts."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from hoirefine.stages.wording import count
from hoirefine.store.decisions import Decision, Decisions
from hoirefine.store.manifest import Entry, Fault, Stretch

BY_HAND = "rejected by hand"
RULE = "decision"
MOST_NAMED = 5


class Decided(Struct, frozen=True):
    """`kept` clips fail and were kept all the same, and `rejected` clips or stretches pass.

    `lapsed` decisions no longer hold.
    """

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


def with_decision(entry: Entry, decisions: Decisions) -> Entry:
    """The rules' verdict, with the decisions that hold now in place of any that were recorded before."""
    if entry.fault and entry.fault.rule == RULE:
        entry = replace(entry, fault=None, kept=_passing(entry))
    if entry.stretches:
        entry = replace(entry, stretches=tuple(_decided(entry, each, decisions) for each in entry.stretches))
    decision = decisions.get(entry.key)
    judged = entry.kept or (entry.fault and entry.fault.rule)
    decision = decision if decision and judged and _was_seen(entry, decision) else None
    # A stretch that was rejected must not come back inside its clip, when looser thresholds pass that whole.
    if entry.kept and (part := _decided(entry, entry.kept[0], decisions).decision) and not part.keep:
        decision = part
    if not decision:
        return replace(entry, decision=None) if entry.decision else entry
    if entry.kept and not decision.keep:
        return replace(entry, decision=decision, kept=(), fault=_by_hand(entry.kept[0], decision))
    return replace(entry, decision=decision)


def decisions_on(entry: Entry, stretch: Stretch, decisions: Decisions) -> dict[str, Decision]:
    """Other thresholds move a stretch's ends, and that must not undo a decision."""
    first, last = stretch.frames
    return {
        key: each
        for key, each in decisions.on_stretches(entry.key).items()
        if each.rollout == stretch.rollout and each.frames and each.frames[0] <= last and first <= each.frames[1]
    }


def lapsed(entry: Entry, decisions: Decisions) -> set[str]:
    """The keys of the decisions that are about other rollouts than those which stand for the clip."""
    whole = decisions.get(entry.key)
    keys = {entry.key} if whole and not _was_seen(entry, whole) else set()
    if entry.attempts and not (entry.kept or entry.fault):  # it has no stretches until it is judged
        return keys
    held = (decisions_on(entry, stretch, decisions) for stretch in (*_passing(entry), *entry.stretches))
    return keys | set(decisions.on_stretches(entry.key)).difference(*held)


def has_lapsed(entry: Entry, decisions: Decisions) -> bool:
    return bool(decisions and lapsed(entry, decisions))


def tally_decisions(entries: Iterable[Entry], decisions: Decisions) -> Decided:
    entries = [entry for entry in entries if entry.key in decisions or decisions.on_stretches(entry.key)]
    whole = [entry.id for entry in entries if entry.fault and entry.fault.rule == RULE]
    return Decided(
        kept=[entry.id for entry in entries if entry.kept_by_hand],
        rejected=whole + [entry.id_of(each) for entry in entries for each, _ in _rejected(entry)],
        lapsed=[entry.id for entry in entries if has_lapsed(entry, decisions)],
    )


def left_out(entry: Entry) -> list[Fault]:
    """Why each run of frames between a clip's stretches is not kept, in order."""
    faults = [*entry.left_out, *(_by_hand(*pair) for pair in _rejected(entry))]
    return sorted(faults, key=lambda fault: fault.frames or (0, 0))


def failure_frames(entry: Entry) -> tuple[int, int] | None:
    """Where the rules see a fault."""
    return entry.fault.frames if entry.fault and entry.fault.rule != RULE else None


def verdict_label(entry: Entry) -> str:
    if entry.kept_stretches:
        return "kept in part"
    if entry.kept_by_hand:
        return "failed, kept by hand"
    if entry.kept or entry.fault:
        return ("kept" if entry.kept else "rejected") + (" by hand" if entry.decision or entry.stretches else "")
    return "not judged yet" if entry.attempts else "not refined yet"


def _passing(entry: Entry) -> tuple[Stretch, ...]:
    """The whole clip, if the rules keep it."""
    if entry.fault and entry.fault.rule == RULE and entry.fault.frames:
        return (Stretch(entry.attempts[0].rollout, entry.fault.frames),)
    return entry.kept


def _was_seen(entry: Entry, decision: Decision) -> bool:
    return bool(entry.attempts and entry.attempts[0].rollout == decision.rollout)


def _decided(entry: Entry, stretch: Stretch, decisions: Decisions) -> Stretch:
    """Where two decisions meet in one stretch, a rejection holds."""
    found = decisions_on(entry, stretch, decisions).values()
    return replace(stretch, decision=min(found, key=lambda each: each.keep, default=None))


def _rejected(entry: Entry) -> list[tuple[Stretch, Decision]]:
    pairs = ((stretch, stretch.decision or entry.decision) for stretch in entry.stretches)
    return [(stretch, decision) for stretch, decision in pairs if decision and not decision.keep]


def _by_hand(stretch: Stretch, decision: Decision) -> Fault:
    what = "frames {} to {} were".format(*decision.frames) if decision.frames else "was"
    message = f"It passes every rule, and {what} rejected in the viewer on {decision.made[:10]}."
    return Fault(BY_HAND, message, stretch.frames, RULE)


def _some(clips: list[str]) -> str:
    rest = f" and {count(len(clips) - MOST_NAMED, 'other')}" if len(clips) > MOST_NAMED else ""
    return ", ".join(clip.partition("/")[2] for clip in clips[:MOST_NAMED]) + rest
