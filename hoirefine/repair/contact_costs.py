"""Costs on contacts: press where a foot stands or a hand holds, and let go elsewhere."""

import numpy as np

from hoirefine.motion.arrays import GRAVITY, Array
from hoirefine.motion.rotations import rotate, unrotate
from hoirefine.physics.kinematics import Kinematics, Poses
from hoirefine.physics.linear import F32, Linear, Modes
from hoirefine.physics.trace import Trace
from hoirefine.repair.goal import Goal
from hoirefine.repair.residuals import Rows
from hoirefine.repair.tracks import body_tracks, closeness

GROUND, ITSELF, FIRST_OBJECT = range(3)
# Weights of pressing, and of being spared a force.
STANDING, HOLDING, LEANING = 0.15, 0.2, 0.06
SWINGING, LIFTING, CRUSHING, KNOCKING, BRUSHING = 0.1, 0.2, 0.07, 0.07, 0.03
# The usual force on one edge of a friction pyramid: in newtons, or as a share of the object's weight.
FOOT_FORCE, HAND_FORCE, OTHER_FORCE = 15.0, 2.2, 20.0
HAND_SHARE, FLOOR_SHARE = 0.03, 0.05
LIGHT_LOAD = 0.2  # of the usual force
UNWANTED_GRIP = 0.3
LIFT_FROM, LIFT_OVER = 0.003, 0.01
PRESS_DEPTH, PRESS_WEIGHT, OVERLAP_WEIGHT = 0.004, 10.0, 30.0


class ContactPlan:
    """How much each body should press on each partner, and be spared it: tables (frames, partners, bodies)."""

    def __init__(self, kinematics: Kinematics, goal: Goal, poses: Poses) -> None:
        self.kinematics, self.presses, self.poses = kinematics, goal.presses, poses
        scene, model = kinematics.scene, kinematics.model
        self.partners = np.full(model.nbody, GROUND)
        self.partners[scene.links], self.partners[scene.objects] = ITSELF, FIRST_OBJECT + np.arange(len(scene.objects))
        shape = len(goal.qpos), FIRST_OBJECT + len(scene.objects), model.nbody
        self.pressing, self.sparing = np.zeros((2, *shape), F32)
        self.usual_forces = np.full(shape[1:], OTHER_FORCE)
        self.sparing[:, ITSELF:, scene.links] = BRUSHING
        for links, stance in zip(kinematics.feet, goal.stance.T, strict=True):
            # The costs are for a box on its four corners. A sole of many parts shares them among two points each.
            share = min(2 / max(model.body_geomnum[links[0]], 1), 1)
            self.pressing[:, GROUND, links[0]] = STANDING * np.sqrt(share) * (1 - closeness(~stance, 3))
            self.sparing[:, GROUND, links] = SWINGING * (1 - closeness(stance, 2))[:, None]
            self.usual_forces[GROUND, links] = FOOT_FORCE * share * scene.body.size**3
        self.pressing[:, FIRST_OBJECT:, scene.links] = LEANING * goal.leaning.mT
        self.sparing[:, FIRST_OBJECT:, scene.links] *= ~goal.leaning.mT
        weights = model.body_mass[scene.objects] * GRAVITY
        self.usual_forces[GROUND, scene.objects] = FLOOR_SHARE * weights
        self.usual_forces[FIRST_OBJECT:, scene.objects] = FLOOR_SHARE * np.minimum(weights, weights[:, None])
        self.pressing[:, GROUND, scene.links] += LEANING * goal.seated
        for links, wanted in zip(kinematics.hands, (goal.holding | goal.required).swapaxes(0, 1), strict=True):
            self.pressing[:, FIRST_OBJECT:, links] = HOLDING * wanted[..., None]
            self.sparing[:, FIRST_OBJECT:, links] = np.where(wanted, CRUSHING, KNOCKING)[..., None]
            self.usual_forces[FIRST_OBJECT:, links] = HAND_FORCE + HAND_SHARE * weights[:, None]
        self.pressers = np.flatnonzero(goal.presses.normals.any((0, 2)))


