"""How the next frame and the contact forces answer small changes of state and control, in closed form.

MuJoCo's contacts are springs and dampers along the edges of a friction pyramid. With the loaded edges held fixed, the
acceleration solves a linear system, which is differentiated here. Finite differences would simulate a frame for each
of some 240 columns. Coriolis terms are left out, as they are small at human speeds.
"""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.linalg import lapack

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import cross
from hoirefine.physics.kinematics import Kinematics, point_speeds, wrench
from hoirefine.physics.pivots import DAMPING, STIFFNESS, pivot_inertia
from hoirefine.physics.trace import Trace

F32 = np.float32
SATURATED_GAIN = 0.1
STOP_HARDNESS = 3.0  # over the joint's own inertia; softer than the stop, which the joint may be about to leave


class Linear(NamedTuple):
    """Columns are a step in position (nv), a change of velocity (nv) and a change of control (nu)."""

    next_state: Array  # (frames, 2 nv, columns)
    forces: Array  # (frames, contacts, 4 edges, columns)
    drift: Array  # (frames, 2 nv): how the next state moves once the released contacts are gone


class Modes(NamedTuple):
    """What to assume of each contact (frames, contacts), where its true derivative would mislead."""

    trust: Array  # scales the stiffness of each edge
    grip: Array  # scales friction's stiffness; at 0 the contact slides freely
    released: Array  # the contact is about to open


