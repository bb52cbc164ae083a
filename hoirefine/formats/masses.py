"""Read a table of object masses, as a text editor or a spreadsheet saves it."""

import re
from pathlib import Path

from hoirefine.errors import ConfigError
from hoirefine.formats.text import Row, read_tables

MASS_RANGE = (0.001, 500.0)
UNITS = {
    "kg kgs kilo kilos kilogram kilograms": 1.0,
    "g gr gram grams": 1e-3,
    "mg": 1e-6,
    "lb lbs pound pounds": 0.45359237,
    "oz ounce ounces": 0.45359237 / 16,
    "n newton newtons": 1 / 9.80665,
}
KILOGRAMS = {word: kilograms for words, kilograms in UNITS.items() for word in words.split()}
OBJECT_WORDS = {"object", "objects", "obj"}
MASS_WORDS = {"mass", "masses", "weight", "kg"}
UNIT_WORDS = {"unit", "units"}
EXAMPLE = "Write a header 'object,mass_kg', then lines such as 'largebox,6.6'."
QUANTITY = re.compile(r"\+?(?P<number>(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?)\s*(?P<unit>[a-z]*)")


def read_masses(path: Path) -> dict[str, float]:
    """Kilograms by folded object name. An object whose mass is left blank is not listed."""
    header, rows = _table(path)
    name_column, mass_column, unit_column = _columns(header)
    if len(mass_column) > 1:
        raise ConfigError(f"{path} has several mass columns: {', '.join(header[i] for i in mass_column)}. Keep one.")
    unit = next((word for word in _words(header[mass_column[0]]) if word in KILOGRAMS), "kg")
    masses: dict[str, float] = {}
    for line, cells in rows:
        where, full = f"{path}, line {line}", cells + [""] * len(header)
        if any(cells[len(header) :]):
            raise ConfigError(f"{where} has more cells than the header. Write decimals with a point, as in 6.6.")
        name, text = full[name_column[0]], full[mass_column[0]]
        if len(cells) == 1 and re.search(r"[\s,;:]\d", name):
            raise ConfigError(f"{where}: {name!r} does not use the header's separator. {EXAMPLE}")
        if not text or cells == header:
            continue
        if not masses and text.strip("()[]") in KILOGRAMS:  # a row of units below the header
            unit = text.strip("()[]")
            continue
        if not name:
            raise ConfigError(f"{where} has a mass but no object.")
        mass = _kilograms(text, next((full[column] for column in unit_column if full[column]), unit), where)
        if masses.setdefault(name, mass) != mass:
            raise ConfigError(f"{where} gives {name!r} {mass:g} kg, but an earlier line gives {masses[name]:g} kg.")
    return masses


def _words(cell: str) -> list[str]:
    return re.findall(r"[a-z]+", cell)


def _columns(header: list[str]) -> tuple[list[int], list[int], list[int]]:
    """Those that may hold the name, the likeliest first; those of the mass; those of its unit."""
    words = dict(enumerate(set(_words(cell)) for cell in header))
    units = [index for index, own in words.items() if own & UNIT_WORDS and own <= UNIT_WORDS | MASS_WORDS - {"kg"}]
    masses = [index for index, own in words.items() if own & MASS_WORDS and index not in units]
    naming = OBJECT_WORDS | {"name"}
    names = [index for index, own in words.items() if own & naming and index not in masses]
    return sorted(names, key=lambda i: (len(words[i] - naming), not words[i] & OBJECT_WORDS)), masses, units


def _table(path: Path) -> tuple[list[str], list[Row]]:
    """The header and the rows below it, under the separator that makes a table of the file."""
    tables = read_tables(path)
    for rows in tables:
        for index, (_, cells) in enumerate(rows):
            if all(_columns(cells)[:2]):
                return cells, rows[index + 1 :]
    for rows in tables:
        if rows and len(rows[0][1]) == 2 and QUANTITY.fullmatch(rows[0][1][1]):
            return ["object", "mass"], rows
    raise ConfigError(f"{path} has no columns for the object and its mass. {EXAMPLE}")


def _kilograms(text: str, usual_unit: str, where: str) -> float:
    if not (quantity := QUANTITY.fullmatch(text)):
        raise ConfigError(f"{where}: {text!r} is not a mass. Write a number of kilograms, as in 6.6.")
    if (unit := quantity["unit"] or usual_unit) not in KILOGRAMS:
        raise ConfigError(f"{where}: {unit!r} is not a unit of mass. Write kg, g, lb or oz.")
    if KILOGRAMS[unit] <= KILOGRAMS["g"] and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", quantity["number"]):
        raise ConfigError(f"{where}: {text!r} may be thousands of {unit} or a fraction. Drop the separator.")
    mass = round(float(quantity["number"].replace(",", ".")) * KILOGRAMS[unit], 9)
    if not MASS_RANGE[0] <= mass <= MASS_RANGE[1]:
        raise ConfigError(f"{where}: {mass:g} kg is outside {MASS_RANGE[0]:g} to {MASS_RANGE[1]:g} kg.")
    return mass
