"""One body, its objects and their supports as a self-contained MuJoCo scene."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

import mujoco
import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Mesh, RigidObject, Support
from hoirefine.motion.parts import ConvexParts
from hoirefine.physics.pivots import add_pivots
from hoirefine.physics.studs import with_studs

TIMESTEP = 1 / (2 * FPS)
SKIN = 0.002  # solids touch from this far apart, so that pressing ones do not overlap
STOP_MARGIN = 0.04  # radians
GRIP_FRICTION = 1.0
BODY_FRICTION = 0.5
OBJECT_FRICTION = 0.4

# A clip that diverges gets a cause. MuJoCo would also leave a MUJOCO_LOG.TXT wherever the command was run.
_log = mujoco.MjLogConfig.get()
_log.logto_file = False
_log.set()

_FIRM = 'solimp="0.97 0.99 0.004"'
# In firm contact MuJoCo makes a sliding object hop. A contact that hardens with depth lets it glide.
_CUSHIONED = 'solimp="0.0001 0.9 0.02"'
# A sheet would vanish in so deep a cushion.
THIN, _SHALLOW = 0.02, {"solimp": "0.0001 0.9 0.01", "solmix": "1000"}
# A seat would creep on it.
_BEARING = {"solimp": "0.97 0.99 0.004", "solmix": "1000"}

# Without the warm start, qpos and qvel are the whole state, so any frame is a valid start.
_FRAME = f"""
<mujoco model="hoirefine">
  <compiler angle="degree"/>
  <option timestep="{TIMESTEP!r}" iterations="50" tolerance="1e-7">
    <flag warmstart="disable" multiccd="disable" island="disable" autoreset="disable"/>
  </option>
  <default>
    <geom solref="{2 * TIMESTEP!r} 1" {_CUSHIONED} friction="{OBJECT_FRICTION}" margin="{SKIN}"/>
    <pair solref="{2 * TIMESTEP!r} 1" {_FIRM} friction="0.3 0.3" margin="{2 * SKIN}"/>
    <default class="link">
      <geom priority="1" contype="1" conaffinity="0" friction="{BODY_FRICTION}" {_FIRM} margin="0"
        rgba="0.8 0.7 0.6 1"/>
      <default class="grip"><geom friction="{GRIP_FRICTION}"/></default>
    </default>
    <default class="object"><geom type="mesh" contype="1" conaffinity="1" rgba="0.3 0.5 0.8 1"/></default>
  </default>
  <asset/>
  <worldbody>
    <light directional="true" dir="-0.3 -0.2 -1"/>
    <geom name="floor" type="plane" size="10 10 1" contype="0" conaffinity="1"/>
  </worldbody>
  <contact/>
  <actuator/>
