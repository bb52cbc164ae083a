"""A simulated body: an MJCF tree, and a TOML file that gives its links roles and its joints drives."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from hoirefine.errors import ConfigError
from hoirefine.motion.arrays import Array


@dataclass(frozen=True)
class Drive:
    """A PD servo on each axis of the joints that match `joints`: N m/rad, N m s/rad and N m."""

    joints: tuple[str, ...]
    kp: float
    kd: float
    max_torque: float


@dataclass(frozen=True, eq=False)
class Body:
    """`links` are in tree order, root first. A joint that no drive names is welded."""

    name: str
    mjcf: str
    links: tuple[str, ...]
    parents: Array
    offsets: Array
    follows: dict[str, str]
    key_links: tuple[str, ...]
    feet: tuple[str, ...]
    hands: tuple[str, ...]
    kept_apart: tuple[tuple[str, str], ...]
    drives: tuple[Drive, ...]

    def indices(self, *names: str) -> list[int]:
        return [self.links.index(name) for name in names]

    def subtree(self, name: str) -> list[int]:
        """A link and all that hangs from it: a whole hand, or a whole foot."""
        members = self.indices(name)
        for link, parent in enumerate(self.parents):
            if parent in members:
                members.append(link)
        return members

    def captured_joints(self, *names: str) -> list[int]:
        """The joints of the captured human that these links follow."""
        return human().indices(*(self.follows.get(name, name) for name in names))

    def limb(self, name: str) -> "Body":
        """A link and all that hangs from it, as a free body of its own."""
        root = next(link for link in ElementTree.fromstring(self.mjcf).iter("body") if link.get("name") == name)
        for joint in root.findall("joint"):
            root.remove(joint)
        ElementTree.SubElement(root, "freejoint")
        mjcf = f"<mujoco><worldbody>{ElementTree.tostring(root, encoding='unicode')}</worldbody></mujoco>"
        return replace(self, name=name, mjcf=mjcf, **_tree(mjcf), key_links=(), feet=(), hands=(), kept_apart=())

    def with_full_hands(self) -> "Body":
        """Every finger axis is simulated, with the servo of the hand's weakest joint."""
        fingers = tuple(f"{self.links[link]}*" for hand in self.hands for link in self.subtree(hand)[1:])
        weakest = min(self.drives, key=lambda drive: drive.kp)
        return replace(self, drives=(*self.drives, replace(weakest, joints=fingers)))

    def drive(self, joint: str) -> Drive | None:
        matches = (d for d in self.drives if any(fnmatchcase(joint, pattern) for pattern in d.joints))
        return next(matches, None)


def _walk(parent: ElementTree.Element) -> Iterator[tuple[ElementTree.Element, ElementTree.Element]]:
    for link in parent.findall("body"):
        yield link, parent
        yield from _walk(link)


def _tree(mjcf: str) -> dict[str, Any]:
    tree = [pair for world in ElementTree.fromstring(mjcf).iter("worldbody") for pair in _walk(world)]
    links = tuple(link.attrib["name"] for link, _ in tree)
    return {
        "links": links,
        "parents": np.array([links.index(up.attrib["name"]) if up.tag == "body" else -1 for _, up in tree]),
        "offsets": np.array([link.get("pos", "0 0 0").split() for link, _ in tree], float),
    }


def parse_body(name: str, mjcf: str, roles_toml: str) -> Body:
    roles, tree = tomllib.loads(roles_toml), _tree(mjcf)
    links = tree["links"]
    named = [*roles["key_links"], *roles["feet"], *roles["hands"], *roles.get("follows", {})]
    if unknown := sorted(set(named) - set(links)):
        raise ConfigError(f"Body {name!r} has no link {', '.join(unknown)}. Its links: {', '.join(links)}.")
    return Body(
        name=name,
        mjcf=mjcf,
        **tree,
        follows=roles.get("follows", {}),
        key_links=tuple(roles["key_links"]),
        feet=tuple(roles["feet"]),
        hands=tuple(roles["hands"]),
        kept_apart=tuple((a, b) for rule in roles.get("kept_apart", []) for a in rule["links"] for b in rule["from"]),
        drives=tuple(Drive(**(drive | {"joints": tuple(drive["joints"])})) for drive in roles["drives"]),
    )


@cache
def human() -> Body:
    """The canonical body. Its links are also the 52 joints of every capture."""
    folder = Path(__file__).with_name("bodies")
    return parse_body("human", *((folder / file).read_text("utf-8") for file in ("human.xml", "human.toml")))


@cache
def human_with(hands: str) -> Body:
    """With `reduced` or `full` hands."""
    return human().with_full_hands() if hands == "full" else human()
