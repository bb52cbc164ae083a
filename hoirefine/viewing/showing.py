"""What the viewer is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from hoirefine.motion.capture import Capture
from hoirefine.viewing.reels import Reel


@dataclass(frozen=True)
class Outcome:
    """`label` is a few words, `good` is None where nothing is judged yet, and `frames` are those of a failure.

    A clip that is kept in part has `parts` instead: an outcome, with its frames, for each stretch and each gap.
    """

    label: str
    good: bool | None
    message: str
    frames: tuple[int, int] | None = None
    parts: tuple["Outcome", ...] = ()

    @property
    def failures(self) -> list[tuple[int, int]]:
        return [each.frames for each in self.parts or (self,) if each.frames and not each.good]

    def at(self, frame: int) -> "Outcome":
        return next((each for each in self.parts if each.frames and frame <= each.frames[1]), self)


@dataclass(frozen=True, eq=False)
class Showing:
    """A clip with one of its rollouts. `titles`, `figures` and `reels` are the capture's, and then the rollout's."""

    capture: Capture
    place: str
    outcome: Outcome
    rollouts: int
    titles: tuple[str, ...]
    figures: tuple[dict[str, float], ...]
    reels: tuple[Reel, ...]

    @property
    def telling_frame(self) -> int:
        return telling_frame(self.reels, next(iter(self.outcome.failures), None))


def telling_frame(reels: Sequence[Reel], failure: tuple[int, int] | None) -> int:
    """The one frame to show of a clip: the worst within its failure, or else the worst of all."""
    reel = reels[-1]
    if failure is None:
        return reel.worst_frame
    return max(range(failure[0], failure[1] + 1), key=lambda frame: reel.badness[reel.state(frame)])


class Library(Protocol):
    """Clips by number, each read when it is opened. A `HoirefineError` from any call is shown in the window."""

    def __len__(self) -> int: ...

    def open(self, clip: int, rollout: int) -> Showing: ...

    def is_rejected(self, clip: int) -> bool: ...

    def decide(self, clip: int, rollout: int, keep: bool | None, frame: int) -> Outcome: ...
