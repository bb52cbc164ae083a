"""What the planner minimises, frame by frame."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from hoirefine.motion.arrays import FPS, GRAVITY, Array
from hoirefine.physics.kinematics import Kinematics, Poses, point_speeds
from hoirefine.physics.trace import Trace
from hoirefine.repair.contact_costs import ContactErrors, ContactPlan
from hoirefine.repair.feedforward import base_controls
from hoirefine.repair.goal import Goal
from hoirefine.repair.residuals import Rows, position_rows, rotation_rows
from hoirefine.repair.tracks import body_tracks, closeness, rate
from hoirefine.repair.unspun import unspun

# A weight is one over the error, in SI units, that costs half a unit in one frame.
KEY_JOINT, KEY_SPEED, ROOT_TURN, ACCELERATION = 3.0, 0.3, 1.0, 0.025
FOOT, FOOT_TURN, STANDING_FOOT, STANDING_SPEED = 6.0, 2.0, 8.0, 1.0
OBJECT, OBJECT_SPEED, LOOSE_SPEED = 20.0, 1.0, 4.0
UNDER_WAY, BOUNCE_FRAMES = 0.6, 7  # m/s, frames
HAND, HAND_TURN, GRIP_FRAMES = 25.0, 2.5, 8  # in the object's frame, near a contact
ANGLE, OVERTRAVEL, JOINT_SPEED, CONTROL = 0.5, 8.0, 0.04, 0.6
FINGER_SPEED, FINGER_CONTROL = 0.02, 0.3
BALANCE, FINAL_BALANCE, VERTICAL_BALANCE = 1.0, 25.0, 0.4
FALL_TIME = 0.3  # the root of the height of the centre of mass over gravity
EXPECTED_ACCELERATION = 0.5  # the share of the reference's that costs nothing


@dataclass(frozen=True, eq=False)
class Errors:
    """The weighted errors of one trace, each (frames, n), and each frame's cost with and without contact forces."""

    poses: Poses
    pose: list[Rows]
    contacts: ContactErrors
    angles: Array
    overtravel: Array
    joint_speeds: Array
    controls: Array
    velocities: Array
    accelerations: Array
    balance: Array
    tracking: Array
    costs: Array


