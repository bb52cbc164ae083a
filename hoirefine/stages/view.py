"""Look at clips in a window, or save one as a picture or a video."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from hoirefine.errors import ConfigError, WorkspaceError
from hoirefine.stages.library import Shelf
from hoirefine.stages.progress import Reporter
from hoirefine.stages.selection import Clips, current, named, select, stretch_named
from hoirefine.store.workspace import Workspace
from hoirefine.viewing.layout import SIZE
from hoirefine.viewing.player import Player

KINDS = (".png", ".gif", ".mp4")
HANDS = ("left", "right")
SMALLEST, LARGEST = (320, 200), (3840, 2400)
SECONDS_PER_FRAME = 0.1


class ViewSummary(Struct, frozen=True):
    """The clip, rollout and frame that were shown last, and what was decided.

    `frames_per_second` is what the window drew while it played, which is at most 30 at normal speed.
    """

    clip: str
    rollout: int
    frame: int
    saved: Path | None
    kept: list[str]
    rejected: list[str]
    frames_per_second: float | None


def view(
    clip: str | None = None,
    *,
    workspace: Path | str | None = None,
    from_: str | None = None,
    clips: Clips = None,
    save: Path | str | None = None,
    rollout: int = 1,
    frame: int | None = None,
    overlay: bool = False,
    hand: Literal["left", "right"] | None = None,
    size: tuple[int, int] = SIZE,
    progress: bool = True,
) -> ViewSummary:
    """Open a window until it is closed, or with `save`, write a .png, .gif or .mp4 file without one.

    Rollouts count from 1, the best. A picture shows `frame`, or else the failure, or else the worst frame.
    """
    path = Path(save).expanduser() if save else None
    _check(path, rollout, hand, size)
    opened = Workspace(workspace)
    artifact = opened.artifact(from_) if from_ else None
    entries = artifact.entries if artifact else current(opened)
    first = named(entries, clip) if clip else None
    chosen = {entry.id for entry in select(entries.values(), clips) if entry.capture}
    listed = [entry for _, entry in sorted(entries.items()) if entry.id in chosen or entry is first]
    if not listed:
        raise WorkspaceError(f"{opened.path} has no clip to show. Run `hoirefine ingest`, or `hoirefine status`.")
    shelf = Shelf(opened, listed, artifact.name if artifact else None)
    player = Player(shelf, listed.index(first) if first else 0, rollout - 1, overlaid=overlay)
    if frame is None and first and (stretch := stretch_named(first, str(clip))):
        frame = stretch.frames[0]
    _place(player, frame, hand, still=path is not None)
    rate = None
    if path:
        _save(player, path, size, progress)
    else:
        from hoirefine.viewing.window import watch

        rate = watch(player, size)
    if shelf.made:
        _record(opened, progress)
    kept, rejected = ([name for name, keep in shelf.made.items() if keep is which] for which in (True, False))
    return ViewSummary(listed[player.clip].id, player.rollout + 1, player.frame, path, kept, rejected, rate)


def _check(path: Path | None, rollout: int, hand: str | None, size: tuple[int, int]) -> None:
    if path and (path.suffix.lower() not in KINDS or path.is_dir()):
        raise ConfigError(f"Cannot save {path}. Name a file that ends in {', '.join(KINDS)}.")
    if rollout < 1 or hand not in (None, *HANDS):
        raise ConfigError(f"rollout must be 1 or more, and hand {' or '.join(HANDS)}.")
    if not all(low <= side <= high and side % 2 == 0 for low, side, high in zip(SMALLEST, size, LARGEST, strict=True)):
        raise ConfigError("size must be two even numbers, from {}x{} to {}x{}.".format(*SMALLEST, *LARGEST))


def _place(player: Player, frame: int | None, hand: str | None, *, still: bool) -> None:
    if frame is not None and not 0 <= frame < player.frames:
        raise ConfigError(
            f"{player.showing.capture.name} has the frames 0 to {player.frames - 1}, and no frame {frame}."
        )
    if frame is not None or still:
        player.seek(player.showing.telling_frame if frame is None else frame)
    if hand:
        player.look_at(HANDS.index(hand))


def _save(player: Player, path: Path, size: tuple[int, int], progress: bool) -> None:
    from hoirefine.viewing.saving import save

    frames, reporter = player.frames, Reporter(shown=progress and path.suffix.lower() != ".png")
    with reporter.bar("Rendering", frames, frames, frames * SECONDS_PER_FRAME) as advance:
        save(player, path, size, advance)


def _record(workspace: Workspace, progress: bool) -> None:
    """So that whatever reads the latest `filtered` next honours the decisions."""
    from hoirefine.stages.batch import Batch
    from hoirefine.stages.filter import update_filter
    from hoirefine.stages.settings import Settings

    update_filter(Batch(workspace, None, progress=progress), Settings())
