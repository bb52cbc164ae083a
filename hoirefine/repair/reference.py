"""Prepare the motion that the planner follows: feet on the floor, hands on the object, nothing overlapping."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.parts import ConvexParts
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import SKIN
from hoirefine.repair.approach import hand_path
from hoirefine.repair.grasps import Hold, choose, find_holds, grip_wrenches
from hoirefine.repair.grounding import UP, floating_height, ground_foot, ground_object, lowest, sole_points
from hoirefine.repair.hand_fit import Hand
from hoirefine.repair.inverse_kinematics import Fitter, Targets, first_guess
from hoirefine.motion.rotations import cross
from hoirefine.repair.loads import Loads
from hoirefine.repair.tracks import Track, closeness, fill_between, smooth, smooth_track
from hoirefine.tracking.required import required_contacts
from hoirefine.tune import P


@dataclass(frozen=True, eq=False)
class Goal:
    """`stance` is (frames, feet); `holding` and `required` are (frames, hands, objects)."""

    qpos: Array
    stance: Array
    holding: Array
    required: Array
    holds: list[Hold]
    pressed: Array
    pads: Array
    spots: Array
    presses: Array
    grips: Array


class Preparation:
    """Does once what does not depend on the grasps, so that other grasps are quick to try."""

    def __init__(
        self, kinematics: Kinematics, capture: Capture, zones: Zones, parts: Sequence[ConvexParts], rng: np.random.Generator
    ) -> None:
        self.kinematics, self.body = kinematics, kinematics.scene.body
        body, self.frames = self.body, capture.frames
        followed = body.captured_joints(*body.links)
        self.captured = smooth_track(Track(capture.human.positions, capture.human.rotations).at(np.s_[:, followed]), P.smooth)
        self.objects = [ground_object(item, hulls) for item, hulls in zip(capture.objects, parts, strict=True)]
        self.airborne = np.stack([lowest(track, hulls.vertices) for track, hulls in zip(self.objects, parts)], axis=1)
        self.loads = [Loads(*each) for each in zip(capture.objects, parts, self.objects, strict=True)]
        self.required = required_contacts(zones)[:, : len(body.hands)]
        self.holds: list[Hold] = []
        for side, item in np.argwhere(self.required.any(0)):
            hand = Hand(body, body.hands[side], capture.objects[item], parts[item])
            wrist = self.objects[item].view(self._link(body.hands[side]))
            self.holds += find_holds(side, item, hand, wrist, self.required[:, side, item], zones.driven[:, item], self.loads[item], P.g_n, rng)
        self.choose_grasps()
        self.dbg = []
        self.fitter = Fitter(kinematics)

    def _link(self, name: str) -> Track:
        return self.captured.at(np.s_[:, self.body.links.index(name)])

    def choose_grasps(self) -> None:
        for hold in 2 * self.holds:
            choose(hold, self.holds, self.loads[hold.item])

    def _stand(self, targets: Targets) -> Array:
        body = self.body
        soles = [sole_points(body, foot) for foot in body.feet]
        targets.links.positions[:] -= floating_height([self._link(foot) for foot in body.feet], soles) * UP
        stances = []
        for foot, sole in zip(body.feet, soles, strict=True):
            link, *toes = body.subtree(foot)
            track, stance = ground_foot(targets.links.at(np.s_[:, link]), sole)
            targets.links.positions[:, link] = track.positions
            targets.links.rotations[:, [link, *toes]] = track.rotations[:, None]
            firm = closeness(stance, 6)
            targets.position_weights[:, link] = P.ik_swing + P.ik_foot * firm
            targets.position_weights[:, toes] = 0
            targets.rotation_weights[:, [link, *toes]] = (P.ik_swing + P.ik_foot * firm[:, None]) * 0.2
            stances.append(stance)
        return np.stack(stances, axis=1)

    def _reach(self, targets: Targets, holds: list[Hold]) -> Array:
        """Lead one hand through its grasps on one object. Returns the frames in which it holds."""
        side, item, hand = holds[0].side, holds[0].item, holds[0].hand
        links = self.body.subtree(self.body.hands[side])
        holding = np.isin(np.arange(self.frames), [frame for hold in holds for frame in hold.frames])
        local = self.objects[item].view(self._link(self.body.hands[side])).carry(hand.middle)
        for _ in range(P.ap_tries):
            path, fingers, costs = hand_path(local, holds, holding)
            before = [hold.choice for hold in holds]
            self.dbg.append([(h.choice, round(c, 1)) for h, c in costs.items()])
            if _ == P.ap_tries - 1:
                break
            for hold, cost in costs.items():
                if cost > P.ap_ok and hold.choice not in hold.tried:
                    hold.tried[hold.choice] = P.ap_w * (np.sqrt(cost) - np.sqrt(P.ap_ok))
                    choose(hold, self.holds, self.loads[item])
            if before == [hold.choice for hold in holds]:
                break
        wanted = self.objects[item].carry(smooth_track(path, P.r_smooth))
        free = targets.links.at(np.s_[:, links[0]]).carry(hand.middle)
        wrist = hand.wrists(free.shifted(free.change_to(wanted) * np.minimum(2 * closeness(holding, P.r_ramp2), 1)[:, None]))
        targets.links.positions[:, links[0]], targets.links.rotations[:, links[0]] = wrist
        firm = closeness(holding, P.r_firm)
        targets.position_weights[:, links[0]] += P.ik_hand * firm
        targets.rotation_weights[:, links[0]] += P.ik_hand_r * firm
        dofs = [self.kinematics.model.joint(name).dofadr[0] for name in hand.joints]
        targets.angles[:, dofs] += fingers
        targets.angle_weights[:, dofs] += P.ik_fing_h * firm[:, None]
        targets.clearance[:, links] *= 1 - np.maximum(closeness(holding, P.r_clear), closeness(self.required[:, side, item] & (closeness(holding, 8) == 0), 4))[:, None]
        return holding

    def goal(self) -> Goal:
        body, model, shape = self.body, self.kinematics.model, self.captured.positions.shape[:2]
        keys = np.isin(np.arange(shape[1]), [0, *body.indices(*body.key_links)])
        fingers = np.isin(model.dof_bodyid - 1, [link for hand in body.hands for link in body.subtree(hand)[1:]])
        targets = Targets(
            links=Track(self.captured.positions.copy(), self.captured.rotations.copy()),
            position_weights=np.tile(keys * 1.0, (self.frames, 1)),
            rotation_weights=np.tile(keys * P.ik_rot, (self.frames, 1)),
            angles=np.zeros((self.frames, model.nv)),
            angle_weights=np.tile(fingers * P.ik_fing, (self.frames, 1)),
            clearance=np.full(shape, P.ik_clear),
            objects=Track(*(np.stack(field, axis=1) for field in zip(*self.objects, strict=True))),
        )
        stance, holding = self._stand(targets), np.zeros_like(self.required)
        for side, item in sorted({(hold.side, hold.item) for hold in self.holds}):
            own = [hold for hold in self.holds if (hold.side, hold.item) == (side, item)]
            holding[:, side, item] = self._reach(targets, own)
        pressed, (pads, spots, presses) = np.zeros((self.frames, model.nbody), int), np.zeros((3, self.frames, model.nbody, 3))
        for hold in self.holds:
            fits, fit = hold.fits, hold.choice
            where = np.ix_(hold.frames, self.kinematics.scene.links[body.subtree(body.hands[hold.side])])
            pressed[where], pads[where], spots[where] = hold.item, fits.pads[fit], fits.points[fit]
            presses[where] = fits.normals[fit] * (fits.gaps[fit] < P.press_gap)[:, None]
        grips = np.zeros((self.frames, model.nbody, 6))
        for item in {hold.item for hold in self.holds}:
            weight = 9.81 * model.body_mass[self.kinematics.scene.objects[item]]
            wrenches = grip_wrenches([hold for hold in self.holds if hold.item == item], self.loads[item], weight, self.frames)
            for side, hand in enumerate(body.hands):
                grips[:, self.kinematics.scene.links[body.subtree(hand)]] += wrenches[:, side]
        qpos = self.fitter.fit(targets, first_guess(self.kinematics, targets), P.ik_first)
        hands = body.indices(*body.hands)
        short = self.kinematics.poses(qpos).positions[:, self.kinematics.scene.links[hands]] - targets.links.positions[:, hands]
        for item in {hold.item for hold in self.holds}:
            held = holding[..., item, None]
            shift = (short * held).sum(1) / np.maximum(held.sum(1), 1)
            size = np.linalg.norm(shift, axis=1, keepdims=True)
            shift = smooth(shift * np.maximum(1 - P.sh_min / np.maximum(size, 1e-9), 0) * P.sh_gain, 4) * np.clip(self.airborne[:, item, None] / 0.1, 0, 1)
            targets.objects.positions[:, item] += shift
            targets.links.positions[:, hands] += shift[:, None] * held
            grips[..., :3] += cross(shift[:, None], grips[..., 3:])
        qpos[:, -targets.objects.positions.shape[1] * 7 :] = np.concatenate(targets.objects, axis=-1).reshape(self.frames, -1)
        return Goal(self.fitter.fit(targets, qpos, P.ik_avoid), stance, holding, self.required, self.holds, pressed, pads, spots, presses, grips)
