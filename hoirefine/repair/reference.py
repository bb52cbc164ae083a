"""Prepare the motion that the planner follows: feet on the floor, hands on the object, nothing overlapping."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hoirefine.motion.arrays import UP, Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import cross
from hoirefine.motion.surface import surface
from hoirefine.physics.kinematics import Kinematics
from hoirefine.repair.approach import hand_path
from hoirefine.repair.balance import balanced_centres
from hoirefine.repair.fingers import finger_angles
from hoirefine.repair.goal import Goal, Presses
from hoirefine.repair.grasps import Hold, choose
from hoirefine.repair.grounding import find_stance, floating_height, ground_foot, sole_points
from hoirefine.repair.hand import Hand
from hoirefine.repair.holds import hold_frames
from hoirefine.repair.inverse_kinematics import Fitter, Targets, first_guess
from hoirefine.repair.placing import moved_together, place_objects
from hoirefine.repair.presses import presses_of
from hoirefine.repair.retarget import retargeted
from hoirefine.repair.searching import find_grasps, search_again
from hoirefine.repair.sitting import seated_joints, sit_up
from hoirefine.repair.touches import leaning_links, seeking_groups
from hoirefine.repair.tracks import Track, closeness, smooth, smooth_track, widening
from hoirefine.tracking.noise import noise_level
from hoirefine.tracking.required import required_contacts

SMOOTHING, USUAL_NOISE = 1.3, 0.0002  # frames, metres
# Weights in the fit, where a key joint's position has 1.
TURN, FINGER, SWINGING_FOOT, STANDING_FOOT = 0.12, 0.02, 2, 8
HOLDING_HAND, HOLDING_TURN, HOLDING_FINGER, YIELDING_HAND = 30, 2.5, 0.1, 4.0
# Frames before a hold, over which the hand comes to follow the object, gains weight, and loses its clearance.
FOLLOWING, FIRMING, NEARING = 24, 14, 6
CLEARANCE, WITHIN_REACH = 0.015, 0.005  # metres
PATH_TRIES, CLEAN_PATH, PATH_PENALTY = 4, 6, 0.5
ROBOT_TURN = 0.5
ROBOT_PASSES = (0, 0, 1, 1, 2, 2)
YIELDING_PASSES, PASSES = (0, 0), (0, 0, 2, 4, 4)


class Preparation:
    """Does once what does not depend on the choice of grasps, so that others are quick to try."""

    def __init__(
        self,
        kinematics: Kinematics,
        capture: Capture,
        zones: Zones,
        parts: Sequence[ConvexParts],
        grasps: int,
        rng: np.random.Generator,
    ) -> None:
        self.kinematics, self.scene, self.body = kinematics, kinematics.scene, kinematics.scene.body
        body, self.frames, self.parts = self.body, capture.frames, parts
        self.grasps, self.rng = grasps, rng
        noise = noise_level(capture.human.positions[:, human().indices(*human().key_links)])
        self.captured = smooth_track(retargeted(body, capture.human, zones), SMOOTHING * widening(noise, USUAL_NOISE))
        self.capture, self.required = capture, required_contacts(zones)[:, : len(body.hands)]
        self.placed = place_objects(self.scene, capture, parts, self.required.max(1))
        self.objects = [each.track for each in self.placed]
        self.fingers, self.zones = finger_angles(kinematics, capture.human), zones
        self.holds = [hold for side in range(len(body.hands)) for hold in self._holds(side)]
        self.holding = np.zeros_like(self.required)
        for hold in self.holds:
            self.holding[hold.frames, hold.side, hold.item] = True
        find_grasps(self.holds, self.holding, self.placed, grasps, rng)
        self.leaning = leaning_links(body, zones)
        self.seated = seated_joints(capture, zones)[:, body.captured_joints(*body.links)]
        self.seeking = seeking_groups(body, self.leaning, self.required, self.holding, self.seated)
        self.fitter = Fitter(kinematics, self.seeking.max(0) > 0)

    def _link(self, name: str) -> Track:
        return self.captured.at(np.s_[:, self.body.links.index(name)])

    def _dofs(self, hand: Hand) -> list[int]:
        return [self.kinematics.model.joint(name).dofadr[0] for name in hand.joints]

    def _holds(self, side: int) -> Iterator[Hold]:
        """One object at a time: of several that a hand has to touch, it grasps the one that most needs it."""
        name, driven = self.body.hands[side], self.zones.driven
        required, taken = self.required[:, side], np.zeros(self.frames, bool)
        needs = (required & driven).sum(0) * [item.mass for item in self.capture.objects]
        for item in (int(item) for item in np.argsort(-needs, kind="stable") if required[:, item].any()):
            hand = Hand(self.body, name, self.capture.objects[item], self.parts[item])
            wrist = self.objects[item].view(self._link(name))
            for frames in hold_frames(wrist.place(hand.centre), required[:, item], driven[:, item], taken):
                curl = self.fingers[frames][:, self._dofs(hand)].mean(0) if self.fingers.any() else None
                taken[frames] = True
                yield Hold(side, item, frames, hand, wrist.at(frames).mean(), self.placed[item].loads, curl)

    def search_again(self, hold: Hold) -> None:
        search_again(hold, self.holds, self.grasps, self.rng)

    def _follow(self) -> Targets:
        body, model, shape = self.body, self.kinematics.model, self.captured.positions.shape[:2]
        keys = np.isin(np.arange(shape[1]), body.indices(*body.key_links))
        touching = self.leaning.any(2) | (self.seeking > 0)
        return Targets(
            links=Track(self.captured.positions.copy(), self.captured.rotations.copy()),
            position_weights=np.tile(keys * 1.0, (self.frames, 1)),
            rotation_weights=np.tile((keys | (body.parents < 0)) * TURN, (self.frames, 1)),
            angles=self.fingers.copy(),
            angle_weights=np.tile(self.kinematics.fingers[model.dof_bodyid] * FINGER, (self.frames, 1)),
            clearance=CLEARANCE * (1 - np.stack([closeness(flags, NEARING) for flags in touching.T], axis=1)),
            seeking=self.seeking,
            objects=Track(*(np.stack(field, axis=1) for field in zip(*self.objects, strict=True))),
        )

    def _stand(self, targets: Targets) -> Array:
        body = self.body
        soles = [sole_points(body, foot) for foot in body.feet]
        targets.links.positions[:] -= floating_height([self._link(foot) for foot in body.feet], soles) * UP
        stances = find_stance([targets.links.at(np.s_[:, link]) for link in body.indices(*body.feet)], soles)
        for foot, sole, stance in zip(body.feet, soles, stances.T, strict=True):
            link, *toes = body.subtree(foot)
            track = ground_foot(targets.links.at(np.s_[:, link]), sole, stance)
            targets.links.positions[:, link] = track.positions
            targets.links.rotations[:, [link, *toes]] = track.rotations[:, None]
            weights = SWINGING_FOOT + STANDING_FOOT * closeness(stance, 6)
            targets.position_weights[:, link], targets.position_weights[:, toes] = weights, 0
            targets.rotation_weights[:, [link, *toes]] = 0.2 * weights[:, None]
        return stances

    def _path(self, holds: list[Hold]) -> tuple[Track, Array]:
        """A grasp that the hand cannot reach or leave without a knock is traded for another."""
        side, item, hand = holds[0].side, holds[0].item, holds[0].hand
        captured = self.objects[item].view(self._link(self.body.hands[side])).carry(hand.middle)
        brushing = self.seeking[:, self.body.links.index(self.body.hands[side])] > 0
        for tries_left in reversed(range(PATH_TRIES)):
            path, fingers, costs = hand_path(
                captured, self.fingers[:, self._dofs(hand)], holds, self.holding[:, side, item], brushing
            )
            before = [hold.choice for hold in holds]
            for hold, cost in costs.items():
                if tries_left and cost > CLEAN_PATH and not hold.penalties[hold.choice]:
                    hold.penalties[hold.choice] = PATH_PENALTY * (np.sqrt(cost) - np.sqrt(CLEAN_PATH))
                    choose(hold, self.holds)
            if before == [hold.choice for hold in holds]:
                break
        return self.objects[item].carry(smooth_track(path, 1)), fingers

    def _reach(self, targets: Targets, holds: list[Hold]) -> None:
        """Lead one hand through its grasps on one object."""
        side, item, hand = holds[0].side, holds[0].item, holds[0].hand
        links, holding = self.body.subtree(self.body.hands[side]), self.holding[:, side, item]
        wanted, fingers = self._path(holds)
        free = targets.links.at(np.s_[:, links[0]]).carry(hand.middle)
        # On its way from one object to another, the hand follows each only while that one is the nearer in time.
        busy = closeness(self.holding[:, side].any(1) & ~holding, FIRMING) * (1 - closeness(holding, FIRMING))
        share = np.minimum(2 * closeness(holding, FOLLOWING), 1) * (1 - busy)
        wrist = hand.wrists(free.shifted(free.change_to(wanted) * share[:, None]))
        targets.links.positions[:, links[0]], targets.links.rotations[:, links[0]] = wrist
        firm = closeness(holding, FIRMING)
        targets.position_weights[:, links[0]] += HOLDING_HAND * firm
        targets.rotation_weights[:, links[0]] += (ROBOT_TURN if self.body.is_robot else HOLDING_TURN) * firm
        dofs = self._dofs(hand)
        targets.angles[:, dofs] += (fingers - self.fingers[:, dofs]) * (1 - busy)[:, None]
        targets.angle_weights[:, dofs] += HOLDING_FINGER * firm[:, None]
        targets.clearance[:, links] *= 1 - closeness(holding, NEARING)[:, None]

    def _bring_within_reach(self, targets: Targets, qpos: Array, presses: Presses) -> None:
        """The body may be shorter than the captured one. A lifted object then comes as near as the hands need."""
        hands = self.body.indices(*self.body.hands)
        short = self.kinematics.poses(qpos).positions[:, self.scene.links[hands]] - targets.links.positions[:, hands]
        wishes = self.holding.mT @ short / np.maximum(self.holding.sum(1), 1)[..., None]
        wishes *= 1 - WITHIN_REACH / np.linalg.norm(wishes, axis=-1, keepdims=True).clip(min=WITHIN_REACH)
        shifts = moved_together(self.capture, self.placed, smooth(wishes, 4), self.holding.max(1))
        for item, shift in enumerate(shifts.swapaxes(0, 1)):
            held = self.holding[..., item, None]
            targets.objects.positions[:, item] += shift
            targets.links.positions[:, hands] += shift[:, None] * held
            qpos[:, -7 * (len(self.objects) - item) :][:, :3] += shift
            own = (presses.items == self.scene.objects[item])[..., None]
            presses.wrenches[..., :3] += cross(shift[:, None], presses.wrenches[..., 3:]) * own

    def goal(self) -> Goal:
        targets = self._follow()
        stance = self._stand(targets)
        if self.seated.any():
            sit_up(self.body, targets.links, self.capture, self.zones, self.seated)
        for side, item in np.argwhere(self.holding.any(0)):
            self._reach(targets, [hold for hold in self.holds if (hold.side, hold.item) == (side, item)])
        presses = presses_of(self.kinematics, self.holds, self.frames)
        yielding, hands = targets.position_weights.copy(), self.body.indices(*self.body.hands)
        yielding[:, hands] = np.minimum(yielding[:, hands], YIELDING_HAND)
        qpos, robot = first_guess(self.kinematics, targets), self.body.is_robot
        qpos = self.fitter.fit(
            replace(targets, position_weights=yielding), qpos, ROBOT_PASSES if robot else YIELDING_PASSES
        )
        self._bring_within_reach(targets, qpos, presses)
        passes = PASSES[2:] * 2 if robot else PASSES
        if robot:
            qpos = self.fitter.fit(targets, qpos, passes)
            standing = stance & ~self.seated.any(1, keepdims=True)
            targets = replace(targets, centres=balanced_centres(self.kinematics, qpos, standing))
        qpos = self.fitter.fit(targets, qpos, passes)
        axes = tuple(surface(item.mesh).spin_axes for item in self.capture.objects)
        return Goal(qpos, stance, self.holding, self.required, self.leaning, presses, self.seated, axes)
