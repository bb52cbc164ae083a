"""Fit a body to target poses over a whole clip, smoothly and without overlap."""

from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.linalg import solveh_banded

from hoirefine.motion.arrays import Array
from hoirefine.motion.rotations import inverse, multiply
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.nearness import Nearness
from hoirefine.repair.residuals import Rows, gap_rows, normal_equations, position_rows, rotation_rows
from hoirefine.repair.retarget import grip_centre
from hoirefine.repair.touches import FIRST_SEAT
from hoirefine.repair.tracks import Track

WINDOW, OVERLAP = 400, 30
REACH, SEEKING_REACH, SELF_CLEARANCE, DEEP = 0.02, 0.08, 0.01, 0.01  # metres
ROOT_SMOOTHING, JOINT_SMOOTHING, FINGER_SMOOTHING = 3, 1.0, 0.05
DAMPING, ERROR_DAMPING, STUCK = 0.0025, 0.3, 100.0
CENTRE = 10
SEEKING = 3  # times the weight of keeping clear


@dataclass(frozen=True, eq=False)
class Targets:
    """Poses and weights (frames, links), hinge angles and weights (frames, nv), and the objects' poses.

    `clearance` (frames, links) is how far each link should stay from the objects. Links with the same positive number
    in `seeking` (frames, links) form a group, of which the link nearest to an object is drawn to it.
    """

    links: Track
    position_weights: Array
    rotation_weights: Array
    angles: Array
    angle_weights: Array
    clearance: Array
    seeking: Array
    objects: Track
    centres: Array | None = None  # of mass, over the floor (frames, 2)


def first_guess(kinematics: Kinematics, targets: Targets) -> Array:
    """Copy the targets' rotations to the ball joints."""
    model, parents = kinematics.model, kinematics.scene.body.parents
    positions, rotations = targets.links
    qpos = kinematics.advance(np.tile(model.qpos0, (len(positions), 1)), targets.angles)
    qpos[:, :7] = np.hstack([positions[:, 0], rotations[:, 0]])
    for joint in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_BALL):
        link, first = model.jnt_bodyid[joint] - 1, model.jnt_qposadr[joint]
        qpos[:, first : first + 4] = multiply(inverse(rotations[:, parents[link]]), rotations[:, link])
    poses = np.concatenate(targets.objects, axis=-1).reshape(len(qpos), -1)
    qpos[:, model.nq - poses.shape[1] :] = poses
    return qpos


def _solve_in_time(hessian: Array, gradient: Array, stiffness: Array) -> Array:
    """Solve the frames together, with `stiffness` (dofs) against bending each coordinate's curve."""
    frames, dofs = gradient.shape
    band = np.zeros((frames, dofs, 2 * dofs + 1))
    rows, columns = np.tril_indices(dofs)
    band[:, columns, rows - columns] = hessian[:, rows, columns]
    band[..., 0] += 6 * stiffness
    band[..., dofs], band[..., 2 * dofs] = -4 * stiffness, stiffness
    for end, inner in ((0, 1), (-1, -2)):
        band[end, :, 0] -= 5 * stiffness
        band[inner, :, 0] -= stiffness
    band[[0, -2], :, dofs] += 2 * stiffness
    step = solveh_banded(band.reshape(-1, 2 * dofs + 1).T, -gradient.ravel(), lower=True, check_finite=False)
    return np.asarray(step.reshape(frames, dofs))


