"""What the planner minimises, frame by frame."""

from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.physics.kinematics import Kinematics, Poses, point_speeds
from hoirefine.physics.trace import Trace
from hoirefine.repair.contact_costs import ContactErrors, ContactPlan
from hoirefine.repair.feedforward import base_controls
from hoirefine.repair.goal import Goal
from hoirefine.repair.residuals import Rows, position_rows, rotation_rows
from hoirefine.repair.tracks import body_tracks, closeness
from hoirefine.tune import P


@dataclass(frozen=True, eq=False)
class Errors:
    """The weighted errors of one trace, each (frames, n), and each frame's cost with and without contact forces."""

    pose: list[Rows]
    contacts: ContactErrors
    angles: Array
    joint_speeds: Array
    controls: Array
    velocities: Array
    accelerations: Array
    balance: Array
    tracking: Array
    costs: Array


class Objective:
    """A weight is one over the error that costs half a unit in a frame. Weights are per frame where they vary."""

    def __init__(self, kinematics: Kinematics, goal: Goal) -> None:
        self.kinematics, self.goal, self.frames = kinematics, goal, len(goal.qpos)
        scene, model = kinematics.scene, kinematics.model
        self.poses = poses = kinematics.poses(goal.qpos)
        steps = kinematics.difference(goal.qpos[:-1], goal.qpos[1:]) * FPS
        # A state's velocity is that of the substep that led to it.
        self.qvel = 0.75 * np.vstack([steps[:1], steps]) + 0.25 * np.vstack([steps, steps[-1:]])
        self.angles = kinematics.joint_angles(goal.qpos)
        self.base = base_controls(kinematics, poses, self.qvel, goal.stance, goal.presses.wrenches)
        self.contacts = ContactPlan(kinematics, goal, poses)
        self._weigh_bodies()
        self._weigh_joints()

        wrists = [hand[0] for hand in kinematics.hands]
        self.wrists, self.items = (index.ravel().astype(int) for index in np.meshgrid(wrists, scene.objects, indexing="ij"))
        near = (goal.holding | goal.required).reshape(self.frames, -1)
        self.gripping = np.array([closeness(flags, P.grip_ramp) for flags in near.T]).reshape(-1, self.frames).T
        self.grips = body_tracks(poses).at(np.s_[:, self.items]).view(body_tracks(poses).at(np.s_[:, self.wrists]))

        twists = kinematics.moves @ (poses.twists * self.qvel[..., None])
        self.points = self.tracked_points(poses)
        self.velocities = point_speeds(twists[:, self.placed], self.points)
        self.mass_shares = model.body_mass * np.isin(np.arange(model.nbody), scene.links) / model.body_subtreemass[1]
        self.balance = self._capture_point(poses, twists)

    def _weigh_bodies(self) -> None:
        scene, model, feet = self.kinematics.scene, self.kinematics.model, self.kinematics.feet
        self.placed = np.r_[scene.links[scene.body.indices(*scene.body.key_links)], scene.objects]
        self.turned = np.r_[scene.links[0], [foot[0] for foot in feet], scene.objects].astype(int)
        self.is_object = np.isin(self.placed, scene.objects)
        placing, turning, moving = (np.full((self.frames, model.nbody), w) for w in (P.w_key, P.w_root_r, P.w_vel))
        for foot, stance in zip(feet, self.goal.stance.T, strict=True):
            placing[:, foot[0]], turning[:, foot[0]] = P.w_swing + P.w_foot * closeness(stance, 4), P.w_foot_r
            moving[:, foot] += P.w_foot_v * stance[:, None]
        self.radii = radii = np.sqrt(model.body_inertia[scene.objects].sum(1) / 3 / model.body_mass[scene.objects])
        placing[:, scene.objects], turning[:, scene.objects], moving[:, scene.objects] = P.w_obj, P.w_obj * radii, P.w_obj_v
        self.placing, self.turning, self.moving = placing[:, self.placed], turning[:, self.turned], moving[:, self.placed]

    def _weigh_joints(self) -> None:
        kinematics = self.kinematics
        fingers = kinematics.fingers[kinematics.model.dof_bodyid]
        self.spinning = np.where(fingers, P.w_fing_v, P.w_spin)
        self.bending = np.where(fingers[kinematics.driven_dofs], P.w_fing, P.w_ang)
        self.steering = np.where(fingers[kinematics.driven_dofs], P.w_fing_u, P.w_u)

    def tracked_points(self, poses: Poses) -> Array:
        """Key joints, and the objects' centres of mass."""
        return np.where(self.is_object[:, None], poses.centres[:, self.placed], poses.positions[:, self.placed])

    def _capture_point(self, poses: Poses, twists: Array) -> Array:
        """Where the feet would have to be for the body to come to rest."""
        return np.asarray(self.mass_shares @ (poses.centres + P.dcm * point_speeds(twists, poses.centres)))

    def balancing(self, frames: int) -> Array:
        """Balance at the horizon stands in for all that comes after it."""
        return np.asarray(np.r_[np.full(frames - 1, P.w_dcm), P.w_dcm_end][:, None] * [1, 1, P.dcm_z])

    def errors(self, trace: Trace, start: int) -> Errors:
        poses, moves, frames = trace.poses, self.kinematics.moves, len(trace.ctrl)
        now, bodies, points = slice(start, start + frames), body_tracks(poses), self.tracked_points(poses)
        wrists, wanted = bodies.at(np.s_[:, self.wrists]), bodies.at(np.s_[:, self.items]).carry(self.grips.at(now))
        between, turned = moves[self.wrists] - moves[self.items], self.turned
        contacts = ContactErrors(self.contacts, trace, start)
        pose = [
            position_rows(points, self.points[now], self.placing[now], moves[self.placed]),
            rotation_rows(poses.rotations[:, turned], self.poses.rotations[now, turned], self.turning[now], moves[turned]),
            position_rows(wrists.positions, wanted.positions, P.w_hand * self.gripping[now], between),
            rotation_rows(wrists.rotations, wanted.rotations, P.w_hand_r * self.gripping[now], between),
            *contacts.pose_rows(),
        ]
        speeds = point_speeds(trace.velocities[:, self.placed], points)
        jolted = speeds - P.acc_ref * self.velocities[now]
        vectors = [
            (trace.angles - self.angles[now]) * self.bending,
            (trace.states[:-1, self.kinematics.model.nq :] - self.qvel[now]) * self.spinning,
            (trace.ctrl - self.base[now]) * self.steering,
            ((speeds - self.velocities[now]) * self.moving[now, :, None]).reshape(frames, -1),
            (np.diff(jolted, axis=0, append=jolted[-1:]) * FPS * P.w_acc).reshape(frames, -1),
            (self._capture_point(poses, trace.velocities) - self.balance[now]) * self.balancing(frames),
        ]
        tracking = (np.concatenate([*vectors, *(rows.errors for rows in pose)], axis=1) ** 2).sum(1) / 2
        return Errors(pose, contacts, *vectors, tracking, tracking + contacts.costs)
