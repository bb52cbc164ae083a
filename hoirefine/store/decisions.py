"""What a person decided about clips. It lives outside the artifacts, so that it outlasts every rerun."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from hoirefine.errors import WorkspaceError
from hoirefine.store.disk import write_atomically

if TYPE_CHECKING:
    from hoirefine.store.workspace import Workspace

FILE = "decisions.json"
FRAMES = ", frames "


class Decision(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """`rollout` is the checksum of the one that was seen. The decision holds while that one stands for the clip.

    With `frames` it is about a stretch, and holds for any stretch of that rollout which has some of them.
    """

    keep: bool
    rollout: str
    made: str
    frames: tuple[int, int] | None = None


class Decisions(dict[str, Decision]):
    """By the clip's `key`, to which a stretch adds its frames."""

    def on_stretches(self, clip: str) -> dict[str, Decision]:
        return self._by_clip.get(clip, {})

    @cached_property
    def _by_clip(self) -> dict[str, dict[str, Decision]]:
        found = defaultdict[str, dict[str, Decision]](dict)
        for key, decision in self.items():
            if decision.frames:
                found[key.rpartition(FRAMES)[0]][key] = decision
        return found


def read_decisions(workspace: "Workspace") -> Decisions:
    path = workspace.path / FILE
    try:
        return Decisions(msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Decision]))
    except FileNotFoundError:
        return Decisions()
    except ValueError as error:
        raise WorkspaceError(f"{path} is damaged: {error}. Mend it, or delete it to forget all decisions.") from error


def decide(
    workspace: "Workspace",
    clip: str,
    rollout: str,
    keep: bool | None,
    frames: tuple[int, int] | None = None,
    replaces: Iterable[str] = (),
) -> Decisions:
    """Record a decision, or withdraw it with None, and return all of them. It `replaces` those with these keys."""
    key = f"{clip}{FRAMES}{frames[0]} to {frames[1]}" if frames else clip
    with workspace.lock():
        decisions = read_decisions(workspace)
        for earlier in (key, *replaces):
            decisions.pop(earlier, None)
        if keep is not None:
            decisions[key] = Decision(keep, rollout, datetime.now(UTC).isoformat(timespec="seconds"), frames)
        write_atomically(workspace.path / FILE, msgspec.json.format(msgspec.json.encode(decisions, order="sorted")))
    return decisions
