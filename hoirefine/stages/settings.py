"""The settings of each step, from a TOML file with a table for each."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from hoirefine.errors import ConfigError
from hoirefine.formats.text import read_text
from hoirefine.learning.config import PRESETS, StudentConfig, TeacherConfig
from hoirefine.repair.config import RepairConfig
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.limits import Limits

Step = TypeVar("Step")
TABLES: dict[str, type] = {
    "contacts": ContactConfig,
    "refine": RepairConfig,
    "teachers": TeacherConfig,
    "filter": Limits,
    "student": StudentConfig,
}


class Settings(msgspec.Struct, frozen=True):
    """A step that is None has its defaults when it is asked for, and its last settings when it runs for another."""

    contacts: ContactConfig | None = None
    refine: RepairConfig | None = None
    filter: Limits | None = None
    teachers: TeacherConfig | None = None
    student: StudentConfig | None = None


Config = Settings | Mapping[str, Any] | Path | str | None


def read_settings(config: Config, preset: str = "default") -> Settings:
    """The tables of teachers and student change the preset's settings."""
    if preset not in PRESETS:
        raise ConfigError(f"There is no preset {preset!r}. Presets: {', '.join(PRESETS)}.")
    steps: dict[str, Any] = dict(PRESETS[preset])
    if config is None or isinstance(config, Settings):
        return Settings(**steps | {name: step for name in TABLES if (step := getattr(config, name, None))})
    where, tables = ("config", config) if isinstance(config, Mapping) else (str(config), _read_toml(Path(config)))
    for name, table in tables.items():
        if name not in TABLES or not isinstance(table, Mapping):
            homes = [f"[{step}]" for step, cls in TABLES.items() if name in {field.name for field in fields(cls)}]
            cure = f"Put it under {homes[0]}." if homes else f"The tables are {', '.join(f'[{t}]' for t in TABLES)}."
            raise ConfigError(f"{where}: {name!r} is not a table of settings. {cure}")
        steps[name] = _build(
            TABLES[name], _merged(as_json(steps[name]) if name in steps else {}, table), f"{where}, [{name}]"
        )
    return Settings(**steps)


def last_used(workspace: Workspace, kind: str, cls: type[Step]) -> Step:
    """The settings of the latest artifact of a kind, or the defaults if there is none."""
    names = workspace.names(kind)
    return msgspec.convert(workspace.header(names[-1]).settings if names else {}, cls)


def as_json(step: Any) -> dict[str, Any]:
    """Settings in one form for keys and manifests: every field is there, and 1 is 1.0 where a float is meant."""
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(asdict(msgspec.convert(asdict(step), type(step)))))
    return plain


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path.expanduser())
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Escaped, since word processors put in spaces and quotes that look like plain ones.
        lines = [ascii(text.split("\n")[int(number) - 1]) for number in re.findall(r"\(at line (\d+)", str(error))]
        raise ConfigError(": ".join([f"{path} is not TOML", str(error), *lines])) from error


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    inner = [
        name for name in base.keys() & changes.keys() if all(isinstance(t[name], Mapping) for t in (base, changes))
    ]
    return {**base, **changes} | {name: _merged(base[name], changes[name]) for name in inner}


def _build(cls: type, table: Mapping[str, Any], where: str) -> Any:
    _check_names(cls, table, where)
    try:
        return msgspec.convert(table, cls)
    except (msgspec.ValidationError, ConfigError) as error:
        raise ConfigError(f"{where}: {str(error).replace('$.', '')}") from error


def _check_names(cls: Any, table: Mapping[str, Any], where: str) -> None:
    """A misspelt setting would otherwise be passed over, and its default used."""
    kinds = get_type_hints(cls)
    for name, value in table.items():
        if name not in kinds:
            raise ConfigError(f"{where} has no setting {name!r}. Its settings: {', '.join(kinds)}.")
        values = value if isinstance(value, list | tuple) else [value]
        if any(isinstance(each, float) and not math.isfinite(each) for each in values):
            raise ConfigError(f"{where}: {name} is {value}. To lift a limit, give it a large number.")
        if get_origin(kinds[name]) is Literal and value not in (choices := get_args(kinds[name])):
            raise ConfigError(f"{where}: {name} is {value!r}, not one of {', '.join(map(repr, choices))}.")
        for kind in filter(is_dataclass, (kinds[name], *get_args(kinds[name]))):
            if isinstance(value, Mapping):
                _check_names(kind, value, f"{where}, {name}")
