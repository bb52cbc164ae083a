"""The passive joint between the parts of a tool: points that MuJoCo keeps together."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.capture import RigidObject
from hoirefine.motion.rotations import cross, rotate

IMPEDANCE, TIME = 0.95, 1 / FPS
# Of the acceleration that closes a pivot, per metre and per metre a second.
STIFFNESS, DAMPING = 1 / (IMPEDANCE * TIME**2), 2 / (IMPEDANCE * TIME)


def add_pivots(scene: Element, objects: Sequence[RigidObject]) -> None:
    """Parts that are joined do not collide, since their meshes overlap at the joint."""
    bodies = dict(zip((item.name for item in objects[::-1]), scene.findall("worldbody/body")[::-1], strict=False))
    for item in objects:
        if not item.joint or item.joint.to not in bodies:
            continue
        pair, equalities = (bodies[item.name], bodies[item.joint.to]), SubElement(scene, "equality")
        own, other = (body.attrib["name"] for body in pair)
        SubElement(scene.findall("contact")[0], "exclude", body1=own, body2=other)
        for number, places in enumerate(item.joint.pivots):
            sites = {f"site{end}": f"{own}_pivot_{number}_{end}" for end in (1, 2)}
            for body, name, place in zip(pair, sites.values(), places, strict=True):
                body.insert(0, Element("site", name=name, pos=" ".join(f"{value:.6g}" for value in place)))
            SubElement(equalities, "connect", sites, solref=f"{TIME!r} 1", solimp=f"{IMPEDANCE} {IMPEDANCE} 0.001")


def pivot_inertia(model: mujoco.MjModel, moves: Array, positions: Array, rotations: Array, twists: Array) -> Array:
    """What the pivots add to the mass matrix (frames, nv, nv). Times STIFFNESS and DAMPING, it is their spring."""
    inertia = np.zeros((len(twists), model.nv, model.nv))
    for sites in np.c_[model.eq_obj1id, model.eq_obj2id]:
        own, other = bodies = model.site_bodyid[sites]
        point = positions[:, own] + rotate(rotations[:, own], model.site_pos[sites[0]])
        speeds = (twists[..., 3:] + cross(twists[..., :3], point[:, None])) * (moves[own] - moves[other])[:, None]
        inertia += speeds @ speeds.mT * IMPEDANCE / (1 - IMPEDANCE) / model.body_invweight0[bodies, 0].sum()
    return inertia
