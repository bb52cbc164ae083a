"""Pose the 52-joint human by its world rotations."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import multiply, rotate, unit

# A limb never locks, so that the plane in which it bends stays defined.
STRAIGHTEST = 0.999


def at_rest(pelvis: Array) -> Human:
    """The canonical skeleton in its T pose, facing +x, with its pelvis at (frames, 3)."""
    body = human()
    joints = body.offsets.copy()
    for joint in range(1, len(joints)):
        joints[joint] += joints[body.parents[joint]]
    rotations = np.tile([1.0, 0, 0, 0], (len(pelvis), len(joints), 1))
    return Human(body.offsets, pelvis[:, None] + joints, rotations)


def as_stored(person: Human) -> Human:
    arrays = {name: getattr(person, name).astype(np.float32) for name in ("offsets", "positions", "rotations")}
    return replace(person, **arrays)


def turned(person: Human, joint: str, turn: Array) -> Human:
    """Turn a joint, and all that hangs from it, by world rotations (frames, 4) or (4,)."""
    members, turn = human().subtree(joint), turn[..., None, :]
    positions, rotations = person.positions.copy(), person.rotations.copy()
    pivot = positions[:, members[:1]]
    positions[:, members] = pivot + rotate(turn, positions[:, members] - pivot)
    rotations[:, members] = multiply(np.broadcast_to(turn, rotations[:, members].shape), rotations[:, members])
    return replace(person, positions=positions, rotations=rotations)


def _bone_frame(bone: Array, hinge: Array) -> Rotation:
    along = unit(bone)
    across = unit(np.cross(along, hinge))
    return Rotation.from_matrix(np.stack([along, np.cross(across, along), across], axis=-1))


def reaching(person: Human, end: str, target: Array, poles: tuple[Array, Array] | None = None) -> Human:
    """Put a wrist or an ankle at `target` (frames, 3), or as near as the limb allows. Its rotation stays as it is.

    `poles` are the directions in which the elbow or knee points now, and is to point. By default it keeps its own.
    """
    body = human()
    (tip,) = body.indices(end)
    middle = body.parents[tip]
    root = body.parents[middle]
    start, bend, finish = person.positions[:, [root, middle, tip]].swapaxes(0, 1)
    old_pole, new_pole = poles or (np.cross(np.cross(finish - start, bend - start), finish - start),) * 2
    upper, lower = (np.linalg.norm(bone, axis=-1, keepdims=True) for bone in (bend - start, finish - bend))
    axis = unit(target - start)
    span = np.linalg.norm(target - start, axis=-1, keepdims=True).clip(
        abs(upper - lower), STRAIGHTEST * (upper + lower)
    )
    old_hinge, hinge = np.cross(old_pole, finish - start), unit(np.cross(new_pole, axis))
    along = (span**2 + upper**2 - lower**2) / (2 * span)
    new_upper = along * axis + np.sqrt((upper**2 - along**2).clip(min=0)) * np.cross(axis, hinge)
    first = _bone_frame(new_upper, hinge) * _bone_frame(bend - start, old_hinge).inv()
    second = _bone_frame(span * axis - new_upper, hinge) * _bone_frame(finish - bend, old_hinge).inv()
    for joint, turn in ((root, first), (middle, second * first.inv()), (tip, second.inv())):
        person = turned(person, body.links[joint], turn.as_quat(scalar_first=True))
    return person