class ContactErrors:
    """The contacts of one trace against the plan.

    Each edge of a friction pyramid has a cost in its force that is 0 at no force, so that the total does not jump as
    contacts come and go. Rewarding every edge keeps a contact away from slipping as well as from opening.
    """

    def __init__(self, plan: ContactPlan, trace: Trace, start: int) -> None:
        self.plan, self.trace, self.start = plan, trace, start
        low, high = np.moveaxis(np.sort(trace.contacts.bodies, -1), -1, 0)
        partner, body = np.where(low == 0, GROUND, plan.partners[high]), np.where(low == 0, high, low)
        frames = np.arange(start, start + len(low))[:, None]
        self.on_body = (plan.partners[low] == ITSELF) | (plan.partners[high] == ITSELF)
        self.lifted = self._lifted() * ((plan.partners[high] >= FIRST_OBJECT) & ~self.on_body)
        self.pressing = plan.pressing[frames, partner, body][..., None]
        self.sparing = (plan.sparing[frames, partner, body] + LIFTING * self.lifted)[..., None]
        self.usual = plan.usual_forces[partner, body][..., None]
        self.unwanted = (partner != GROUND) & self.on_body & (self.pressing[..., 0] == 0)
        self.load = load = trace.contacts.forces / self.usual
        self.costs = (self.pressing**2 * ((1 + load) ** -2 - 1) + self.sparing**2 * load**2 / (1 + load)).sum(
            (1, 2)
        ) / 2

    def _lifted(self) -> Array:
        """From 0 to 1: the reference has the two bodies farther apart at this point than they are."""
        contacts = self.trace.contacts
        frames, points = np.arange(len(contacts.bodies))[:, None, None], contacts.points[:, :, None]
        now = body_tracks(self.trace.poses).at((frames, contacts.bodies))
        wanted = body_tracks(self.plan.poses).at((frames + self.start, contacts.bodies))
        places = wanted.place(unrotate(now.rotations, points - now.positions))
        rise = ((places[:, :, 1] - places[:, :, 0]) * contacts.axes[:, :, 0]).sum(-1)
        return np.asarray(np.clip((rise - LIFT_FROM) / LIFT_OVER, 0, 1))

    def modes(self) -> Modes:
        """The true derivative takes every contact for glued. A lightly loaded edge is about to let go."""
        return Modes(
            self.load / (self.load + LIGHT_LOAD), np.where(self.unwanted, UNWANTED_GRIP, 1.0), self.lifted >= 1
        )

    def force_rows(self, linear: Linear) -> tuple[Array, Array]:
        """Errors (frames, n) and their Jacobian, with the cost's slope and a curvature that is safe to step on."""
        load, pressing, sparing, frames = self.load, self.pressing**2, self.sparing**2, len(self.load)
        spared = sparing * (2 + load) / (1 + load) ** 2 / 2
        slope = spared * load - pressing * (1 + load) ** -3
        root = np.sqrt(3 * pressing * (1 + load) ** -4 + spared) * (load > 0)
        errors, gain = (
            part.reshape(frames, -1) for part in (slope * (load > 0) / root.clip(min=1e-12), root / self.usual)
        )
        used = np.arange(frames)[:, None], np.argsort(gain == 0, axis=1, kind="stable")[:, : (gain > 0).sum(1).max()]
        return errors[used], linear.forces.reshape(*gain.shape, -1)[used] * gain[used][..., None].astype(F32)

    def pose_rows(self) -> list[Rows]:
        """Keep solids from sinking into each other, and draw each link of a grasp into the surface."""
        contacts, moves, presses = self.trace.contacts, self.plan.kinematics.moves, self.plan.presses
        weights = OVERLAP_WEIGHT * (self.on_body & (contacts.distances < 0))
        moved = self.plan.kinematics.between(contacts.bodies)
        rows = [
            Rows(
                contacts.distances * weights, contacts.points, contacts.axes[:, :, :1] * weights[..., None, None], moved
            )
        ]
        links, frames = self.plan.pressers, np.arange(len(moved))[:, None]
        if presses.normals[where := (frames + self.start, links)].any():
            bodies = body_tracks(self.trace.poses)
            item, pads = (
                bodies.at((frames, presses.items[where])),
                bodies.at(np.s_[:, links]).place(presses.pads[where]),
            )
            normals = rotate(item.rotations, presses.normals[where])
            errors = ((pads - item.place(presses.spots[where]) + PRESS_DEPTH * normals) * normals).sum(-1)
            rows.append(
                Rows(
                    errors * PRESS_WEIGHT,
                    pads,
                    normals[:, :, None] * PRESS_WEIGHT,
                    moves[links] - moves[presses.items[where]],
                )
            )
        return rows