class Fitter:
    def __init__(self, kinematics: Kinematics, seekers: Array) -> None:
        """`seekers` says which links will ever be drawn to an object."""
        self.kinematics, self.scene = kinematics, kinematics.scene
        self.nearness = Nearness(self.scene, np.where(seekers, SEEKING_REACH, REACH))
        # A robot's wrist cannot take every turn, so its hand is placed by the part that grips.
        body, self.anchors = self.scene.body, np.zeros((len(self.scene.links), 3))
        for hand in body.hands * body.is_robot:
            self.anchors[body.links.index(hand)] = grip_centre(body, hand)
        self.dofs = kinematics.model.nv - 6 * len(self.scene.objects)
        self.stiffness = np.r_[np.full(3, ROOT_SMOOTHING), np.full(self.dofs - 3, JOINT_SMOOTHING)] ** 2
        hinges = kinematics.model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE
        self.limited = np.flatnonzero(hinges & kinematics.model.jnt_limited)
        self.stiffness[kinematics.fingers[kinematics.model.dof_bodyid[: self.dofs]]] = FINGER_SMOOTHING**2
        self.ranges = kinematics.usable_ranges[self.limited].T

    def _gap_rows(self, qpos: Array, targets: Targets, window: slice, weight: float) -> Rows:
        gaps, links = self.nearness(qpos), self.scene.links
        upper, lower = np.moveaxis(gaps.bodies, -1, 0)
        link = np.arange(len(qpos))[:, None], np.clip(np.where(lower == 0, upper, lower) - 1, 0, len(links) - 1)
        at_object = (upper > links[-1]) & np.isin(lower, links)
        wanted = np.where(at_object, targets.clearance[window][link], np.where(lower == 0, 0, SELF_CLEARANCE))
        weights = weight * ((gaps.distances < wanted) & (at_object | np.isin(upper, links)))
        groups = targets.seeking[window][link]
        groups = groups * (at_object | (lower == 0) & np.isin(upper, links) & (groups >= FIRST_SEAT))
        for group in np.unique(groups[groups > 0]):
            distances = np.where(groups == group, gaps.distances, np.inf)
            weights[(distances == distances.min(1, keepdims=True)) & (groups == group)] = weight * SEEKING
        # Deep overlap with a thin part has no reliable way out, so it pushes no harder than a shallow one.
        return gap_rows(self.kinematics, gaps, wanted, weights / np.sqrt(1 - np.minimum(gaps.distances, 0) / DEEP))

    def _step(self, qpos: Array, targets: Targets, window: slice, avoid: float) -> Array:
        kinematics, links = self.kinematics, self.scene.links
        poses = kinematics.poses(qpos)
        placed, turned = (np.flatnonzero(w.any(0)) for w in (targets.position_weights, targets.rotation_weights))
        pose, aim = Track(poses.positions[:, links], poses.rotations[:, links]), targets.links.at(window)
        rows = [
            rule(now[:, used], wanted[:, used], weights[window, used], kinematics.moves[links[used]])
            for rule, now, wanted, weights, used in (
                (position_rows, pose.place(self.anchors), aim.place(self.anchors), targets.position_weights, placed),
                (rotation_rows, pose.rotations, aim.rotations, targets.rotation_weights, turned),
            )
        ]
        if avoid:
            rows.append(self._gap_rows(qpos, targets, window, avoid))
        hessian, gradient = normal_equations(rows, poses)
        if targets.centres is not None:
            sway = CENTRE * kinematics.centre_jacobian(poses)[:, :2]
            off = CENTRE * ((kinematics.mass_shares @ poses.centres)[:, :2] - targets.centres[window])
            hessian, gradient = hessian + sway.mT @ sway, gradient + (off[:, None] @ sway)[:, 0]
        own = np.arange(self.dofs)
        weights = targets.angle_weights[window, : self.dofs] ** 2
        angles = kinematics.difference(np.tile(kinematics.model.qpos0, (len(qpos), 1)), qpos) - targets.angles[window]
        bends = np.diff(kinematics.difference(qpos[:-1], qpos[1:]), axis=0)[:, : self.dofs] * self.stiffness
        gradient = gradient[:, own] + weights * angles[:, own] + np.diff(np.pad(bends, [(2, 2), (0, 0)]), 2, axis=0)
        # A limb that cannot reach would overshoot straight, unless the damping grows with the error.
        errors = np.linalg.norm(np.concatenate([term.errors for term in rows], 1), axis=1, keepdims=True)
        hessian[:, own, own] += weights + DAMPING + ERROR_DAMPING * errors
        at, hinges = kinematics.model.jnt_qposadr[self.limited], kinematics.model.jnt_dofadr[self.limited]
        if self.scene.body.is_robot:  # the other joints have to make up for one that is at its stop
            stuck = np.where(gradient[:, hinges] > 0, qpos[:, at] <= self.ranges[0], qpos[:, at] >= self.ranges[1])
            hessian[:, hinges, hinges] += STUCK * stuck
        step = _solve_in_time(hessian, gradient, self.stiffness)
        qpos = kinematics.advance(qpos, np.pad(step, [(0, 0), (0, kinematics.model.nv - self.dofs)]))
        qpos[:, at] = np.clip(qpos[:, at], *self.ranges)
        return qpos

    def fit(self, targets: Targets, qpos: Array, passes: tuple[float, ...]) -> Array:
        """One Gauss-Newton step for each pass, which gives the weight of keeping clear."""
        for avoid in passes:
            # Windows overlap, and each keeps only its middle, so that memory does not grow with the clip.
            before = qpos.copy()
            for start in range(0, len(qpos), WINDOW):
                window = slice(max(start - OVERLAP, 0), start + WINDOW + OVERLAP)
                fitted = self._step(before[window], targets, window, avoid)
                qpos[start : start + WINDOW] = fitted[start - window.start :][:WINDOW]
        return qpos
