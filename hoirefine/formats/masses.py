"""Read a table of object masses, as a text editor or a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from hoirefine.errors import ConfigError

MAX_BYTES = 2**20
MASS_RANGE = (0.001, 500.0)
KILOGRAMS = {"kg": 1.0, "kgs": 1.0, "kilograms": 1.0, "g": 0.001, "grams": 0.001, "lb": 0.45359237, "lbs": 0.45359237}
NAME_WORDS = {"object", "objects", "obj", "name"}
MASS_WORDS = {"mass", "masses", "weight", "kg"}
EXAMPLE = "Write a header 'object,mass_kg', then lines such as 'largebox,6.6'."
QUANTITY = re.compile(r"\+?(?P<number>(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?P<unit>[a-z]*)")

Row = tuple[int, list[str]]


def read_masses(path: Path) -> dict[str, float]:
    """Kilograms by lower-case object name. An object whose mass is left blank is not listed."""
    header, rows = _table(path)
    name_column, mass_column = _column(header, NAME_WORDS), _column(header, MASS_WORDS)
    unit = next((word for word in _words(header[mass_column[0]]) if word in KILOGRAMS), "kg")
    if len(mass_column) > 1:
        raise ConfigError(f"{path} has several mass columns: {', '.join(header[i] for i in mass_column)}. Keep one.")
    masses: dict[str, float] = {}
    for line, cells in rows:
        where = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise ConfigError(f"{where} has more cells than the header. Write decimals with a point, as in 6.6.")
        name, text = ((cells + [""] * len(header))[column[0]] for column in (name_column, mass_column))
        if len(cells) == 1 and re.search(r"[\s,;:]\d", name):
            raise ConfigError(f"{where}: {name!r} does not use the header's separator. {EXAMPLE}")
        if not text or cells == header:
            continue
        if not masses and text.strip("()[]") in KILOGRAMS:  # a row of units below the header
            unit = text.strip("()[]")
            continue
        if not name:
            raise ConfigError(f"{where} has a mass but no object.")
        mass = _kilograms(text, unit, where)
        if masses.setdefault(name, mass) != mass:
            raise ConfigError(f"{where} gives {name!r} {mass:g} kg, but an earlier line gives {masses[name]:g} kg.")
    return masses


def _words(cell: str) -> list[str]:
    return re.findall(r"[a-z]+", cell)


def _column(header: list[str], words: set[str]) -> list[int]:
    return [index for index, cell in enumerate(header) if words.intersection(_words(cell))]


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    for number, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1):
        cells = [cell.strip().casefold() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith("#"):
            yield number, cells


def _table(path: Path) -> tuple[list[str], list[Row]]:
    """The header and the rows below it, under the separator that makes a table of the file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_BYTES >> 20} MB, which is too much for a table of masses.")
        lines = path.read_text("utf-8-sig").splitlines()
        tables = [list(_rows(lines, separator)) for separator in "\t;,|"]
    except (UnicodeDecodeError, csv.Error) as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
    for rows in tables:
        for index, (_, cells) in enumerate(rows):
            names, masses = _column(cells, NAME_WORDS), _column(cells, MASS_WORDS)
            if names and masses and names[0] != masses[0]:
                return cells, rows[index + 1 :]
    for rows in tables:
        if rows and len(rows[0][1]) == 2 and QUANTITY.fullmatch(rows[0][1][1]):
            return ["object", "mass"], rows
    raise ConfigError(f"{path} has no columns for the object and its mass. {EXAMPLE}")


def _kilograms(text: str, column_unit: str, where: str) -> float:
    quantity = QUANTITY.fullmatch(text)
    if not quantity or (unit := quantity["unit"] or column_unit) not in KILOGRAMS:
        raise ConfigError(f"{where}: {text!r} is not a mass. Write a number of kilograms, as in 6.6.")
    if unit.startswith("g") and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", quantity["number"]):
        raise ConfigError(f"{where}: {text!r} may be thousands of grams or a fraction. Drop the separator.")
    mass = round(float(quantity["number"].replace(",", ".")) * KILOGRAMS[unit], 9)
    if not MASS_RANGE[0] <= mass <= MASS_RANGE[1]:
        raise ConfigError(f"{where}: {mass:g} kg is outside {MASS_RANGE[0]:g} to {MASS_RANGE[1]:g} kg.")
    return mass
