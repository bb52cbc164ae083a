"""Ways to lay one hand on an object, near where the capture has it."""

from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import unit, unrotate
from hoirefine.physics.nearness import Gaps
from hoirefine.physics.scene import SKIN
from hoirefine.repair.hand import Hand
from hoirefine.repair.residuals import gap_rows, normal_equations, position_rows, rotation_rows
from hoirefine.repair.tracks import Track

# How far the starts are scattered: metres and radians, along the fingers, back from the palm, and in closure.
SCATTER, DEEPER, STAND_OFF, CLOSURE = (0.025, 0.3), 0.09, 0.04, 3
FINGER_SCATTER, VARIATION = 0.25, (0.008, 0.15)
# Each step draws the links to the surface this hard. The first ones only undo overlap.
PULLS = (0, 0, 0.3, 0.7, 1, 1, 1, 1, 0.7, 0.5, 0.3)
KNUCKLE_PULL, FADING_GAP, OVERLAP_WEIGHT = 0.7, 0.02, 4.0
SHIFT_WEIGHT, TURN_WEIGHT, FINGER_WEIGHT = 0.4, 0.04, 0.008
SHIFT_DAMPING, TURN_DAMPING, FINGER_DAMPING = 1.0, 0.06, 0.025
# Each of these costs a finished fit 1.
COSTLY_SHIFT, COSTLY_TURN, COSTLY_OVERLAP, COSTLY_CURL = 0.05, 0.5, 0.0035, 0.4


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
    centres: Array  # of the links

    def joined(self, other: "Fits") -> "Fits":
        wrists = Track(*map(np.concatenate, zip(self.wrists, other.wrists, strict=True)))
        arrays = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in list(vars(self))[1:])
        return Fits(wrists, *arrays)


def _nearest(hand: Hand, gaps: Gaps) -> tuple[Array, Array]:
    """For each link, its nearest pair (candidates, links) and that pair's distance."""
    own = gaps.bodies[:, None, :, 1] == hand.scene.links[:, None]
    distances = np.where(own, gaps.distances[:, None], np.inf)
    return distances.argmin(2), distances.min(2)


def _starts(hand: Hand, captured: Track, count: int, width: float, rng: np.random.Generator) -> tuple[Array, Track]:
    spread = np.linspace(0, 1, count)[:, None] ** 0.5
    change = rng.standard_normal((count, 6)) * spread * width * np.repeat(SCATTER, 3)
    # Captures hold things further out in the hand than a firm grasp does.
    forward = unit(hand.centres[hand.tips].mean(0) - hand.centres[0])
    deeper = forward * rng.uniform(-DEEPER, DEEPER, (count, 1)).clip(min=0) * spread
    middle = Track(captured.place(hand.centre + deeper), captured.rotations).shifted(change)
    stray = rng.standard_normal((count, len(hand.joints))) * spread * width * FINGER_SCATTER
    qpos = np.tile(hand.rest, (count, 1))
    qpos[:, :3] = middle.place(-hand.centre - hand.facing * rng.uniform(0, STAND_OFF, (count, 1)))
    qpos[:, 3:7] = middle.rotations
    qpos[:, 7:-7] = np.clip(hand.open * rng.uniform(0, 1, (count, 1)) + stray, *hand.ranges)
    return qpos, middle


