"""What a person decided about clips. It lives outside the artifacts, so that it outlasts every rerun."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import msgspec

from hoirefine.errors import WorkspaceError
from hoirefine.store.disk import write_atomically

if TYPE_CHECKING:
    from hoirefine.store.workspace import Workspace

FILE = "decisions.json"


class Decision(msgspec.Struct, frozen=True, gc=False):
    """`rollout` is the checksum of the one that was seen. The decision holds while that one stands for the clip."""

    keep: bool
    rollout: str
    made: str


def read_decisions(workspace: "Workspace") -> dict[str, Decision]:
    """By `source/name`."""
    path = workspace.path / FILE
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Decision])
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise WorkspaceError(f"{path} is damaged: {error}. Mend it, or delete it to forget all decisions.") from error


def decide(workspace: "Workspace", clip: str, rollout: str, keep: bool | None) -> dict[str, Decision]:
    """Record a decision, or withdraw it with None, and return all of them."""
    with workspace.lock():
        decisions = read_decisions(workspace)
        if keep is None:
            decisions.pop(clip, None)
        else:
            decisions[clip] = Decision(keep, rollout, datetime.now(UTC).isoformat(timespec="seconds"))
        write_atomically(workspace.path / FILE, msgspec.json.format(msgspec.json.encode(decisions, order="sorted")))
    return decisions
