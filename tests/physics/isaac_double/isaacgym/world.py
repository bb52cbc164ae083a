"""One environment, moved by MuJoCo under PhysX's conventions."""

import copy
from itertools import combinations
from xml.etree.ElementTree import SubElement, fromstring, tostring

import mujoco
import numpy as np

from .values import DOF_MODE_POS, RigidShapeProperties

FRAME = """<mujoco>
<option timestep="{}" gravity="{}"><flag warmstart="disable" multiccd="enable"/></option>
<default><geom contype="0" conaffinity="0"/></default>
<asset/><worldbody><geom name="ground" type="plane" size="1 1 1" zaxis="{}"/></worldbody><contact/><actuator/>
</mujoco>"""


def text(numbers):
    return " ".join(map(str, numbers))


def _document(actors, params, plane):
    step = params.dt / params.substeps
    document = fromstring(FRAME.format(step, text(params.gravity), text(plane.normal)))
    meshes, world, pairs, actuators = document[-4:]
    meshes.extend({mesh.get("name"): mesh for actor in actors for mesh in actor.asset.meshes}.values())
    ground = RigidShapeProperties()
    ground.friction, ground.rest_offset = plane.dynamic_friction, params.physx.rest_offset
    shapes = [("ground", ground, None)]
    for rank, actor in enumerate(actors):
        root, (x, y, z, w) = copy.deepcopy(actor.asset.root), actor.pose.r
        root.attrib.update(pos=text(actor.pose.p), quat=text([w, x, y, z]))
        world.append(root)
        for body in root.iter("body"):
            body.set("name", f"{rank}/{body.get('name')}")
        for geom, shape in zip(root.iter("geom"), actor.shapes):
            geom.set("name", f"shape {len(shapes)}")
            shapes.append((geom.get("name"), shape, actor))
        joints = {joint.get("name"): joint for joint in root.iter("joint")}
        for (_, joint, axis), drive in zip(actor.asset.dofs, actor.drives):
            kp, kv = (drive[gain] * (drive["driveMode"] == DOF_MODE_POS) for gain in ("stiffness", "damping"))
            joints[joint].set("armature", str(drive["armature"] + step * kv))  # PhysX's drives are implicit
            gains = {"kp": str(kp), "kv": str(kv), "forcerange": text([-drive["effort"], drive["effort"]])}
            SubElement(actuators, "position", gains, joint=joint, gear=text(np.eye(3)[axis]))
    for (first, a, one), (second, b, other) in combinations(shapes, 2):
        fixed = [not actor or actor.asset.options.fix_base_link for actor in (one, other)]
        if not (a.filter & b.filter or all(fixed) or (one is other and not one.asset.dofs)):
            firm = any(actor and actor.asset.dofs for actor in (one, other))
            contact = {"solref": "0.033 1", "solimp": "0.97 0.99 0.004" if firm else "0.0001 0.9 0.02"}
            friction, margin = text([(a.friction + b.friction) / 2] * 2), str(a.rest_offset + b.rest_offset)
            SubElement(pairs, "pair", contact, geom1=first, geom2=second, friction=friction, margin=margin)
    return tostring(document, encoding="unicode")


class World:
    def __init__(self, actors, params, plane):
        self.model = model = mujoco.MjModel.from_xml_string(_document(actors, params, plane))
        self.data = mujoco.MjData(model)
        self.roots = np.flatnonzero(model.body_parentid == 0)[1:]
        self.joints = model.actuator_trnid[:, 0]
        self.dofs = model.jnt_dofadr[self.joints] + model.actuator_gear[:, :3].argmax(1)
        self.spin_damping = [actor.asset.options.angular_damping for actor in actors]
        self.net_forces = np.zeros((model.nbody, 3))

    def step(self):
        model, data = self.model, self.data
        mujoco.mj_step(model, data)
        for body, damping in zip(self.roots, self.spin_damping):
            if model.body_dofnum[body]:
                data.qvel[model.body_dofadr[body] + np.arange(3, 6)] *= 1 - damping * model.opt.timestep
        self.net_forces[:], force = 0, np.zeros(6)
        for index, contact in enumerate(data.contact):
            mujoco.mj_contactForce(model, data, index, force)
            self.net_forces[model.geom_bodyid[contact.geom]] += np.outer([-1, 1], force[0] * contact.frame[:3])

    def states(self):
        """Of the bodies and of the degrees of freedom. Linear velocities are those of the centres of mass."""
        model, data = self.model, self.data
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_comVel(model, data)
        spins = data.cvel[:, :3]
        velocities = data.cvel[:, 3:] + np.cross(spins, data.xipos - data.subtree_com[model.body_rootid])
        bodies = np.hstack([data.xpos, np.roll(data.xquat, -1, 1), velocities, spins])
        return bodies, np.column_stack([data.actuator_length, data.qvel[self.dofs]])

    def set_root(self, actor, row):
        model, body, turn = self.model, self.roots[actor], np.zeros(9)
        assert model.body_dofnum[body], "a fixed actor cannot be moved"
        mujoco.mju_quat2Mat(turn, quat := np.roll(row[3:7], 1))
        turn, place = turn.reshape(3, 3), model.jnt_qposadr[model.body_jntadr[body]]
        velocity = row[7:10] - np.cross(row[10:], turn @ model.body_ipos[body])
        self.data.qpos[place : place + 7] = np.r_[row[:3], quat]
        self.data.qvel[model.body_dofadr[body] + np.arange(6)] = np.r_[velocity, turn.T @ row[10:]]

    def set_dofs(self, rows):
        """A spherical joint's three positions are a rotation vector."""
        qpos, turns = self.model.qpos0.copy(), np.zeros(self.model.nv)
        turns[self.dofs], self.data.qvel[self.dofs] = rows.T
        mujoco.mj_integratePos(self.model, qpos, turns, 1.0)
        for joint in self.joints:
            place = self.model.jnt_qposadr[joint] + np.arange(len(self.model.joint(joint).qpos0))
            self.data.qpos[place] = qpos[place]
