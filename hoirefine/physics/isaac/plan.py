"""All that the worker builds, as plain data. A surface is a friction, a collision filter and a rest offset."""

from collections.abc import Collection, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring

import numpy as np

from hoirefine.errors import ConfigError
from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Mesh
from hoirefine.motion.rotations import to_xyzw
from hoirefine.physics.isaac.assets import OBJECT_LINK, write_body, write_object
from hoirefine.physics.scene import OBJECT_FRICTION, SKIN, Scene

STEPS = 4
# PhysX's drives are implicit already, so the scene's armature is left out. This much steadies the light fingers.
ARMATURE = 0.01
FILTER_BITS = 31
_APART = 3.0  # metres between the actors, until their state is set
_PLAIN = OBJECT_FRICTION, 0, SKIN


def collision_filters(links: Sequence[str], colliding: Collection[tuple[str, str]]) -> dict[str, int]:
    """Two links share a bit unless they are to collide."""
    pairs, filters, bits = set(map(frozenset, colliding)), dict.fromkeys(links, 0), 0
    for first, second in combinations(links, 2):
        if {first, second} not in pairs and not filters[first] & filters[second]:
            group: list[str] = []
            for link in (first, second, *links):
                if all({link, member} not in pairs for member in group):
                    group.append(link)
                    filters[link] |= 1 << bits
            bits += 1
    if bits > FILTER_BITS:
        raise ConfigError("The body keeps too many different pairs of links apart for Isaac Gym.")
    return filters


def require_human(body: Body) -> None:
    if body.is_robot:
        raise ConfigError(f"Isaac Gym trains only the human, not {body.name}. Use --sim mujoco or warp.")


def supports(scene: Scene) -> Array:
    """Rows of a centre, a quaternion and a half size. The world's first geom is the floor."""
    model = scene.model
    return np.hstack([model.geom_pos, model.geom_quat, model.geom_size])[1 : model.body_geomnum[0]]


def _body(scene: Scene, folder: Path) -> dict[str, Any]:
    """PhysX averages two frictions, where MuJoCo takes the link's."""
    model, body = scene.model, scene.body
    write_body(next(fromstring(scene.xml).iter("body")), folder / "body.xml")
    frictions = 2 * model.geom_friction[model.body_geomadr[scene.links], 0] - OBJECT_FRICTION
    filters = collision_filters(body.links, body.kept_apart)
    links = {name: (friction, filters[name], 0.0) for name, friction in zip(body.links, frictions, strict=True)}
    actuators = map(model.actuator, range(model.nu))
    drives = {a.name: (a.gainprm[0], -a.biasprm[2], a.forcerange[1], ARMATURE) for a in actuators}
    return {"file": "body.xml", "surface": _PLAIN, "links": links, "drives": drives}


def make_plan(scenes: Sequence[Scene], folder: Path) -> tuple[dict[str, Any], list[list[Mesh]]]:
    """Writes the assets, each object once. Also returns each scene's collision shapes."""
    require_human(scenes[0].body)
    if any(scene.model.neq for scene in scenes):
        raise ConfigError("Isaac Gym has no joints between objects. Use --sim mujoco or warp, or narrow --clips.")
    assets, casts, shapes = [_body(scenes[0], folder)], [], []
    known: dict[object, tuple[int, Mesh]] = {}
    for scene in scenes:
        document, objects = fromstring(scene.xml), []
        vertices = {mesh.get("name"): mesh.attrib["vertex"] for mesh in document.iter("mesh")}
        for item in document.findall("worldbody/body")[1:]:
            hulls = tuple(vertices[geom.get("mesh")] for geom in item.iter("geom"))
            inertial = next(item.iter("inertial")).attrib
            if (key := (hulls, *inertial.values())) not in known:
                file, links = f"object_{len(assets)}.urdf", {OBJECT_LINK: _PLAIN}
                known[key] = len(assets), write_object(hulls, inertial, folder / file)
                assets.append({"file": file, "surface": _PLAIN, "links": links, "drives": {}})
            objects.append(known[key])
        moving = [0, *(asset for asset, _ in objects)]
        cast = [(asset, [0, 0, _APART * (1 + rank)], [0, 0, 0, 1]) for rank, asset in enumerate(moving)]
        for row in supports(scene):
            cast.append((len(assets), row[:3].tolist(), to_xyzw(row[3:7]).tolist()))
            assets.append({"box": (2 * row[7:]).tolist(), "surface": _PLAIN, "links": {}, "drives": {}})
        casts.append([{"name": f"actor_{n}", "asset": a, "position": p, "xyzw": q} for n, (a, p, q) in enumerate(cast)])
        shapes.append([shape for _, shape in objects])
    world = {"timestep": 1 / FPS / STEPS, "steps": STEPS, "gravity": scenes[0].model.opt.gravity.tolist()}
    return world | {"ground": _PLAIN, "assets": assets, "scenes": casts}, shapes
