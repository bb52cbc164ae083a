"""What a person decided about clips. It lives outside the artifacts, so that it outlasts every rerun."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from hoirefine.errors import WorkspaceError
from hoirefine.store.disk import DAMAGED_END, read_if_there, write_atomically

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
    content = _content(workspace)
    return Decisions() if content is None else _decode(content, workspace)


def spare_decisions(workspace: "Workspace") -> None:
    """Copy those that an earlier release or a text editor wrote. Call it under the workspace's lock."""
    if (content := _content(workspace)) is not None:
        _decode(content, workspace)
        workspace.spares.renew(workspace.path / FILE, content)


def _content(workspace: "Workspace") -> bytes | None:
    """Damage leaves a file unreadable, or else as long as its copy. Any other change is taken for a person's edit."""
    path = workspace.path / FILE
    if (content := read_if_there(path)) == workspace.spares.get(path):
        return content
    with workspace.lock():  # `decide` may be between its two writes
        content, spare = read_if_there(path), workspace.spares.get(path)
        if spare is None or spare == content:
            return content
        with suppress(WorkspaceError):
            if content is not None and len(content) != len(spare):
                _decode(content, workspace)
                return content
        kept = f"If you edited it, your text is in {path.with_suffix(DAMAGED_END).name}."
        workspace.spares.restore(path, spare, "To forget all decisions, write {} in it." if content is None else kept)
        return spare


def _decode(content: bytes, workspace: "Workspace") -> Decisions:
    try:
        return Decisions(msgspec.json.decode(content.removeprefix(BOM_UTF8), type=dict[str, Decision]))
    except ValueError as error:
        raise WorkspaceError(
            f"{workspace.path / FILE} is damaged and has no sound copy: {error}. No command can remake a person's "
            "decisions. Mend that place in a text editor, or delete the file to forget them all."
        ) from error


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
        content = msgspec.json.format(msgspec.json.encode(decisions, order="sorted"))
        workspace.spares.put(workspace.path / FILE, content)  # first, so that it is never the older of the two
        write_atomically(workspace.path / FILE, content, root=workspace.path)
    return decisions
