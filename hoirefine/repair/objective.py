"""What the planner minimises, frame by frame, and its Gauss-Newton model."""

from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.rotations import cross, multiply
from hoirefine.physics.kinematics import Kinematics, Poses
from hoirefine.physics.linear import F32, Linear
from hoirefine.physics.trace import Trace
from hoirefine.repair.contact_costs import ContactCosts
from hoirefine.repair.feedforward import base_controls
from hoirefine.repair.reference import Goal
from hoirefine.repair.residuals import AXES, Rows, normal_equations, position_rows, rotation_rows
from hoirefine.repair.tracks import Track, closeness
from hoirefine.tune import P


@dataclass(frozen=True, eq=False)
class Quadratic:
    """For each frame, over the columns of `Linear`. The Hessian is the two blocks, the diagonal and rows^T rows."""

    gradient: Array
    pose: Array
    velocity: Array
    diagonal: Array
    rows: Array


@dataclass(frozen=True, eq=False)
class Errors:
    """The weighted errors of one trace."""

    pose: list[Rows]
    angles: Array
    speeds: Array
    controls: Array
    velocities: Array
    accelerations: Array
    balance: Array
    costs: Array


def _speeds(twists: Array, points: Array) -> Array:
    return np.asarray(twists[..., 3:] + cross(twists[..., :3], points))


