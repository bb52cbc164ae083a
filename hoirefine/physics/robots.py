"""A robot from its own MJCF file and a TOML map."""

from fnmatch import fnmatchcase
from pathlib import Path

import mujoco
import numpy as np

from hoirefine.errors import ConfigError
from hoirefine.motion.body import BODIES, Body, human, parse_body
from hoirefine.motion.roles import parse_roles
from hoirefine.motion.shapes import spheres
from hoirefine.physics.mjcf import plain_mjcf
from hoirefine.physics.robot_file import compiled
from hoirefine.physics.scene import Scene, scene_xml

LEVEL = 0.999  # the cosine of half the angle by which a frame may be off


def map_path(name_or_toml: str | Path) -> Path:
    """The map that comes with hoirefine for a name such as `g1`, or else the user's own."""
    known = {path.stem: path for path in BODIES.glob("*.toml")}
    path = known.get(str(name_or_toml).casefold(), Path(name_or_toml).expanduser())
    if not path.is_file():
        raise ConfigError(f"There is no body {str(name_or_toml)!r}. Name {' or '.join(sorted(known))}, or a TOML map.")
    return path


def load_body(name_or_toml: str | Path, mjcf_path: str | Path) -> Body:
    path = map_path(name_or_toml)
    try:
        roles = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as that.") from error
    if path.stem.casefold() == human().name:
        raise ConfigError(f"The name {human().name!r} is the built-in body's, which takes no MJCF file.")
    hands = parse_roles(path.stem, roles).hands
    model = compiled(Path(mjcf_path).expanduser(), hands)
    body = parse_body(path.stem, plain_mjcf(model, hands), roles)
    joints = [model.joint(index).name for index in range(1, model.njnt)]
    if fault := _misfit(body, joints) or _crooked(body):
        raise ConfigError(f"{path} does not fit {mjcf_path}: {fault}.")
    return parse_body(path.stem, plain_mjcf(model, hands, _overlapping(body)), roles)


def _misfit(body: Body, joints: list[str]) -> str | None:
    if unknown := sorted(set(body.follows.values()) - set(human().links)):
        return f"a capture has no joint {unknown[0]!r}. Its joints: {', '.join(human().links)}"
    wanted = dict(zip((body.links[0], *body.feet, *body.hands), ("Pelvis", *human().feet, *human().hands), strict=True))
    if lacking := [f'{link} = "{joint}"' for link, joint in wanted.items() if body.follows.get(link) != joint]:
        return f"[follows] needs {', '.join(lacking)}"
    patterns = (pattern for drive in body.drives for pattern in drive.joints)
    unmatched = [pattern for pattern in patterns if not any(fnmatchcase(joint, pattern) for joint in joints)]
    if unused := unmatched + [joint for joint in body.t_pose if joint not in joints]:
        return f"no joint matches {unused[0]!r}. The joints: {', '.join(joints)}"
    if undriven := [joint for joint in joints if not body.drive(joint)]:
        return f"no drive names {', '.join(undriven)}"
    if bare := [end for end in (*body.feet, *body.hands) if not np.isin(body.subtree(end), spheres(body).links).any()]:
        return f"{bare[0]} has no geom that collides, so it could touch nothing"
    return None


def t_posed(scene: Scene) -> mujoco.MjData:
    """The body in the capture's rest pose, with its root at the origin."""
    data = mujoco.MjData(scene.model)
    data.qpos[:7] = 0, 0, 0, 1, 0, 0, 0
    for joint, angle in scene.body.t_pose.items():
        data.joint(joint).qpos = angle
    mujoco.mj_kinematics(scene.model, data)
    return data


def _overlapping(body: Body) -> list[tuple[str, ...]]:
    """Links that touch even in the T pose were not drawn to collide, and would fight each other in every frame."""
    scene = Scene(scene_xml(body, (), ()), body)
    model, data = scene.model, t_posed(scene)
    mujoco.mj_collision(model, data)
    pairs = np.unique(np.sort(model.geom_bodyid[data.contact.geom]), axis=0)
    return [tuple(model.body(link).name for link in pair) for pair in pairs if pair.all()]


def _crooked(body: Body) -> str | None:
    data = t_posed(Scene(scene_xml(body, (), ()), body))
    left, right = (data.body(foot) for foot in body.feet)
    if min(abs(left.xquat[0]), abs(right.xquat[0])) < LEVEL or left.xpos[1] <= right.xpos[1] or left.xpos[2] >= 0:
        return "in the T pose, the root and both feet must have x forward, y left and z up"
    return None
