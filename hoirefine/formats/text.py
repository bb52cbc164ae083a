"""Text files and names, as editors, spreadsheets and file systems leave them."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from hoirefine.errors import ClipError, ConfigError

MAX_BYTES = 16 * 2**20
SEPARATORS = "\t;,|"
LIST_HEADINGS = {"clip", "clips", "name", "names", "sequence", "sequences"}
# Python reads the bytes of a file name that are not UTF-8 as surrogates. Neither they nor NUL can be stored.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
BAD_NAME = re.compile(r"^\.|^$|[/\x00-\x1f\ufffd]")
LONGEST_NAME = 200

Row = tuple[int, list[str]]


def tidy(text: str) -> str:
    """With accents as they are typed: macOS stores them apart from their letters."""
    return unicodedata.normalize("NFC", UNSTORABLE.sub("\ufffd", text))


def folded(name: str) -> str:
    """The form in which names are compared."""
    return tidy(name.casefold())


def refuse_name(name: str, what: str) -> None:
    """Exports make files and folders of these names."""
    if BAD_NAME.search(tidy(name)) or len(name.encode()) > LONGEST_NAME:
        rule = f"1 to {LONGEST_NAME} bytes of UTF-8, with no dot in front, no slash and no control character"
        raise ClipError(f"The {what} {name[:LONGEST_NAME]!r} needs another name: {rule}.", "bad name")


def read_text(path: Path) -> str:
    """A file that the user wrote, with any line ends."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_BYTES >> 20} MB, the most for a table, a list or settings.")
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8, in a spreadsheet as 'CSV UTF-8'.") from error
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error


def read_tables(path: Path) -> list[list[Row]]:
    """Under each of the `SEPARATORS`, the rows that hold something, as line number and folded cells."""
    text = folded(read_text(path))
    try:
        return [_rows(text, separator) for separator in SEPARATORS]
    except csv.Error as error:
        raise ConfigError(f"{path} is not a table: {error}.") from error


def _rows(text: str, separator: str) -> list[Row]:
    reader, rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), []
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith(("#", "sep=")):
            rows.append((reader.line_num, cells))
    return rows


def read_names(path: Path) -> list[str]:
    """Folded names: one a line, or a table's column under a heading such as `clip`."""
    tables = read_tables(path)
    for rows in tables:
        for index, (_, cells) in enumerate(rows):
            if columns := [column for column, cell in enumerate(cells) if cell in LIST_HEADINGS]:
                return [name for _, own in rows[index + 1 :] for name in own[columns[0] :][:1] if name]
    return [name for _, cells in tables[0] if (name := " ".join(cells).strip(f" {SEPARATORS}"))]


def read_caption(path: Path) -> list[str]:
    """The lines of an optional file. A stray byte in a publisher's caption is no reason to lose the clip."""
    lines = path.read_text("utf-8-sig", errors="replace").splitlines() if path.is_file() else []
    return [tidy(line.strip()) for line in lines if line.strip()]