</mujoco>
"""


def object_body(index: int) -> str:
    return "object" if index == 0 else f"object_{index + 1}"


def as_text(numbers: Iterable[float] | Array) -> str:
    return " ".join(f"{number:.6g}" for number in np.ravel(np.asarray(numbers)))


def shell_inertia(mesh: Mesh, mass: float) -> tuple[Array, Array]:
    """Centre of mass and inertia tensor of a thin shell, since scanned meshes have no reliable volume."""
    corners = mesh.vertices[mesh.faces]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    shares = areas / areas.sum()
    centre = shares @ corners.mean(1)
    # The edge midpoints integrate a quadratic over a triangle exactly.
    arms = (corners + np.roll(corners, 1, axis=1)) / 2 - centre
    spread = np.einsum("f,fki,fkj->ij", shares / 3, arms, arms) + 1e-6 * np.eye(3)
    return centre, mass * (np.trace(spread) * np.eye(3) - spread)


def _add_drives(link: Element, body: Body, actuators: Element) -> None:
    for joint in link.findall("joint"):
        name = joint.attrib["name"]
        drive = body.drive(name)
        if drive is None:
            link.remove(joint)
            continue
        # This armature makes the damping implicit (stable PD) in a way that the contact solver sees.
        rotor = float(joint.get("armature", 0)) if drive.armature is None else drive.armature
        joint.set("armature", as_text([rotor + TIMESTEP * drive.kd]))
        # MuJoCo would apply a joint's own limit after the servo's, where neither the planner nor an export sees it.
        torque = min(drive.max_torque, *(abs(float(end)) for end in joint.get("actuatorfrcrange", "inf").split()))
        gears = {f"{name}_{axis}": gear for axis, gear in zip("xyz", np.eye(3), strict=True)}
        for actuator, gear in (gears if joint.get("type") == "ball" else {name: np.ones(1)}).items():
            gains = {"kp": as_text([drive.kp]), "kv": as_text([drive.kd])}
            limit = as_text([-torque, torque])
            SubElement(actuators, "position", gains, name=actuator, joint=name, gear=as_text(gear), forcerange=limit)


def _add_object(world: Element, assets: Element, name: str, item: RigidObject, parts: ConvexParts) -> None:
    element = SubElement(world, "body", name=name, childclass="object")
    SubElement(element, "freejoint", name=name)
    centre, inertia = shell_inertia(item.mesh, item.mass)
    entries = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    SubElement(element, "inertial", pos=as_text(centre), mass=as_text([item.mass]), fullinertia=as_text(entries))
    thin = np.ptp(parts.vertices @ np.linalg.eigh(inertia)[1], axis=0).min() < THIN
    for index, hull in enumerate(parts.hulls):
        SubElement(assets, "mesh", name=f"{name}_part_{index}", vertex=as_text(hull))
        SubElement(element, "geom", _BEARING if item.firm else _SHALLOW if thin else {}, mesh=f"{name}_part_{index}")


def _make_robot(scene: Element) -> None:
    """Every link collides with every other, and a joint meets its stop a little before the end of its range."""
    for defaults in scene.findall(".//default[@class='link']"):
        defaults[0].set("conaffinity", "1")
        stop = {"margin": as_text([STOP_MARGIN]), "solreflimit": f"{2 * TIMESTEP!r} 1", "solimplimit": "0.97 0.99 0.01"}
        defaults.insert(1, Element("joint", stop))


def scene_xml(
    body: Body, objects: Sequence[RigidObject], parts: Sequence[ConvexParts], supports: Sequence[Support] = ()
) -> str:
    """qpos holds the body's joints, root first, and then one free joint for each object."""
    scene = fromstring(_FRAME)
    assets, world, pairs, actuators = scene[-4:]
    for support in supports:
        pose = {"pos": as_text(support.centre), "quat": as_text(support.rotation), "size": as_text(support.half_size)}
        SubElement(world, "geom", pose, type="box", contype="0", conaffinity="1")
    own = fromstring(body.mjcf)
    root = next(own.iter("body"))
    assets.extend(own.iter("mesh"))
    pairs.extend(own.iter("exclude"))
    if body.is_robot:
        _make_robot(scene)
    root.set("childclass", "link")
    world.append(root)
    for link in root.iter("body"):
        _add_drives(link, body, actuators)
        for geom in link.findall("geom")[:1]:
            geom.set("name", link.attrib["name"])
        if link.get("name") in (*body.hands, *body.feet):
            link.set("childclass", "grip")
    for first, second in body.kept_apart:
        SubElement(pairs, "pair", geom1=first, geom2=second)
    for index, (item, hulls) in enumerate(zip(objects, parts, strict=True)):
        _add_object(world, assets, object_body(index), item, with_studs(hulls) if supports or objects[1:] else hulls)
    add_pivots(scene, objects)
    indent(scene, " ")
    return tostring(scene, encoding="unicode")


class Scene:
    """A scene compiled from the very text that is stored, so that a replay is exact."""

    def __init__(self, xml: str, body: Body) -> None:
        self.xml = xml
        self.body = body
        self.model = mujoco.MjModel.from_xml_string(xml)
        self.links = np.array([self.model.body(name).id for name in body.links])
        self.objects = np.arange(self.links[-1] + 1, self.model.nbody)
        self.substeps = round(1 / FPS / self.model.opt.timestep)

    def overtravel(self, qpos: Array) -> Array:
        """How far the worst joint of a robot is past its range in each pose, in radians. The human's are not held."""
        limited = self.model.jnt_limited & self.body.is_robot
        angles, ranges = qpos[:, self.model.jnt_qposadr[limited]], self.model.jnt_range[limited]
        return np.asarray(np.abs(angles - angles.clip(*ranges.T)).max(1, initial=0))
