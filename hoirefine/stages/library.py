"""A workspace's clips as the viewer asks for them: one at a time."""

from collections.abc import Sequence
from functools import cached_property

from hoirefine.errors import ConfigError
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.decided import RULE, failure_frames, has_lapsed, verdict_label, with_decision
from hoirefine.stages.selection import current
from hoirefine.stages.status import waits_for
from hoirefine.stages.wording import count
from hoirefine.store.decisions import decide, read_decisions
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure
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
        outcome = self._outcome(entry)
        if entry.attempts and zones:
            played = workspace.files.get(entry.attempts[rollout].rollout, Rollout)
            titles.append("Repair" if len(entry.attempts) == 1 else f"Repair {rollout + 1} of {len(entry.attempts)}")
            figures.append(entry.attempts[rollout].figures)
            reels.append(simulated(capture, zones, played))
            outcome = self._other_outcome(played, entry.attempts[rollout].seed) if rollout else outcome
        place = f"clip {clip + 1} of {len(self)}" + (f" in {self._artifact}" if self._artifact else "")
        return Showing(capture, place, outcome, len(entry.attempts), tuple(titles), tuple(figures), tuple(reels))

    def is_rejected(self, clip: int) -> bool:
        return self._judged(self.entries[clip]).fault is not None

    def decide(self, clip: int, rollout: int, keep: bool | None) -> Outcome:
        entry = self._judged(self.entries[clip])
        if not entry.attempts and not (keep is None and entry.id in self._decisions):
            raise ConfigError("Only a clip that has a rollout can be kept or rejected.")
        seen = entry.attempts[rollout].rollout if entry.attempts else ""
        standing = self._judged(current(self._workspace).get(entry.id, entry)).attempts
        if rollout or (keep is not None and not (standing and standing[0].rollout == seen)):
            raise ConfigError(
                "Another rollout now stands for this clip. Decide on that one: the first, without --from."
            )
        self._decisions, self.made[entry.id] = decide(self._workspace, entry.id, seen, keep), keep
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
        lapsed = "Your decision has lapsed, since the rollout has changed. " * has_lapsed(entry, self._decisions)
        if fault:
            label += "" if fault.rule == RULE else f": {fault.cause}"
            return Outcome(label, False, lapsed + fault.message, failure_frames(entry))
        if entry.kept:
            return Outcome(label, True, f"{lapsed}It passes every rule.")
        cure = "`hoirefine refine` repairs it." if entry.zones else "`hoirefine contacts` adds the zones."
        return Outcome(label, None, f"{lapsed}This is the capture alone. {cure}")

    def _other_outcome(self, rollout: Rollout, seed: int) -> Outcome:
        made = f"An attempt that does not stand for the clip: {rollout.trajectory.maker}, seed {seed}."
        if failure := first_failure(rollout, self._limits):
            return Outcome(f"Fails: {failure.rule}", False, made, (failure.frame, failure.frame))
        return Outcome("Passes", True, made)