class Objective:
    """The reference and the weights, for each frame where they vary."""

    def __init__(self, kinematics: Kinematics, goal: Goal) -> None:
        self.kinematics, self.goal, self.frames = kinematics, goal, len(goal.qpos)
        scene = kinematics.scene
        self.poses = poses = kinematics.poses(goal.qpos)
        self.qvel = kinematics.velocities(goal.qpos)
        self.angles = kinematics.joint_angles(goal.qpos)
        self.base = base_controls(kinematics, poses, self.qvel, goal)
        self.contacts = ContactPlan(kinematics, goal, poses)
        self._weigh_bodies()
        self._weigh_joints()

        wrists = [hand[0] for hand in kinematics.hands]
        self.wrists, self.items = (
            index.ravel().astype(int) for index in np.meshgrid(wrists, scene.objects, indexing="ij")
        )
        near = (goal.holding | goal.required).reshape(self.frames, -1)
        self.gripping = np.array([closeness(flags, GRIP_FRAMES) for flags in near.T]).reshape(-1, self.frames).T
        self.grips = body_tracks(poses).at(np.s_[:, self.items]).view(body_tracks(poses).at(np.s_[:, self.wrists]))

        twists = kinematics.moves @ (poses.twists * self.qvel[..., None])
        self.points = self.tracked_points(poses)
        self.velocities = point_speeds(twists[:, self.placed], self.points)
        self.balance = self._capture_point(poses, twists)

    def _weigh_bodies(self) -> None:
        scene, model, feet = self.kinematics.scene, self.kinematics.model, self.kinematics.feet
        self.placed = np.r_[scene.links[scene.body.indices(*scene.body.key_links)], scene.objects]
        self.turned = np.r_[scene.links[0], [foot[0] for foot in feet], scene.objects].astype(int)
        self.is_object = np.isin(self.placed, scene.objects)
        placing, turning, moving = (np.full((self.frames, model.nbody), w) for w in (KEY_JOINT, ROOT_TURN, KEY_SPEED))
        for foot, stance in zip(feet, self.goal.stance.T, strict=True):
            placing[:, foot[0]], turning[:, foot[0]] = FOOT + STANDING_FOOT * closeness(stance, 4), FOOT_TURN
            moving[:, foot] += STANDING_SPEED * stance[:, None]
        self.radii = radii = np.sqrt(model.body_inertia[scene.objects].sum(1) / 3 / model.body_mass[scene.objects])
        placing[:, scene.objects], turning[:, scene.objects], moving[:, scene.objects] = (
            OBJECT,
            OBJECT * radii,
            OBJECT_SPEED,
        )
        # Nothing will correct an object that flies or rolls away, so its speed stands in for all its later error.
        moving[:, scene.objects] += LOOSE_SPEED * self._loose()
        self.placing, self.turning, self.moving = (
            placing[:, self.placed],
            turning[:, self.turned],
            moving[:, self.placed],
        )

    def _loose(self) -> Array:
        """Bool (frames, objects): under way by itself, and not about a bounce, whose very frame is left to chance."""
        velocities = rate(self.poses.centres[:, self.kinematics.scene.objects])
        bounces = maximum_filter1d(np.linalg.norm(rate(velocities), axis=-1), BOUNCE_FRAMES, axis=0) > 1.3 * GRAVITY
        touched = (self.goal.required | self.goal.holding).any(1) | self.goal.leaning.any(1)
        return np.asarray(~touched & ~bounces & (np.linalg.norm(velocities, axis=-1) > UNDER_WAY))

    def _weigh_joints(self) -> None:
        kinematics = self.kinematics
        fingers = kinematics.fingers[kinematics.model.dof_bodyid]
        self.spinning = np.where(fingers, FINGER_SPEED, JOINT_SPEED)
        for body, axes in zip(kinematics.scene.objects, self.goal.spin_axes, strict=False):
            self.spinning[kinematics.model.body_dofadr[body] + np.arange(3, 6)] *= not len(axes)
        limited = kinematics.model.jnt_limited[kinematics.driven] & kinematics.scene.body.is_robot
        self.ranges = np.where(limited, kinematics.usable_ranges[kinematics.driven].T, [[-np.inf], [np.inf]])
        self.bending = np.full(kinematics.model.nu, ANGLE)
        self.steering = np.where(fingers[kinematics.driven_dofs], FINGER_CONTROL, CONTROL)

    def unspun(self, poses: Poses, start: int) -> Poses:
        wanted = self.poses.rotations[start : start + len(poses.qpos)]
        return unspun(self.kinematics, self.goal.spin_axes, poses, wanted)

    def tracked_points(self, poses: Poses) -> Array:
        """Key joints, and the objects' centres of mass."""
        return np.where(self.is_object[:, None], poses.centres[:, self.placed], poses.positions[:, self.placed])

    def _capture_point(self, poses: Poses, twists: Array) -> Array:
        """Where the feet would have to be for the body to come to rest."""
        return np.asarray(
            self.kinematics.mass_shares @ (poses.centres + FALL_TIME * point_speeds(twists, poses.centres))
        )

    def balancing(self, frames: int) -> Array:
        """Balance at the horizon stands in for all that comes after it."""
        return np.asarray(np.r_[np.full(frames - 1, BALANCE), FINAL_BALANCE][:, None] * [1, 1, VERTICAL_BALANCE])

    def errors(self, trace: Trace, start: int) -> Errors:
        trace = replace(trace, poses=self.unspun(trace.poses, start))
        poses, moves, frames = trace.poses, self.kinematics.moves, len(trace.ctrl)
        now, bodies, points = slice(start, start + frames), body_tracks(poses), self.tracked_points(poses)
        wrists, wanted = bodies.at(np.s_[:, self.wrists]), bodies.at(np.s_[:, self.items]).carry(self.grips.at(now))
        between, turned = moves[self.wrists] - moves[self.items], self.turned
        contacts = ContactErrors(self.contacts, trace, start)
        pose = [
            position_rows(points, self.points[now], self.placing[now], moves[self.placed]),
            rotation_rows(
                poses.rotations[:, turned], self.poses.rotations[now, turned], self.turning[now], moves[turned]
            ),
            position_rows(wrists.positions, wanted.positions, HAND * self.gripping[now], between),
            rotation_rows(wrists.rotations, wanted.rotations, HAND_TURN * self.gripping[now], between),
            *contacts.pose_rows(),
        ]
        speeds = point_speeds(trace.velocities[:, self.placed], points)
        jolted = speeds - EXPECTED_ACCELERATION * self.velocities[now]
        vectors = (
            (trace.angles - self.angles[now]) * self.bending,
            (trace.angles - trace.angles.clip(*self.ranges)) * OVERTRAVEL,
            (trace.states[:-1, self.kinematics.model.nq :] - self.qvel[now]) * self.spinning,
            (trace.ctrl - self.base[now]) * self.steering,
            ((speeds - self.velocities[now]) * self.moving[now, :, None]).reshape(frames, -1),
            (np.diff(jolted, axis=0, append=jolted[-1:]) * FPS * ACCELERATION).reshape(frames, -1),
            (self._capture_point(poses, trace.velocities) - self.balance[now]) * self.balancing(frames),
        )
        tracking = (np.concatenate([*vectors, *(rows.errors for rows in pose)], axis=1) ** 2).sum(1) / 2
        return Errors(poses, pose, contacts, *vectors, tracking, tracking + contacts.costs)
