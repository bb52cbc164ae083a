"""From a take's parameters to joints and object poses at 30 Hz."""

from dataclasses import dataclass, replace

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.formats import smpl
from hoirefine.formats.body_models import BodyModel
from hoirefine.formats.faults import WRONG_LAYOUT
from hoirefine.formats.take import BodyKind, Motion, Track
from hoirefine.formats.timing import samplings
from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import from_rotvec, multiply, rotate

# Metres by which a stored joint may stray from where the poses and rigid bones put it.
JOINT_WANDER = 0.005
# Enough rows to tell the bones from stored joints.
BONE_ROWS = 5000
UNMOVED = np.array([1.0, 0.0, 0.0, 0.0]), np.zeros(3)


@dataclass(frozen=True)
class ApproximateBody:
    """The canonical body, times `scale`, in place of a model. `pelvis` is where the model's would be at rest."""

    pelvis: tuple[float, ...]
    scale: float


Body = BodyModel | ApproximateBody | None


@dataclass(frozen=True, eq=False)
class Stretch:
    """An unbroken part of a take. `rest_pelvis` is what the source's translation is measured from."""

    human: Human
    tracks: tuple[Track, ...]
    rest_pelvis: Array
    notes: tuple[str, ...]


def pose(motion: Motion, kind: BodyKind, body: Body, world: tuple[Array, Array] = UNMOVED) -> list[Stretch]:
    """`world` is the rotation and the shift that take the source's world to the result's."""
    stretches, notes = samplings(motion)
    bones, (turn, shift), posed = _bones(motion, kind, body), world, []
    for own, *others in stretches:
        rows, own = own.narrowed()
        local = _local_rotations(motion, body, rows)
        pelvis = motion.trans[rows] + (rotate(local[:, 0], bones[0]) if motion.about_origin else bones[0])
        pelvis, local[:, 0] = rotate(turn, pelvis) + shift, multiply(turn, local[:, 0])
        tracks = tuple(
            replace(
                track,
                positions=rotate(turn, sampling.positions(track.positions)) + shift,
                rotations=multiply(turn, sampling.rotations(track.rotations)),
            )
            for track, sampling in zip(motion.tracks, others, strict=True)
        )
        person = smpl.posed_human(bones, own.positions(pelvis), own.rotations(local))
        posed.append(Stretch(person, tracks, bones[0], (*motion.notes, *notes)))
    return posed


def _local_rotations(motion: Motion, body: Body, rows: Array) -> Array:
    hands = np.broadcast_to(_hands(motion, body, rows).reshape(-1, 90), (len(rows), 90))
    return np.asarray(from_rotvec(np.hstack([motion.poses[rows], hands]).reshape(-1, 52, 3)[:, smpl.SMPLH_JOINT]))


def _hands(motion: Motion, body: Body, rows: Array) -> Array:
    """Absolute rotation vectors. Principal components mean nothing without the model."""
    model = body if isinstance(body, BodyModel) else None
    if motion.hands is None:
        return smpl.CURL
    hands = motion.hands[rows].reshape(len(rows), 2, -1)
    if (width := hands.shape[-1]) < 45:
        if model is None or model.hand_components is None:
            return smpl.CURL
        hands = np.einsum("thc,hcv->thv", hands, model.hand_components[:, :width])
    means = model.hand_means if model else smpl.CURL.reshape(2, 45)
    return np.asarray(hands + means if motion.add_hand_mean else hands)


def _bones(motion: Motion, kind: BodyKind, body: Body) -> Array:
    """Each rest joint minus its parent, and the rest pelvis first."""
    if motion.bones is not None:
        return motion.bones
    if motion.joints is not None:
        rows = np.arange(0, len(motion.joints), -(-len(motion.joints) // BONE_ROWS))
        return _bones_of_joints(motion.joints[rows], motion.trans[rows], kind, _local_rotations(motion, body, rows))
    if isinstance(body, BodyModel):
        betas = np.zeros(0) if motion.betas is None else motion.betas
        if len(betas) > kind.betas:
            raise ClipError(f"It has {len(betas)} betas, where this source has {kind.betas}.", WRONG_LAYOUT)
        joints = body.rest_joints(betas, motion.template)
        return np.vstack([joints[0], (joints - joints[smpl.PARENTS])[1:]])
    if body is None:
        raise ValueError("A take with neither bones nor joints needs a body.")
    return np.vstack([body.pelvis, body.scale * smpl.canonical_bones()[1:]])


def _bones_of_joints(joints: Array, trans: Array, kind: BodyKind, local: Array) -> Array:
    """Joints come in their model's order, perhaps without fingers or followed by landmarks."""
    count = joints.shape[1]
    order = smpl.SMPLX_JOINT[smpl.SMPLH_JOINT] if kind.model == "smplx" and count >= 55 else smpl.SMPLH_JOINT
    if count < smpl.BODY_JOINTS:
        raise ClipError(f"It has {count} joints, and the body alone has {smpl.BODY_JOINTS}.", WRONG_LAYOUT)
    each_frame = smpl.bones_between(joints[:, np.minimum(order, count - 1)], smpl.world_rotations(local))
    each_frame[:, 0] = joints[:, 0] - trans
    bones = np.median(each_frame, axis=0)
    wander = np.linalg.norm(each_frame - bones, axis=-1).max(0)
    if (worst := np.delete(wander, smpl.FINGERS).max()) > JOINT_WANDER:
        message = f"Its joints are up to {worst:.3f} m from where its poses put them. Remove them to use a body model."
        raise ClipError(message, WRONG_LAYOUT)
    if count < 52 or wander.max() > JOINT_WANDER:
        bones[smpl.FINGERS] = 0
        return smpl.with_canonical_hands(bones)
    return np.asarray(bones)
