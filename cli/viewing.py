"""The commands `view` and `report`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

import hoirefine
from hoirefine.errors import ConfigError
from hoirefine.stages.wording import count

from .options import Clips, From, Jobs, Json, Workspace
from .output import bare, faults, finish, say, some
from .summaries import with_body

if TYPE_CHECKING:
    from hoirefine.stages.report import ReportSummary
    from hoirefine.stages.view import ViewSummary

app = typer.Typer()


@app.command()
def view(
    clip: Annotated[str | None, Argument(help="Its name, or source/name. Default: the first.")] = None,
    save: Annotated[Path | None, Option(metavar="OUT", help="Write a .png, .gif or .mp4; needs no screen.")] = None,
    frame: Annotated[int | None, Option(min=0, metavar="N", help="Start paused here, or save this frame.")] = None,
    overlay: Annotated[bool, Option("--overlay", help="Show the capture behind the repair.")] = False,
    hand: Annotated[Literal["left", "right"] | None, Option(help="Zoom to a hand.")] = None,
    rollout: Annotated[int, Option(min=1, metavar="N", help="Which of the clip's rollouts. 1 is the best.")] = 1,
    size: Annotated[str, Option(metavar="WxH", help="In pixels.")] = "1280x800",
    workspace: Workspace = None,
    from_: From = None,
    clips: Clips = None,
    json: Json = False,
) -> None:
    """Play capture and repair in a window, and keep or reject clips."""
    if not (sides := re.fullmatch(r"([0-9]{1,9}) *[x,] *([0-9]{1,9})", size.strip().lower())):
        raise ConfigError(f"--size takes a width and a height, such as 1280x800, not {size!r}.")
    summary = hoirefine.view(
        clip,
        workspace=workspace,
        from_=from_,
        clips=clips,
        save=save,
        rollout=rollout,
        frame=frame,
        overlay=overlay,
        hand=hand,
        size=(int(sides[1]), int(sides[2])),
    )
    finish(summary, _viewed, json)


@app.command()
def report(
    out: Annotated[Path, Argument(metavar="OUT.html", help="The page. Its table goes to OUT.csv.")],
    workspace: Workspace = None,
    from_: From = None,
    clips: Clips = None,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Write one offline page about all clips, and its table as CSV."""
    finish(hoirefine.report(out, workspace=workspace, from_=from_, clips=clips, jobs=jobs), _reported, json)


def _viewed(summary: "ViewSummary") -> None:
    if summary.saved:
        say(f"Saved {bare(summary.clip)} as {summary.saved}.", "bold")
    for verb, clips in (("kept", summary.kept), ("rejected", summary.rejected)):
        if clips:
            say(f"You {verb} {some([bare(clip) for clip in clips])}.")


def _reported(summary: "ReportSummary") -> None:
    faults(summary.unread, summary.causes)
    artifact = summary.artifact + with_body(summary.body)
    say(f"{artifact}: wrote {count(summary.clips, 'clip')} to {summary.page} and {summary.table}.", "bold")
