"""Lines and tables. Names and messages come from users' files, so none is read as markup or as an escape code."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from json import dumps, loads
from typing import TYPE_CHECKING, TypeVar

import msgspec
import typer
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from hoirefine.store.manifest import Fault

Report = TypeVar("Report")
MOST_ROWS = 40
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# A pipe has no width, and a table that is not wrapped can be searched.
PIPE_WIDTH = 400


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    return console


def _plain(text: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"  # Windows gives pipes one that lacks most letters
    return CONTROL.sub(" ", str(text)).encode(encoding, errors="backslashreplace").decode(encoding)


def say(message: str = "", style: str | None = None) -> None:
    _console().print(_plain(message), style=style, soft_wrap=True)


def complain(message: str) -> None:
    _console(stderr=True).print(_plain(message), style="red", soft_wrap=True)


def _as_json(report: object) -> str:
    """In ASCII, which suits any pipe and paths that are not UTF-8. JSON has no NaN, so that becomes null."""
    plain = loads(dumps(msgspec.to_builtins(report, enc_hook=str)), parse_constant=lambda _: None)
    return dumps(plain, separators=(",", ":"))


def finish(report: Report, describe: Callable[[Report], None], json: bool, *, ok: bool = True) -> None:
    if json:
        print(_as_json(report))
    else:
        describe(report)
    raise typer.Exit(0 if ok else 1)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, numbers: bool = False) -> None:
    """With `numbers`, all columns but the first are set to the right."""
    grid = Table(box=None, header_style="bold", padding=(0, 0, 0, 2))
    for index, heading in enumerate(headings):
        grid.add_column(heading, justify="right" if numbers and index else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_plain, row))
    say()
    _console().print(grid)
    say()


def span(frames: tuple[int, int] | None) -> str:
    if frames is None:
        return ""
    return str(frames[0]) if frames[0] == frames[1] else f"{frames[0]}-{frames[1]}"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def bare(clip: str) -> str:
    return clip.partition("/")[2]


def faults(found: Mapping[str, "Fault"], causes: Mapping[str, int]) -> None:
    """Clips with the very same fault, such as a missing file that they all need, share a row."""
    if not found:
        return
    alike = defaultdict(list)
    for clip, fault in found.items():
        alike[fault].append(bare(clip))
    shown = list(alike.items())[:MOST_ROWS]
    table(("Clip", "Cause", "Frames", "Why"), ((some(c, 3), f.cause, span(f.frames), f.message) for f, c in shown))
    if hidden := len(found) - sum(len(clips) for _, clips in shown):
        say(f"... and {hidden} more, which --json lists. By cause:")
        table(("Cause", "Clips"), causes.items(), numbers=True)
