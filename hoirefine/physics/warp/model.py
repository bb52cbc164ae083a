"""One Warp model for many scenes: a frame with room for the largest, and each environment's own numbers in it."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

import mujoco
import mujoco_warp as mjw
import numpy as np
import warp as wp

from hoirefine.errors import ConfigError
from hoirefine.motion.arrays import Array
from hoirefine.physics.scene import Scene
from hoirefine.physics.variation import FIELDS

_OF_BODIES = ("body_ipos", "body_iquat", "body_mass", "body_subtreemass", "body_inertia", "body_invweight0")
_OF_GEOMS = tuple(f"geom_{name}" for name in ("size", "aabb", "rbound", "pos", "quat", "dataid", "solimp", "solmix"))
_OF_MESHES = ("vertadr", "vertnum", "vert", "graphadr", "graph", "polynum", "polyadr", "polynormal", "polyvertadr")
_OF_POLYGONS = ("polyvertnum", "polyvert", "polymapadr", "polymapnum", "polymap")
_OFF = mujoco.mjtDisableBit


def _counts(scene: Scene) -> Array:
    return np.asarray(scene.model.body_geomnum)


def frame(scenes: Sequence[Scene]) -> mujoco.MjModel:
    """The first scene, with as many supports and as many parts of each object as any scene has."""
    if len({(*own.eq_obj1id, *own.eq_obj2id, *own.site_bodyid) for own in (scene.model for scene in scenes)}) > 1:
        raise ConfigError("The scenes of one Warp batch need the same joints between their objects.")
    root, most = fromstring(scenes[0].xml), np.max([_counts(scene) for scene in scenes], axis=0)
    (world,) = root.findall("worldbody")
    for _ in range(most[0] - _counts(scenes[0])[0]):
        SubElement(world, "geom", type="box", size="1 1 1", contype="0", conaffinity="1")
    for index, item in zip(scenes[0].objects, world.findall("body")[1:], strict=True):
        item.extend(deepcopy(item[-1]) for _ in range(most[index] - _counts(scenes[0])[index]))
        for inertial in item.iter("inertial"):
            inertial.set("pos", "0.1 0.1 0.1")  # a centred object would get a mass matrix with no room for others
    model = mujoco.MjModel.from_xml_string(tostring(root, encoding="unicode"))
    # In Warp, NATIVECCD only takes box-box contacts from MuJoCo's own routine, which alone allows a margin.
    model.opt.disableflags |= _OFF.mjDSBL_NATIVECCD
    if not (model.dof_damping.any() or model.jnt_stiffness.any()):
        model.opt.disableflags |= _OFF.mjDSBL_SPRING | _OFF.mjDSBL_DAMPER
    model.opt.disableflags &= ~(_OFF.mjDSBL_WARMSTART | _OFF.mjDSBL_AUTORESET)
    # Warp's broad phase ignores the margins of pairs, but heeds gaps.
    model.geom_gap[model.pair_geom1] = model.pair_margin
    return model


def _hulls(scenes: Sequence[Scene]) -> tuple[mujoco.MjModel, list[Array]]:
    """Each distinct hull compiled once, and where each scene's meshes are among them."""
    root, known = Element("mujoco"), dict[str, int]()
    assets, world = SubElement(root, "asset"), SubElement(root, "worldbody")
    texts = ([mesh.attrib["vertex"] for mesh in fromstring(scene.xml).iter("mesh")] for scene in scenes)
    places = [np.array([*(known.setdefault(text, len(known)) for text in meshes), -1]) for meshes in texts]
    for text, index in known.items():
        SubElement(assets, "mesh", name=str(index), vertex=text)
        SubElement(world, "geom", type="mesh", mesh=str(index))
    return mujoco.MjModel.from_xml_string(tostring(root, encoding="unicode")), places


def _numbers(host: mujoco.MjModel, scene: Scene, hulls: Array) -> dict[str, Array]:
    own = scene.model
    slots = (host.body_geomadr - own.body_geomadr)[own.geom_bodyid] + np.arange(own.ngeom)
    numbers = {name: getattr(own, name) for name in (*_OF_BODIES, "dof_invweight0", *["site_pos"] * bool(own.nsite))}
    numbers |= {name: getattr(host, name).copy() for name in _OF_GEOMS}
    # No distance compares as less than NaN, so a geom that this scene lacks never gets past the broad phase.
    numbers["geom_rbound"][:], numbers["geom_dataid"][:] = np.nan, -1
    for name in _OF_GEOMS:
        numbers[name][slots] = hulls[own.geom_dataid] if name == "geom_dataid" else getattr(own, name)
    return numbers


def _replace(model: Any, name: str, values: Array) -> None:
    setattr(model, name, wp.array(values, dtype=getattr(model, name).dtype))


def make_variable(model: Any, envs: int) -> dict[str, Array]:
    """Give each environment its own row of every field that a variation changes. Returns their true values."""
    true = {name: getattr(model, name).numpy().copy() for name in FIELDS}
    for name, values in true.items():
        _replace(model, name, np.broadcast_to(values, (envs, *values.shape[1:])).copy())
    return true


def batched(host: mujoco.MjModel, scenes: Sequence[Scene], scene_of_env: Array) -> Any:
    """Objects and the floor do not meet in this model: `floor.py` makes those contacts."""
    model, (library, places) = mjw.put_model(host), _hulls(scenes)
    model.opt.warn_overflow = 0
    for name in (*_OF_MESHES, *_OF_POLYGONS):
        _replace(model, f"mesh_{name}", getattr(library, f"mesh_{name}"))
    numbers = [_numbers(host, scene, hulls) for scene, hulls in zip(scenes, places, strict=True)]
    for name in numbers[0]:
        values = np.array([each[name] for each in numbers])[scene_of_env]
        _replace(model, name, values.reshape(len(values), -1, 2, 3) if name == "geom_aabb" else values)
    kinds = host.geom_type[model.nxn_geom_pair_filtered.numpy()]
    kept = (kinds != [mujoco.mjtGeom.mjGEOM_PLANE.value, mujoco.mjtGeom.mjGEOM_MESH.value]).any(1)
    for name in ("nxn_geom_pair_filtered", "nxn_pairid_filtered"):
        _replace(model, name, getattr(model, name).numpy()[kept])
    return model
