"""Costs on contacts: press where a foot stands or a hand holds, and let go elsewhere."""

import numpy as np

from hoirefine.motion.arrays import GRAVITY, Array
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.linear import F32, Linear
from hoirefine.physics.trace import Trace
from hoirefine.repair.reference import Goal
from hoirefine.repair.residuals import Rows
from hoirefine.repair.tracks import Track, closeness, rate
from hoirefine.motion.rotations import rotate, unrotate
from hoirefine.tune import P


class ContactCosts:
    """Tables are (frames, partners, bodies). Partner 0 is the ground, 1 the body itself, and then come the objects."""

    def __init__(self, kinematics: Kinematics, goal: Goal) -> None:
        self.kinematics, self.goal = kinematics, goal
        scene, model, body = kinematics.scene, kinematics.model, kinematics.scene.body
        self.partner = np.zeros(model.nbody, int)
        self.partner[scene.links], self.partner[scene.objects] = 1, 2 + np.arange(len(scene.objects))
        shape = len(goal.qpos), 2 + len(scene.objects), model.nbody
        self.pressing, self.sparing, self.scale = np.zeros(shape, F32), np.zeros(shape, F32), np.full(shape[1:], P.f_other)
        self.sparing[:, 1:, scene.links] = P.c_other
        for side, foot in enumerate(body.feet):
            links, stance = scene.links[body.subtree(foot)], goal.stance[:, side]
            self.pressing[:, 0, links[0]] = P.c_stance * (1 - closeness(~stance, P.c_ramp))
            self.sparing[:, 0, links] = P.c_swing * (1 - closeness(stance, P.c_ramp2))[:, None]
            self.scale[0, links] = P.f_foot
        for side, hand in enumerate(body.hands):
            links = scene.links[body.subtree(hand)]
            for item, mass in enumerate(model.body_mass[scene.objects]):
                wanted = goal.holding[:, side, item] | goal.required[:, side, item]
                self.pressing[:, 2 + item, links] = P.c_hold * wanted[:, None]
                self.sparing[:, 2 + item, links] = np.where(wanted, P.c_crush, P.c_free)[:, None]
                self.scale[2 + item, links] = P.f_hand + P.f_hand_w * mass * GRAVITY
        self.scale[0, scene.objects] = P.f_obj * model.body_mass[scene.objects] * GRAVITY
        self.poses = kinematics.poses(goal.qpos)
        speeds = np.linalg.norm(rate(self.poses.centres)[..., :2], axis=-1)
        self.dragged = np.clip(speeds / P.drag_v - 0.3, 0, P.drag_max) * (self.partner > 1)
        self.pressers = np.flatnonzero(goal.presses.any((0, 2)))

    def _lookup(self, trace: Trace, start: int) -> tuple[Array, Array, Array]:
        """For each contact: how much it should press, how much it should be spared, and its usual force."""
        low, high = np.sort(trace.contacts.bodies, -1).transpose(2, 0, 1)
        partner, body = np.where(low == 0, 0, self.partner[high]), np.where(low == 0, high, low)
        frames = np.arange(start, start + len(low))[:, None]
        sparing = np.where((low == 0) & (self.partner[high] > 1), P.c_air * self._lifted(trace, start), self.sparing[frames, partner, body])
        return self.pressing[frames, partner, body][..., None], sparing[..., None], self.scale[partner, body][..., None]

    def _lifted(self, trace: Trace, start: int) -> Array:
        """From 0 to 1: the reference has this point of the body clear of the ground."""
        contacts, poses = trace.contacts, trace.poses
        frames, body = np.arange(len(contacts.bodies))[:, None], contacts.bodies.max(-1)
        local = unrotate(poses.rotations[frames, body], contacts.points - poses.positions[frames, body])
        wanted = Track(self.poses.positions, self.poses.rotations).at((frames + start + P.lift_ahead).clip(max=len(self.pressing) - 1), body).place(local) if 0 else Track(self.poses.positions, self.poses.rotations).at(((frames + start + P.lift_ahead).clip(max=len(self.pressing) - 1), body)).place(local)
        return np.clip((wanted[..., 2] - contacts.points[..., 2] - P.lift0) / P.lift1, 0, 1) * (contacts.bodies.min(-1) == 0) * (body > 0)

    def released(self, trace: Trace, start: int) -> Array:
        lifted = self._lifted(trace, start) >= 1
        return lifted * np.where(self.partner[trace.contacts.bodies.max(-1)] > 1, P.rel_obj, P.rel_foot)

    def trust(self, trace: Trace, start: int) -> Array:
        """A lightly loaded edge is about to let go, so the linear model should not lean on it."""
        forces, bodies = trace.contacts.forces, trace.contacts.bodies
        scale = self._lookup(trace, start)[2]
        trust = forces / (forces + P.t_f * scale + P.t_a * trace.contacts.inertia[..., None]) * (1 - self.released(trace, start))[..., None]
        return trust

    def sliding(self, trace: Trace, start: int) -> Array:
        bodies = trace.contacts.bodies
        return (bodies.min(-1) == 0) * self.dragged[np.arange(start, start + len(bodies))[:, None], bodies.max(-1)]

    def costs(self, trace: Trace, start: int) -> Array:
        pressing, sparing, scale = self._lookup(trace, start)
        load = trace.contacts.forces / scale
        return (pressing**2 * ((1 + load) ** -2 - 1) + sparing**2 * load**2 / (1 + load)).sum((1, 2)) / 2

    def force_rows(self, trace: Trace, start: int, linear: Linear) -> tuple[Array, Array]:
        pressing, sparing, scale = self._lookup(trace, start)
        load = trace.contacts.forces / scale
        slope = -(pressing**2) * (1 + load) ** -3 + sparing**2 * load * (2 + load) / (1 + load) ** 2 / 2
        root = np.sqrt(P.c_curv * pressing**2 * (1 + load) ** -4 + P.c_prox * pressing**2 * (1 + load) ** -2 + sparing**2 * (2 + load) / (1 + load) ** 2 / 2) * (load > 0)
        frames = len(load)
        root, slope, gain = root.reshape(frames, -1), slope.reshape(frames, -1), (root / scale).reshape(frames, -1)
        used = np.arange(frames)[:, None], np.argsort(root == 0, axis=1, kind="stable")[:, : (root > 0).sum(1).max()]
        rows = linear.forces.reshape(frames, root.shape[1], -1)[used] * gain[used][..., None].astype(F32)
        return (slope * (root > 0) / np.maximum(root, 1e-12))[used], rows

    def pose_rows(self, trace: Trace, start: int) -> list[Rows]:
        """Draw each link of a grasp to the surface, and keep solids from sinking into each other."""
        contacts, moves, poses, goal = trace.contacts, self.kinematics.moves, trace.poses, self.goal
        sunk = np.minimum(contacts.distances, 0) * P.w_depth * (self.partner[contacts.bodies] == 1).any(-1)
        moved = moves[contacts.bodies[..., 1]] - moves[contacts.bodies[..., 0]]
        rows = [Rows(sunk, contacts.points, contacts.axes[:, :, :1] * (P.w_depth * (sunk < 0))[..., None, None], moved)]
        if len(self.pressers):
            now, links = slice(start, start + len(sunk)), self.pressers
            items = self.kinematics.scene.objects[goal.pressed[now][:, links]]
            frames = np.arange(len(sunk))[:, None]
            item = Track(poses.positions[frames, items], poses.rotations[frames, items])
            points = Track(poses.positions[:, links], poses.rotations[:, links]).place(goal.pads[now][:, links])
            normals = rotate(item.rotations, goal.presses[now][:, links]) * P.w_press
            errors = ((points - item.place(goal.spots[now][:, links]) + P.press / P.w_press * normals) * normals).sum(-1)
            rows.append(Rows(errors, points, normals[:, :, None], moves[links] - moves[items]))
        return rows
