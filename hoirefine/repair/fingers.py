"""The angles with which a body's fingers follow captured ones."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Human
from hoirefine.motion.rotations import inverse, multiply, to_rotvec
from hoirefine.physics.kinematics import Kinematics
from hoirefine.repair.hand import USABLE_RANGE
from hoirefine.repair.tracks import smooth

SMOOTHING = 1.3  # frames


def finger_angles(kinematics: Kinematics, person: Human) -> Array:
    """Shape (frames, nv). All are 0 if the source has no fingers, or the body is a robot."""
    model, angles = kinematics.model, np.zeros((len(person.positions), kinematics.model.nv))
    if not person.fingers_captured or kinematics.scene.body.is_robot:
        return angles
    joints = np.flatnonzero(kinematics.fingers[model.jnt_bodyid])
    links = model.jnt_bodyid[joints] - kinematics.scene.links[0]
    bends = to_rotvec(multiply(inverse(person.rotations[:, human().parents[links]]), person.rotations[:, links]))
    wanted = smooth((bends * model.jnt_axis[joints]).sum(-1), SMOOTHING)
    angles[:, model.jnt_dofadr[joints]] = wanted.clip(*model.jnt_range[joints].T * USABLE_RANGE)
    return angles
