"""A simulated body: an MJCF tree, and a TOML map that gives its links roles and its joints drives."""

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
from hoirefine.motion.roles import Drive, parse_roles

BODIES = Path(__file__).with_name("bodies")


@dataclass(frozen=True)
class BodyText:
    """All that defines a body: MJCF that needs no other file, and its TOML map."""

    name: str
    mjcf: str
    roles: str


@dataclass(frozen=True, eq=False)
class Body:
    """`links` are in tree order, root first. A joint that no drive names is welded. The rest is as in `Roles`."""

    name: str
    mjcf: str
    roles: str
    links: tuple[str, ...]
    parents: Array
    offsets: Array
    follows: dict[str, str]
    key_links: tuple[str, ...]
    feet: tuple[str, ...]
    hands: tuple[str, ...]
    kept_apart: tuple[tuple[str, str], ...]
    drives: tuple[Drive, ...]
    size: float
    t_pose: dict[str, float]

    @property
    def text(self) -> BodyText:
        return BodyText(self.name, self.mjcf, self.roles)

    @property
    def is_robot(self) -> bool:
        """Its links are not the capture's joints."""
        return bool(self.follows)

    def indices(self, *names: str) -> list[int]:
        return [self.links.index(name) for name in names]

    def subtree(self, name: str) -> list[int]:
        """A link and all that hangs from it: a whole hand, or a whole foot."""
        members = self.indices(name)
        for link, parent in enumerate(self.parents):
            if parent in members:
                members.append(link)
        return members

    def leader(self, link: int) -> int:
        """The link itself if it follows a captured joint, or else the nearest above it that does."""
        return self.leader(self.parents[link]) if self.is_robot and self.links[link] not in self.follows else link

    def captured_joints(self, *names: str) -> list[int]:
        """The joints of the captured human that these links follow."""
        leaders = (self.links[self.leader(link)] for link in self.indices(*names))
        return human().indices(*(self.follows.get(name, name) for name in leaders))

    def captured_positions(self, positions: Array, *names: str) -> Array:
        """Those joints of a capture (..., 52, 3), were the person of this body's size and stood in the same place."""
        joints = positions[..., self.captured_joints(*names), :]
        return np.asarray(joints + (self.size - 1) * (joints - positions[..., :1, :] * np.array([1, 1, 0], "f4")))

    def limb(self, name: str) -> "Body":
        """A link and all that hangs from it, as a free body of its own."""
        whole = ElementTree.fromstring(self.mjcf)
        root = next(link for link in whole.iter("body") if link.get("name") == name)
        for joint in root.findall("joint"):
            root.remove(joint)
        ElementTree.SubElement(root, "freejoint")
        part = ElementTree.Element("mujoco")
        part.extend(whole.findall("asset"))
        ElementTree.SubElement(part, "worldbody").append(root)
        mjcf = ElementTree.tostring(part, encoding="unicode")
        unassigned: dict[str, Any] = {"follows": {}, "key_links": (), "feet": (), "hands": (), "kept_apart": ()}
        return replace(self, name=name, mjcf=mjcf, **_tree(mjcf), **unassigned)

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


@cache
def parse_body(name: str, mjcf: str, roles: str) -> Body:
    given, tree = parse_roles(name, roles), _tree(mjcf)
    links, key_links = tree["links"], given.key_links or tuple(given.follows)
    kept_apart = tuple((a, b) for rule in given.kept_apart for a in rule["links"] for b in rule["from"])
    named = {*key_links, *given.feet, *given.hands, *given.follows, *(link for pair in kept_apart for link in pair)}
    if unknown := sorted(named - set(links)):
        raise ConfigError(f"Body {name!r} has no link {', '.join(unknown)}. Its links: {', '.join(links)}.")
    parts = given.follows, key_links, given.feet, given.hands, kept_apart, given.drives, given.size, given.t_pose
    return Body(name, mjcf, roles, links, tree["parents"], tree["offsets"], *parts)


@cache
def human() -> Body:
    """The canonical body. Its links are also the 52 joints of every capture."""
    return parse_body("human", *((BODIES / file).read_text("utf-8") for file in ("human.xml", "human.toml")))


@cache
def human_with(hands: str) -> Body:
    """With `reduced` or `full` hands."""
    return human().with_full_hands() if hands == "full" else human()
