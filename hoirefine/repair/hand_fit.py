"""Ways to lay one hand on an object, near where the capture has it."""

from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import unrotate
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.nearness import Gaps, Nearness
from hoirefine.physics.scene import SKIN, Scene, scene_xml
from hoirefine.repair.residuals import gap_rows, normal_equations, position_rows, rotation_rows
from hoirefine.repair.tracks import Track
from hoirefine.tune import P


@dataclass(frozen=True, eq=False)
class Fits:
    """Candidates, in the object's frame. For each link of the hand: its nearest point, the outward normal, the gap."""

    wrists: Track
    fingers: Array
    pads: Array
    points: Array
    normals: Array
    gaps: Array
    costs: Array


class Hand:
    """One hand alone with one object."""

    def __init__(self, body: Body, wrist: str, item: RigidObject, parts: ConvexParts) -> None:
        limb = body.limb(wrist)
        self.scene = Scene(scene_xml(limb, [item], [parts]), limb)
        self.kinematics, self.nearness = Kinematics(self.scene), Nearness(self.scene, P.reach)
        model = self.scene.model
        model.geom_conaffinity[0] = self.nearness.model.geom_conaffinity[0] = 0
        self.rest = np.r_[np.zeros(3), 1, np.zeros(model.nq - 8), 1, np.zeros(3)]
        self.centres = self.kinematics.poses(self.rest[None]).centres[0, self.scene.links]
        self.centre = self.centres.mean(0)
        self.middle = Track(self.centre, np.eye(4)[0])
        self.ranges = model.jnt_range[1:-1].T
        self.joints = [model.joint(index).name for index in range(1, model.njnt - 1)]
        self.tips = ~np.isin(np.arange(len(limb.links)), limb.parents)
        # Fingers curl towards the side that the palm faces.
        flat = np.linalg.svd(self.centres[limb.parents <= 0] - self.centres[0])[2][-1]
        self.facing = flat * np.sign(flat @ (self.centres[self.tips].mean(0) - self.centres[0]))
        self.open = self._opened()

    def _opened(self) -> Array:
        """The finger angles that take the fingertips furthest from the palm's side."""
        qpos = np.tile(self.rest, (len(self.joints), 1))
        qpos[:, 7:-7] = 0.1 * np.eye(len(self.joints))
        tips = self.kinematics.poses(qpos).centres[:, self.scene.links[self.tips]] - self.centres[self.tips]
        closing = (tips.sum(1) @ self.facing) / np.linalg.norm(tips.sum(1), axis=1)
        return np.asarray(np.clip(-closing * P.open, *self.ranges * P.g_range))

    def wrists(self, centres: Track) -> Track:
        return centres.carry(Track(-self.centre, self.middle.rotations))

    def gaps(self, centres: Track, fingers: Array) -> Array:
        """The distances (poses, pairs) from the object to the parts of the hand that are near it."""
        objects = np.tile(self.rest[-7:], (len(fingers), 1))
        return self.nearness(np.hstack([*self.wrists(centres), fingers, objects])).distances

    def _nearest(self, gaps: Gaps) -> tuple[Array, Array]:
        """For each link, its nearest pair (candidates, links) and that pair's distance."""
        own = gaps.bodies[:, None, :, 1] == self.scene.links[:, None]
        distances = np.where(own, gaps.distances[:, None], np.inf)
        return distances.argmin(2), distances.min(2)

    def _starts(self, captured: Track, count: int, rng: np.random.Generator) -> tuple[Array, Track]:
        spread = np.linspace(0, 1, count)[:, None] ** 0.5
        change = rng.standard_normal((count, 6)) * spread * np.repeat([P.g_sp, P.g_sr], 3)
        # Captures hold things further out in the hand than a firm grasp does.
        forward = self.centres[self.tips].mean(0) - self.centres[0]
        deeper = forward / np.linalg.norm(forward) * rng.uniform(-P.g_fwd, P.g_fwd, (count, 1)).clip(min=0) * spread
        middle = Track(captured.place(self.centre + deeper), captured.rotations).shifted(change)
        qpos = np.tile(self.rest, (count, 1))
        qpos[:, :3] = middle.place(-self.centre - self.facing * rng.uniform(0, P.g_back, (count, 1)))
        qpos[:, 3:7] = middle.rotations
        qpos[:, 7:-7] = self.open * rng.uniform(0, 1, (count, 1))
        return qpos, middle

    def _step(self, qpos: Array, anchor: Track, pull: float, closed: Array) -> Array:
        poses, gaps = self.kinematics.poses(qpos), self.nearness(qpos)
        wrist = self.scene.links[:1]
        pose, moved = Track(poses.positions[:, wrist], poses.rotations[:, wrist]), self.kinematics.moves[wrist]
        nearest, distances = self._nearest(gaps)
        drawn = np.zeros(gaps.distances.shape)
        reach = np.isfinite(distances)
        strength = np.where(self.tips, P.g_tip, P.g_mid)
        strength[0] = P.g_palm
        drawn[np.nonzero(reach)[0], nearest[reach]] = (pull * strength / (1 + np.abs(distances) / P.g_fall))[reach]
        rows = [
            gap_rows(self.kinematics, gaps, SKIN, np.where(gaps.distances < SKIN, P.g_pen, drawn)),
            position_rows(pose.place(self.centre), anchor.positions[:, None], P.g_ap, moved),
            rotation_rows(pose.rotations, anchor.rotations[:, None], P.g_ar, moved),
        ]
        hessian, gradient = (part[..., :-6] for part in normal_equations(rows, poses))
        fingers = qpos[:, 7:-7]
        gradient[:, 6:] += P.g_af**2 * (fingers - pull * closed)
        stuck = np.where(gradient[:, 6:] > 0, fingers <= self.ranges[0], fingers >= self.ranges[1])
        damping = np.hstack([np.tile(np.repeat([P.g_dp, P.g_dr], 3), (len(qpos), 1)), P.g_df + 100.0 * stuck]) ** 2
        step = -np.linalg.solve(hessian[:, :-6] + damping[:, None] * np.eye(damping.shape[1]), gradient[..., None])
        qpos = self.kinematics.advance(qpos, np.pad(step[..., 0], [(0, 0), (0, 6)]))
        qpos[:, 7:-7] = np.clip(qpos[:, 7:-7], *self.ranges * P.g_range)
        return qpos

    def fit(self, captured: Track, count: int, rng: np.random.Generator) -> Fits:
        """From scattered starts, let the palm and the fingers settle on the surface."""
        qpos, anchor = self._starts(captured, count, rng)
        closed = -self.open * rng.uniform(0, P.g_close, (count, 1))
        for pull in P.g_pulls:
            qpos = self._step(qpos, anchor, pull, closed)
        gaps = self.nearness(qpos)
        nearest, distances = self._nearest(gaps)
        wrists, chosen = Track(qpos[:, :3], qpos[:, 3:7]), (np.arange(count)[:, None], nearest)
        shift = np.linalg.norm(wrists.place(self.centre) - captured.place(self.centre), axis=1)
        turn = np.linalg.norm(captured.change_to(wrists)[:, 3:], axis=1)
        overlap = np.linalg.norm(np.minimum(distances, 0), axis=1)
        costs = (shift / P.g_cs) ** 2 + (turn / P.g_cr) ** 2 + (overlap / P.g_co) ** 2
        half = gaps.normals[chosen] * (np.minimum(distances, 1) - SKIN)[..., None] / 2
        poses, links = self.kinematics.poses(qpos), self.scene.links
        pads = unrotate(poses.rotations[:, links], gaps.points[chosen] + half - poses.positions[:, links])
        return Fits(wrists, qpos[:, 7:-7], pads, gaps.points[chosen] - half, gaps.normals[chosen], distances - SKIN, costs)
