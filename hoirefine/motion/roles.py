"""A body's TOML map: which link plays which part, and how each joint is driven."""

import tomllib
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hoirefine.errors import ConfigError

Positive = Annotated[float, Meta(gt=0, lt=1e6)]


@dataclass(frozen=True)
class Drive:
    """A PD servo on each axis of the joints that match `joints`: N m/rad, N m s/rad, N m, and the rotor's kg m2."""

    joints: tuple[str, ...]
    kp: Positive
    kd: Positive
    max_torque: Positive
    armature: Annotated[float, Meta(ge=0, lt=1e6)] | None = None


@dataclass(frozen=True)
class Roles:
    """`feet` and `hands` are left, then right. A robot's links follow captured joints by `follows`.

    `size` is the body's over a person's. `t_pose` has the joint angles that give the capture's rest pose, where not 0.
    All of a robot's links collide with each other, and of the human's only those that are `kept_apart`.
    """

    feet: tuple[str, str]
    hands: tuple[str, str]
    drives: tuple[Drive, ...]
    follows: dict[str, str] = field(default_factory=dict)
    key_links: tuple[str, ...] = ()
    size: Annotated[float, Meta(ge=0.2, le=2)] = 1.0
    t_pose: dict[str, Annotated[float, Meta(ge=-7, le=7)]] = field(default_factory=dict)
    kept_apart: tuple[dict[Literal["links", "from"], tuple[str, ...]], ...] = ()


def parse_roles(name: str, text: str) -> Roles:
    try:
        given = tomllib.loads(text)
        roles = msgspec.convert(given, Roles)
    except ValueError as error:
        raise ConfigError(f"The map of body {name!r} is wrong: {error}.") from error
    for table, known in ((given, roles), *zip(given["drives"], roles.drives, strict=True)):
        if unknown := sorted(table.keys() - vars(known).keys()):
            raise ConfigError(f"The map of body {name!r} has a key {unknown[0]!r}. Known: {', '.join(vars(known))}.")
    return roles