class Objective:
    def __init__(self, kinematics: Kinematics, goal: Goal) -> None:
        self.kinematics, self.goal = kinematics, goal
        scene, model, body = kinematics.scene, kinematics.model, kinematics.scene.body
        frames = len(goal.qpos)
        self.poses = poses = kinematics.poses(goal.qpos)
        steps = kinematics.difference(goal.qpos[:-1], goal.qpos[1:]) * FPS
        self.qvel = (np.vstack([steps[:1], steps]) * 0.75 + np.vstack([steps, steps[-1:]]) * 0.25)
        self.angles = kinematics.joint_angles(goal.qpos)
        self.base = base_controls(kinematics, poses, self.qvel, goal.stance, goal.grips)
        self.base = np.pad(self.base, [(0, 0), (0, kinematics.assist_units.size)])
        self.contacts = ContactCosts(kinematics, goal)

        self.keys = scene.links[[0, *body.indices(*body.key_links)]]
        feet, hands = scene.links[body.indices(*body.feet)], scene.links[body.indices(*body.hands)]
        self.placed, self.turned = np.r_[self.keys, scene.objects], np.r_[scene.links[:1], feet, scene.objects]
        placing, turning = np.full((frames, model.nbody), P.w_key), np.full((frames, model.nbody), P.w_root_r)
        for side, foot in enumerate(feet):
            firm = closeness(goal.stance[:, side], 4)
            placing[:, foot], turning[:, foot] = P.w_swing + P.w_foot * firm, P.w_foot_r
        radii = np.sqrt(model.body_inertia.sum(1) / 3 / np.maximum(model.body_mass, 1e-9))
        placing[:, scene.objects], turning[:, scene.objects] = P.w_obj, P.w_obj * radii[scene.objects]
        self.placing, self.turning = placing[:, self.placed], turning[:, self.turned]
        self.local_centres = np.where(np.isin(self.placed, scene.objects)[:, None], 1.0, 0.0)
        self.points = self._points(poses)
        self.twists = np.einsum("bd,tdk->tbk", kinematics.moves, poses.twists * self.qvel[..., None], optimize=True)
        self.velocities = _speeds(self.twists[:, self.placed], self.points)
        moving = np.where(np.isin(self.placed, scene.objects), P.w_obj_v, P.w_vel)
        self.moving = np.tile(moving, (frames, 1))
        for side, foot in enumerate(feet):
            self.moving[:, np.isin(self.placed, scene.links[body.subtree(body.feet[side])])] += P.w_foot_v * goal.stance[:, side, None]
        self.jolting = np.where(np.isin(self.placed, scene.objects), P.w_obj_a, P.w_acc)

        self.hands, self.items = (index.ravel() for index in np.meshgrid(hands, scene.objects, indexing="ij"))
        near = (goal.holding | goal.required).reshape(frames, -1)
        self.gripping = np.stack([closeness(flags, P.grip_ramp) for flags in near.T], axis=1)
        self.grips = self._track(poses, self.items).view(self._track(poses, self.hands))

        fingers = np.isin(model.jnt_bodyid[kinematics.driven] - 1, [k for h in body.hands for k in body.subtree(h)[1:]])
        self.fingers = fingers
        self.bending = np.where(fingers, P.w_fing, P.w_ang)
        self.spinning = np.full(model.nv, P.w_spin)
        self.spinning[kinematics.driven_dofs[fingers]] = P.w_fing_v
        self.steering = np.r_[np.where(fingers, P.w_fing_u, P.w_u), np.full(6, P.a_root), np.full(6 * len(scene.objects), P.a_obj)]
        self.shares = model.body_mass * np.isin(np.arange(model.nbody), scene.links)
        self.shares /= self.shares.sum()
        self.balance = self._capture_point(poses, self.twists)

    @staticmethod
    def _track(poses: Poses, bodies: Array) -> Track:
        return Track(poses.positions[:, bodies], poses.rotations[:, bodies])

    def _points(self, poses: Poses) -> Array:
        return np.where(self.local_centres, poses.centres[:, self.placed], poses.positions[:, self.placed])

    def _capture_point(self, poses: Poses, twists: Array) -> Array:
        """Where the feet would have to be for the body to come to rest."""
        return np.asarray(self.shares @ (poses.centres + P.dcm * _speeds(twists, poses.centres)))

    def _steering(self, frames: int) -> Array:
        weights = np.tile(self.steering, (frames, 1))
        weights[:, self.kinematics.model.nu :] *= (P.a_near ** np.maximum(1 - (np.arange(frames) + self.lead) / P.a_span, 0))[:, None]
        weights[: max(P.advance - self.lead, 0), self.kinematics.model.nu :] *= 30
        return weights

    def _balancing(self, frames: int) -> Array:
        return np.r_[np.full(frames - 1, P.w_dcm), P.w_dcm_end][:, None] * [1, 1, P.dcm_z]

    def errors(self, trace: Trace, start: int) -> Errors:
        poses, moves, frames = trace.poses, self.kinematics.moves, len(trace.ctrl)
        now, nq = slice(start, start + frames), self.kinematics.model.nq
        points = self._points(poses)
        hands, wanted = self._track(poses, self.hands), self._track(poses, self.items).carry(self.grips.at(now))
        between = moves[self.hands] - moves[self.items]
        pose = [
            position_rows(points, self.points[now], self.placing[now], moves[self.placed]),
            rotation_rows(poses.rotations[:, self.turned], self.poses.rotations[now, self.turned], self.turning[now], moves[self.turned]),
            position_rows(hands.positions, wanted.positions, P.w_hand * self.gripping[now], between),
            rotation_rows(hands.rotations, wanted.rotations, P.w_hand_r * self.gripping[now], between),
            *self.contacts.pose_rows(trace, start),
        ]
        speeds = _speeds(trace.velocities[:, self.placed], points)
        slower = speeds - P.acc_ref * self.velocities[now]
        vectors = [
            (trace.angles - self.angles[now]) * self.bending,
            (trace.states[:-1, nq:] - self.qvel[now]) * self.spinning,
            (trace.ctrl - self.base[now]) * self._steering(frames),
            ((speeds - self.velocities[now]) * self.moving[now, :, None]).reshape(frames, -1),
            (np.diff(slower, axis=0, append=slower[-1:]) * FPS * self.jolting[:, None]).reshape(frames, -1),
            (self._capture_point(poses, trace.velocities) - self.balance[now]) * self._balancing(frames),
        ]
        squares = np.concatenate([*vectors, *(rows.errors for rows in pose)], axis=1) ** 2
        squares[: max(P.advance - self.lead, 0), len(self.bending) + len(self.spinning) :][:, self.kinematics.model.nu : len(self.steering)] = 0
        return Errors(pose, *vectors, squares.sum(1) / 2 + self.contacts.costs(trace, start))

    def quadratic(self, trace: Trace, start: int, errors: Errors, linear: Linear) -> Quadratic:
        kinematics, poses, (frames, nv) = self.kinematics, trace.poses, errors.speeds.shape
        gradient = np.zeros((frames, linear.next_state.shape[-1]))
        diagonal = np.zeros(gradient.shape)
        pose, gradient[:, :nv] = normal_equations(errors.pose, poses)
        for columns, weights, values in (
            (kinematics.driven_dofs, self.bending, errors.angles),
            (np.s_[nv : 2 * nv], self.spinning, errors.speeds),
            (np.s_[2 * nv :], self._steering(frames), errors.controls),
        ):
            gradient[:, columns] += weights * values
            diagonal[:, columns] = weights**2

        points = self._points(poses)
        axes = np.broadcast_to(AXES, (*points.shape, 3))
        jacobian = Rows(errors.velocities, points, axes, kinematics.moves[self.placed]).jacobian(poses).astype(F32)
        moving = jacobian * np.repeat(self.moving[start : start + frames], 3, axis=1)[..., None].astype(F32)
        gradient[:, nv : 2 * nv] += (errors.velocities[:, None] @ moving)[:, 0]

        jolting = jacobian * np.repeat(self.jolting * FPS, 3)[:, None].astype(F32)
        jolting[-1] = 0
        jolts = jolting @ linear.next_state[:, nv:]
        jolts[..., nv : 2 * nv] -= jolting

        carried = kinematics.moves.T * self.shares
        centre = cross(poses.twists[..., :3], carried @ poses.centres) + poses.twists[..., 3:] * carried.sum(1)[:, None]
        balance = np.zeros((frames, 3, gradient.shape[1]), F32)
        balance[..., : 2 * nv] = np.concatenate([centre, P.dcm * centre], 1).mT * self._balancing(frames)[..., None]

        force_errors, force_rows = self.contacts.force_rows(trace, start, linear)
        rows = np.concatenate([jolts, balance, force_rows], axis=1)
        values = np.concatenate([errors.accelerations, errors.balance, force_errors], axis=1).astype(F32)
        gradient += (values[:, None] @ rows)[:, 0]
        return Quadratic(gradient.astype(F32), pose.astype(F32), moving.mT @ moving, diagonal.astype(F32), rows)
