"""Between SMPL-H's conventions and the captured human's.

At rest an SMPL body has x left, y up, z forward and flat hands. The captured human has x forward, y left, z up and
curled fingers. Arrays here are in the human's joint order unless they say otherwise.
"""

from functools import cache

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import from_rotvec, inverse, multiply, rotate, to_rotvec, unrotate

# The SMPL-H joint of each of the human's, and the SMPL-X joint of each of SMPL-H's.
SMPLH_JOINT = np.r_[0, 1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12, 15, 13, 16, 18, 20, 22:37, 14, 17, 19, 21, 37:52]
SMPLX_JOINT = np.r_[:22, 25:55]
BODY_JOINTS = 22
HUMAN_FROM_SMPL = np.full(4, 0.5)
PARENTS = np.maximum(human().parents, 0)
FINGERS = np.array([human().subtree(hand)[1:] for hand in human().hands])
STILL_FINGER = 1e-3
# The canonical body's left fingers at rest, as rotation vectors from a flat hand: index, middle, pinky, ring, thumb.
_LEFT_CURL = np.array([
    [[0.11, 0.04, -0.42], [0.11, -0.07, -0.76], [-0.10, -0.09, -0.19]],
    [[-0.12, 0.05, -0.53], [-0.14, 0.06, -0.70], [-0.02, -0.09, -0.34]],
    [[-0.46, -0.20, -0.63], [-0.21, -0.07, -0.51], [-0.37, -0.06, -0.08]],
    [[-0.14, -0.09, -0.64], [-0.30, -0.06, -0.63], [-0.18, -0.13, -0.37]],
    [[0.85, 0.28, -0.09], [-0.50, 0.03, 0.05], [0.54, 0.05, -0.28]],
]).reshape(15, 3)  # fmt: skip
CURL = np.stack([_LEFT_CURL, _LEFT_CURL * [1, -1, -1]])


@cache
def _generations() -> list[Array]:
    """The joints at each depth of the tree, which can be posed together."""
    depths = np.zeros(len(PARENTS), int)
    for joint, parent in enumerate(PARENTS[1:], 1):
        depths[joint] = depths[parent] + 1
    return [np.flatnonzero(depths == depth) for depth in range(1, depths.max() + 1)]


def world_rotations(local: Array) -> Array:
    """From rotations (..., 52, 4) relative to the parent."""
    world = local.copy()
    for joints in _generations():
        world[..., joints, :] = multiply(world[..., PARENTS[joints], :], local[..., joints, :])
    return world


def local_rotations(world: Array) -> Array:
    local = np.array(multiply(inverse(world[..., PARENTS, :]), world))
    local[..., 0, :] = world[..., 0, :]
    return local


def chained(bones: Array) -> Array:
    """Joint positions (..., 52, 3) from the vectors that lead to them, the first from the origin."""
    joints = bones.copy()
    for generation in _generations():
        joints[..., generation, :] += joints[..., PARENTS[generation], :]
    return joints


def bones_between(joints: Array, rotations: Array) -> Array:
    """Each joint (..., 52, 3) in its parent's frame; zero for the root."""
    return np.asarray(unrotate(rotations[..., PARENTS, :], joints - joints[..., PARENTS, :]))


def _in_wrist(fingers: Array) -> Array:
    """Each joint's rotation relative to its wrist, from the fingers' local ones (2, 15, 4). Others get none."""
    local = from_rotvec(np.zeros((len(PARENTS), 3)))
    local[FINGERS] = fingers
    return world_rotations(local)


@cache
def _curl() -> Array:
    return _in_wrist(from_rotvec(CURL))


def canonical_bones() -> Array:
    """The canonical body's bones in SMPL's rest frame, with flat hands."""
    return np.asarray(unrotate(_curl()[PARENTS], unrotate(HUMAN_FROM_SMPL, human().offsets)))


def with_canonical_hands(bones: Array) -> Array:
    """Give a body the canonical fingers, in the size that its bone to the middle knuckle has, or else its forearm."""
    canonical, bones = canonical_bones(), bones.copy()
    for fingers in FINGERS:
        known = fingers[3] if bones[fingers[3]].any() else PARENTS[fingers[0]]
        own = bones[known].copy()
        bones[fingers] = canonical[fingers] * np.linalg.norm(own) / np.linalg.norm(canonical[known])
        bones[known] = own
    return bones


def posed_human(bones: Array, pelvis: Array, local: Array) -> Human:
    """From SMPL rest bones (52, 3), pelvis positions, and local rotations (frames, 52, 4) with absolute fingers.

    Moving fingers are restated relative to the curl. A hand that never moves is not captured: its pose goes into its
    bones, and its rotations are those of the rest pose. Either way no joint changes its place.
    """
    world = world_rotations(local)
    steps = rotate(world[:, PARENTS], bones)
    steps[:, 0] = pelvis
    moves = np.ptp(local[:, FINGERS], axis=0).max((1, 2)) > STILL_FINGER / 2
    rest = _in_wrist(np.where(moves[:, None, None], from_rotvec(CURL), local[0, FINGERS]))
    rest = multiply(HUMAN_FROM_SMPL, rest)
    offsets, rotations = rotate(rest[PARENTS], bones), multiply(world, inverse(rest))
    offsets[0] = 0
    return Human(offsets.astype("f4"), chained(steps).astype("f4"), rotations.astype("f4"), bool(moves.any()))


def smpl_poses(person: Human) -> Array:
    """The inverse: rotation vectors (frames, 156) in SMPL-H's order, with absolute fingers."""
    tips = FINGERS[:, 2::3]
    flat = rotate(HUMAN_FROM_SMPL, canonical_bones())
    from_flat, from_curled = (np.linalg.norm((person.offsets - rest)[tips]) for rest in (flat, human().offsets))
    rest = multiply(HUMAN_FROM_SMPL, _curl()) if from_curled < from_flat else HUMAN_FROM_SMPL
    local = local_rotations(multiply(person.rotations.astype(float), rest))
    return np.asarray(to_rotvec(local)[:, np.argsort(SMPLH_JOINT)].reshape(len(local), -1))