class Lineariser:
    def __init__(self, kinematics: Kinematics) -> None:
        self.kinematics = kinematics
        self.model = model = kinematics.model
        self.mass_rows = np.repeat(np.arange(model.nv), model.M_rownnz)
        above = kinematics.moves[model.dof_bodyid].T
        self.above = np.where(above * above.T, 0.5, above)
        self.slides = np.zeros(model.nv, bool)
        for first in model.jnt_dofadr[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]:
            self.slides[first : first + 3] = True
        self.ball_axes = np.flatnonzero(model.jnt_type[kinematics.driven] == mujoco.mjtJoint.mjJNT_BALL).reshape(-1, 3)

    def _load_stiffness(self, trace: Trace, moved: Array) -> Array:
        """How the torques of weights and contact forces change with the pose. This is what makes a body topple."""
        contacts, poses, model = trace.contacts, trace.poses, self.model
        weights = np.broadcast_to(model.body_mass[:, None] * model.opt.gravity, poses.centres.shape)
        pushes = (contacts.forces[..., None] * contacts.edges).sum(2)

        def loads(points: Array, forces: Array) -> Array:
            return np.concatenate(
                [forces, (points[..., None] * forces[..., None, :]).reshape(*forces.shape[:2], 9)], -1
            )

        total = self.kinematics.moves.T @ loads(poses.centres, weights) + moved.mT @ loads(contacts.points, pushes)
        moments = total[..., 3:].reshape(*total.shape[:2], 3, 3)
        angular, linear = poses.twists[..., :3], poses.twists[..., 3:]
        turned = (moments @ angular[..., None])[..., 0] - np.trace(moments, axis1=2, axis2=3)[..., None] * angular
        upper = (angular @ (cross(linear, total[..., :3]) + turned).mT) * self.above
        return np.asarray(upper + upper.mT)

    def _contact_jacobians(self, trace: Trace, moved: Array) -> tuple[Array, Array]:
        """Relative velocity in each contact's frame (frames, contacts, 3, nv), and its change with the pose."""
        contacts, twists = trace.contacts, trace.poses.twists
        carrier = trace.velocities[:, self.model.dof_bodyid] * ~self.slides[:, None]
        spin, drift = carrier[..., :3], carrier[..., 3:]
        angular, linear = twists[..., :3], twists[..., 3:]
        rates = np.concatenate([cross(spin, angular), cross(spin, linear) + cross(drift, angular), angular], -1)
        touching = np.take_along_axis(trace.velocities, contacts.bodies.min(-1)[..., None], axis=1)
        point_speed = point_speeds(touching, contacts.points)
        pushes = wrench(contacts.points[:, :, None], contacts.axes)
        changes = np.concatenate([pushes, cross(point_speed[:, :, None], contacts.axes)], -1)
        frames, count = moved.shape[:2]
        shape = frames, count, 3, self.model.nv
        jacobian = (pushes.reshape(frames, -1, 6) @ twists.mT).reshape(shape) * moved[:, :, None]
        return jacobian, (changes.reshape(frames, -1, 9) @ rates.mT).reshape(shape) * moved[:, :, None]

    def _add_servos(self, trace: Trace, force: Array) -> None:
        kinematics, nv = self.kinematics, self.model.nv
        dofs, limits = kinematics.driven_dofs, self.model.actuator_forcerange[:, 1]
        # A saturated servo keeps a little gain, or nothing could ever lead it out of saturation.
        gain = np.where(np.abs(trace.torques) < limits, 1.0, SATURATED_GAIN)
        kp = gain * kinematics.kp
        force[:, dofs, dofs] -= kp
        force[:, dofs, nv + dofs] -= gain * kinematics.kd
        force[:, dofs, 2 * nv + np.arange(len(dofs))] = kp
        turn = cross(np.eye(3), trace.angles[:, self.ball_axes, None].swapaxes(-1, -2))
        block = dofs[self.ball_axes]
        force[:, block[:, :, None], block[:, None]] -= kp[:, self.ball_axes, None] * (turn / 2 + turn @ turn / 12)

    def _add_stops(self, trace: Trace, force: Array, inertia: Array) -> None:
        """A joint that is at the end of its range meets a spring and a damper, besides those of its own."""
        model, joints, dofs = self.model, self.kinematics.driven, self.kinematics.driven_dofs
        (low, high), (settling, _) = model.jnt_range[joints].T, model.jnt_solref[joints].T
        stopped = (np.minimum(trace.angles - low, high - trace.angles) < model.jnt_margin[joints]) & (low < high)
        resistance = stopped * STOP_HARDNESS / model.dof_invweight0[dofs]
        inertia[:, dofs, dofs] += resistance + model.opt.timestep * model.dof_damping[dofs]
        force[:, dofs, dofs] -= resistance / settling**2 + model.jnt_stiffness[joints]
        force[:, dofs, model.nv + dofs] -= resistance * 2 / settling + model.dof_damping[dofs]

    def __call__(self, trace: Trace, modes: Modes) -> Linear:
        model, contacts, nv = self.model, trace.contacts, self.model.nv
        frames, count = contacts.distances.shape
        moved = self.kinematics.between(contacts.bodies)
        jacobian, change = self._contact_jacobians(trace, moved)
        edges = contacts.edges @ contacts.axes.mT
        lost = (contacts.forces[..., None] * edges).sum(2) * modes.released[..., None]
        edges[..., 1:] *= modes.grip[..., None, None]
        trust = modes.trust * ~modes.released[..., None]
        weighted = edges * (trust * contacts.inertia[..., None])[..., None]
        resistance = weighted.mT @ edges

        # How the forces (frames, contacts, 3, 2 nv) fall with the state, by spring, damper and hardening.
        spring = np.concatenate([change, jacobian], -1) * contacts.damping[..., None, None]
        spring[:, :, 0, :nv] += contacts.stiffness[..., None] * jacobian[:, :, 0]
        hardening = (contacts.forces * trust * contacts.hardening[..., None])[..., None]
        falling = resistance @ spring
        falling[..., :nv] -= (hardening * edges).sum(2)[..., None] * jacobian[:, :, :1]
        flat = jacobian.reshape(frames, -1, nv)

        # One more column than `Linear` has: the effect of losing the released contacts.
        force = np.zeros((frames, nv, 2 * nv + model.nu + 1))
        force[..., : 2 * nv] = flat.mT @ -falling.reshape(frames, -1, 2 * nv)
        force[..., -1] = -(lost.reshape(frames, 1, -1) @ flat)[:, 0]
        force[..., :nv] += self._load_stiffness(trace, moved)
        self._add_servos(trace, force)
        inertia = flat.mT @ (resistance @ jacobian).reshape(flat.shape)
        inertia[:, self.mass_rows, model.M_colind] += trace.inertia
        if model.neq:
            poses = trace.poses
            inertia += (
                joined := pivot_inertia(model, self.kinematics.moves, poses.positions, poses.rotations, poses.twists)
            )
            force[..., : 2 * nv] -= np.concatenate([STIFFNESS * joined, DAMPING * joined], -1)
        if self.kinematics.scene.body.is_robot:
            self._add_stops(trace, force, inertia)
        factors = np.array([lapack.dtrtri(lapack.dpotrf(matrix.T)[0])[0] for matrix in inertia], F32)
        acceleration = factors @ (factors.mT @ force.astype(F32))

        yielding = (flat.astype(F32) @ acceleration[..., :-1]).reshape(frames, count, 3, -1)
        yielding[..., : 2 * nv] += spring
        forces = -weighted.astype(F32) @ yielding
        forces[..., :nv] += hardening * jacobian[:, :, :1]
        state = self._integrate(acceleration)
        return Linear(state[..., :-1].copy(), forces, state[..., -1].copy())

    def _integrate(self, acceleration: Array) -> Array:
        nv, dt = self.model.nv, F32(self.model.opt.timestep)
        start = np.eye(2 * nv, acceleration.shape[-1], dtype=F32)
        state = np.repeat(start[None], len(acceleration), axis=0)
        position, velocity = state[:, :nv], state[:, nv:]
        for substep in range(self.kinematics.scene.substeps):
            now = acceleration
            if substep:
                now = acceleration[..., : 2 * nv] @ state
                now[..., 2 * nv :] += acceleration[..., 2 * nv :]
            velocity += dt * now
            position += dt * velocity
        return state
