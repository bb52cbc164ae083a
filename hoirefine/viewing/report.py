"""The report's two files. Names and captions come from users' files, and stay text in both."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

import msgspec

from hoirefine.motion.arrays import FPS
from hoirefine.tracking.required import GROUPS
from hoirefine.viewing import palette
from hoirefine.viewing.digests import PER_METRE, PER_UNIT
from hoirefine.viewing.figures import FIGURES

SCRIPTS = ("common.js", "overview.js", "table.js", "picture.js", "timeline.js", "clip.js", "curves.js", "main.js")
# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@")

Row = Mapping[str, Any]


def figure_columns(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float | None]:
    """Such as `floor_gap_before_cm`, in that unit."""
    return {
        _column(name, when): round(figures[name] * figure.factor, 3) if name in figures else None
        for name, figure in FIGURES.items()
        for when, figures in (("before", before), ("after", after))
    }


def as_csv(rows: Sequence[Row]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(rows[0])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def as_json(value: object) -> bytes:
    """JSON that cannot end the script element which holds it."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def as_page(
    rows: Sequence[Row], lineage: Sequence[object], parts: Mapping[str, bytes], curves: Mapping[str, Sequence[object]]
) -> bytes:
    """`parts` are each clip's digest and each solid, in JSON. The browser parses one when it is looked at.

    `curves` are the checks of each network's training.
    """
    folder = files("hoirefine.viewing") / "page"
    colours = {name.lower(): value for name, value in vars(palette).items() if name.isupper()}
    facts = {
        "columns": list(rows[0]),
        "rows": [list(row.values()) for row in rows],
        "lineage": lineage,
        "curves": list(curves.items()),
        "figures": [
            figure._asdict() | {when: _column(name, when) for when in ("before", "after")}
            for name, figure in FIGURES.items()
        ],
        "parts": {key: number for number, key in enumerate(parts)},
        "colours": colours,
        "groups": GROUPS,
        "fps": FPS,
        "perMetre": PER_METRE,
        "perUnit": PER_UNIT,
    }
    variables = "".join(f"--{name}:{value};" for name, value in colours.items() if isinstance(value, str))
    style = f"<style>:root{{{variables}}}\n{(folder / 'page.css').read_text('utf-8')}</style>"
    start, _, end = (
        (folder / "page.html").read_text("utf-8").replace("<!-- style -->", style).partition("<!-- data -->")
    )
    code = b"".join((folder / name).read_bytes() for name in SCRIPTS)
    data = _data({"facts": as_json(facts)} | {f"part{number}": part for number, part in enumerate(parts.values())})
    return b"".join([start.encode(), *data, b'<script type="module">\n', code, b"</script>", end.encode()])


def _column(name: str, when: str) -> str:
    return f"{name}_{when}_{FIGURES[name].unit.replace('/', '_per_')}"


def _cell(value: object) -> object:
    if isinstance(value, list | tuple):
        value = "; ".join(value)
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value


def _data(parts: Mapping[str, bytes]) -> Iterator[bytes]:
    for name, part in parts.items():
        yield from (f'<script type="application/json" id="{name}">'.encode(), part, b"</script>\n")
