"""A workspace's clips as the viewer asks for them: one at a time."""

from collections.abc import Sequence
from functools import cached_property, partial

from hoirefine.errors import ConfigError
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.decided import (
    RULE,
    decisions_on,
    failure_frames,
    has_lapsed,
    lapsed,
    left_out,
    verdict_label,
    with_decision,
)
from hoirefine.stages.reeling import repair_reel
from hoirefine.stages.selection import current
from hoirefine.stages.status import waits_for
from hoirefine.stages.summary import repair_figures
from hoirefine.stages.wording import count
from hoirefine.store.decisions import decide, read_decisions
from hoirefine.store.manifest import Attempt, Entry
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import own_failure
from hoirefine.viewing.reels import captured, simulated
from hoirefine.viewing.showing import Outcome, Showing


class Shelf:
    """`made` has what was decided through it, by clip: None where a decision was withdrawn."""

    def __init__(self, workspace: Workspace, entries: Sequence[Entry], artifact: str | None) -> None:
        self.entries = list(entries)
        self.made: dict[str, bool | None] = {}
        self._workspace, self._artifact = workspace, artifact
        self._decisions = read_decisions(workspace)

    def __len__(self) -> int:
        return len(self.entries)

    def open(self, clip: int, rollout: int) -> Showing:
        workspace, entry = self._workspace, self._judged(self.entries[clip])
        if rollout >= max(1, len(entry.attempts)):
            raise ConfigError(
                f"{entry.name} has {count(len(entry.attempts), 'rollout')}, and no rollout {rollout + 1}."
            )
        capture, zones = workspace.capture(entry), workspace.zones(entry) if entry.zones else None
        titles, figures, reels = ["Capture"], [entry.figures], [captured(capture, zones)]
        outcome, body = self._outcome(entry), workspace.body(entry)
        if entry.attempts and zones:
            attempt, read = entry.attempts[rollout], partial(workspace.files.get, cls=Rollout)
            several = len(entry.attempts) > 1 and (rollout or not entry.stretches)
            titles.append(f"Repair {rollout + 1} of {len(entry.attempts)}" if several else "Repair")
            figures.append(attempt.figures if rollout else repair_figures(entry))
            if rollout:
                reels.append(simulated(zones, played := read(attempt.rollout), body))
                outcome = self._other_outcome(played, attempt)
            else:
                reels.append(repair_reel(entry, zones, body, read))
        place = f"clip {clip + 1} of {len(self)}" + (f" in {self._artifact}" if self._artifact else "")
        place += f", body {body.name}" * bool(entry.body)
        return Showing(capture, place, outcome, len(entry.attempts), tuple(titles), tuple(figures), tuple(reels))

    def is_rejected(self, clip: int) -> bool:
        return self._judged(self.entries[clip]).fault is not None

    def decide(self, clip: int, rollout: int, keep: bool | None, frame: int = -1) -> Outcome:
        """On the stretch that has this frame, or else on the whole clip."""
        entry = self._judged(self.entries[clip])
        outdated = lapsed(entry, self._decisions)
        if not entry.attempts and not (keep is None and outdated):
            raise ConfigError("Only a clip that has a rollout can be kept or rejected.")
        stretch = next((each for each in entry.stretches if each.frames[0] <= frame <= each.frames[1]), None)
        seen = stretch.rollout if stretch else entry.attempts[rollout].rollout if entry.attempts else ""
        now = self._judged(current(self._workspace).get(entry.id, entry))
        standing = [each.rollout for each in (now.stretches if stretch else now.attempts[:1])]
        if rollout or (keep is not None and seen not in standing):
            raise ConfigError(
                "Another rollout now stands for this clip. Decide on that one: the first, without --from."
            )
        if stretch:
            outdated |= decisions_on(entry, stretch, self._decisions).keys()
        elif not entry.stretches:
            outdated |= self._decisions.on_stretches(entry.key).keys()
        self._decisions = decide(self._workspace, entry.key, seen, keep, stretch.frames if stretch else None, outdated)
        self.made[entry.id_of(stretch) if stretch else entry.id] = keep
        return self._outcome(self._judged(entry))

    @cached_property
    def _limits(self) -> Limits:
        """The settings and the filter are imported late, since most clips open sooner without them."""
        from hoirefine.stages.settings import last_used

        return last_used(self._workspace, "filtered", Limits)

    def _judged(self, entry: Entry) -> Entry:
        """A clip that waits for the filter is judged alone, so that the others are not read."""
        if waits_for(entry) == "filter":
            from hoirefine.stages.batch import Batch
            from hoirefine.stages.filter import judge_clips

            entry = judge_clips(Batch(self._workspace, 1, progress=False), [entry], self._limits)[0][entry.id]
        return with_decision(entry, self._decisions)

    def _outcome(self, entry: Entry) -> Outcome:
        label, fault = verdict_label(entry).capitalize(), entry.fault
        warning = "Your decision has lapsed, since the rollout has changed. " * has_lapsed(entry, self._decisions)
        if fault and entry.stretches:
            return Outcome(label, False, fault.message, None, _parts(entry, warning))
        if fault:
            label += "" if fault.rule == RULE else f": {fault.cause}"
            return Outcome(label, False, warning + fault.message, failure_frames(entry))
        if entry.kept:
            return Outcome(label, True, f"{warning}It passes every rule.")
        cure = "`hoirefine refine` repairs it." if entry.zones else "`hoirefine contacts` adds the zones."
        return Outcome(label, None, f"{warning}This is the capture alone. {cure}")

    def _other_outcome(self, rollout: Rollout, attempt: Attempt) -> Outcome:
        what = "An attempt at a part of the clip" if attempt.span else "An attempt that does not stand for the clip"
        made = f"{what}: {rollout.trajectory.maker}, seed {attempt.seed}."
        if failure := own_failure(rollout, self._limits, whole=not attempt.span):
            return Outcome(f"Fails: {failure.rule}", False, made, (failure.frame, failure.frame))
        return Outcome("Passes", True, made)


def _parts(entry: Entry, warning: str) -> tuple[Outcome, ...]:
    kept = entry.kept_stretches
    parts = [Outcome(f"Left out: {each.cause}", False, warning + each.message, each.frames) for each in left_out(entry)]
    for number, stretch in enumerate(kept, 1):
        label = f"Stretch {number} of {len(kept)}, kept{' by hand' * bool(stretch.decision)}"
        message = warning + "Frames {} to {} pass every rule. The clip as a whole does not.".format(*stretch.frames)
        parts.append(Outcome(label, True, message, stretch.frames))
    return tuple(sorted(parts, key=lambda part: part.frames or (0, 0)))