def _step(hand: Hand, qpos: Array, anchor: Track, pull: float, closed: Array) -> Array:
    poses, gaps = hand.kinematics.poses(qpos), hand.nearness(qpos)
    wrist = hand.scene.links[:1]
    pose, moved = Track(poses.positions[:, wrist], poses.rotations[:, wrist]), hand.kinematics.moves[wrist]
    nearest, distances = _nearest(hand, gaps)
    drawn = np.zeros(gaps.distances.shape)
    reach = np.isfinite(distances)
    strength = np.where(hand.tips | (hand.scene.body.parents < 0), 1.0, KNUCKLE_PULL)
    drawn[np.nonzero(reach)[0], nearest[reach]] = (pull * strength / (1 + np.abs(distances) / FADING_GAP))[reach]
    rows = [
        gap_rows(hand.kinematics, gaps, SKIN, np.where(gaps.distances < SKIN, OVERLAP_WEIGHT, drawn)),
        position_rows(pose.place(hand.centre), anchor.positions[:, None], SHIFT_WEIGHT, moved),
        rotation_rows(pose.rotations, anchor.rotations[:, None], TURN_WEIGHT, moved),
    ]
    hessian, gradient = (part[..., :-6] for part in normal_equations(rows, poses))
    fingers = qpos[:, 7:-7]
    gradient[:, 6:] += FINGER_WEIGHT**2 * (fingers - pull * closed)
    stuck = np.where(gradient[:, 6:] > 0, fingers <= hand.ranges[0], fingers >= hand.ranges[1])
    damping = (
        np.hstack(
            [np.tile(np.repeat([SHIFT_DAMPING, TURN_DAMPING], 3), (len(qpos), 1)), FINGER_DAMPING + 100.0 * stuck]
        )
        ** 2
    )
    step = -np.linalg.solve(hessian[:, :-6] + damping[:, None] * np.eye(damping.shape[1]), gradient[..., None])
    qpos = hand.kinematics.advance(qpos, np.pad(step[..., 0], [(0, 0), (0, 6)]))
    qpos[:, 7:-7] = np.clip(qpos[:, 7:-7], *hand.ranges)
    return qpos


def fit_hand(
    hand: Hand, captured: Track, count: int, width: float, rng: np.random.Generator, fingers: Array | None = None
) -> Fits:
    """From scattered starts, let the palm and the fingers settle on the surface. Half start from captured `fingers`."""
    qpos, anchor = _starts(hand, captured, count, width, rng)
    closed = -hand.open * rng.uniform(0, CLOSURE, (count, 1))
    if fingers is not None:
        qpos[::2, 7:-7] = closed[::2] = fingers
    return _settle(hand, captured, fingers, qpos, anchor, closed)


def refit_hand(
    hand: Hand, captured: Track, fits: Fits, parents: Array, rng: np.random.Generator, fingers: Array | None
) -> Fits:
    """A variation on each of these fits."""
    middle = fits.wrists.at(parents).carry(hand.middle)
    middle = middle.shifted(rng.standard_normal((len(parents), 6)) * np.repeat(VARIATION, 3))
    closed = fits.fingers[parents] + rng.standard_normal((len(parents), len(hand.joints))) * FINGER_SCATTER
    qpos = np.tile(hand.rest, (len(parents), 1))
    qpos[:, :7], qpos[:, 7:-7] = np.hstack(hand.wrists(middle)), np.clip(closed + hand.open / 3, *hand.ranges)
    return _settle(hand, captured, fingers, qpos, middle, closed - hand.open / 2)


def _settle(hand: Hand, captured: Track, fingers: Array | None, qpos: Array, anchor: Track, closed: Array) -> Fits:
    count = len(qpos)
    for pull in PULLS:
        qpos = _step(hand, qpos, anchor, pull, closed)
    gaps = hand.nearness(qpos)
    nearest, distances = _nearest(hand, gaps)
    wrists, chosen = Track(qpos[:, :3], qpos[:, 3:7]), (np.arange(count)[:, None], nearest)
    shift = np.linalg.norm(wrists.place(hand.centre) - captured.place(hand.centre), axis=1)
    turn = np.linalg.norm(captured.change_to(wrists)[:, 3:], axis=1)
    overlap = np.linalg.norm(np.minimum(distances, 0), axis=1)
    costs = (shift / COSTLY_SHIFT) ** 2 + (turn / COSTLY_TURN) ** 2 + (overlap / COSTLY_OVERLAP) ** 2
    if fingers is not None:
        costs += ((qpos[:, 7:-7] - fingers) ** 2).mean(1) / COSTLY_CURL**2
    half = gaps.normals[chosen] * (np.minimum(distances, 1) - SKIN)[..., None] / 2
    poses, links = hand.kinematics.poses(qpos), hand.scene.links
    pads = unrotate(poses.rotations[:, links], gaps.points[chosen] + half - poses.positions[:, links])
    return Fits(
        wrists,
        qpos[:, 7:-7],
        pads,
        gaps.points[chosen] - half,
        gaps.normals[chosen],
        distances - SKIN,
        costs,
        poses.centres[:, links],
    )
