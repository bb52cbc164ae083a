"""Make the guide of a clip, from its reference and perhaps a rollout."""

from dataclasses import replace

import numpy as np

from hoirefine.learning.joints import sources
from hoirefine.motion.arrays import Array
from hoirefine.motion.guide import Feedback, Guide
from hoirefine.motion.rollout import Rollout
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene

REVISION = 2
# A failed plan is followed until shortly before it is this far from the capture, in metres.
LOST_OBJECT, LOST_BODY, RUN_UP = 0.25, 0.3, 10


def following(scene: Scene, reference: Array, rollout: Rollout | None = None) -> Guide:
    """The poses of a complete rollout, or else of the reference, with targets that come from those poses alone."""
    kinematics = Kinematics(scene)
    qpos = rollout.trajectory.qpos if rollout else reference
    qvel = rollout.trajectory.qvel if rollout else kinematics.velocities(qpos)
    simulated = len(qpos) if rollout else 0
    return Guide(scene.body.name, scene.xml, simulated, qpos, qvel, kinematics.leading_targets(qpos), reference)


def planned(scene: Scene, reference: Array, plan: Rollout, *, passes: bool) -> Guide:
    """The plan's states and controls, for as long as they are of use."""
    guide, played, frames = following(scene, reference), plan.trajectory, len(plan.frames)
    lost = (plan.measures.object_error > LOST_OBJECT).any(1) | (plan.measures.body_error > LOST_BODY)
    if lost.any() and not passes:
        frames = int(lost.argmax()) - RUN_UP
    if frames < 2:
        return guide
    ctrl = np.vstack([played.ctrl, played.ctrl[-1:]])
    pairs = (played.qpos, guide.qpos), (played.qvel, guide.qvel), (ctrl, guide.ctrl)
    qpos, qvel, ctrl = (np.vstack([own[:frames], rest[frames:]]) for own, rest in pairs)
    return replace(guide, simulated=frames, qpos=qpos, qvel=qvel, ctrl=ctrl)


def _moved(values: Array, columns: Array, rest: Array | int = 0) -> Array:
    return np.where(columns >= 0, values[..., columns], rest).astype(values.dtype)


def transferred(guide: Guide, old: Scene, new: Scene) -> Guide:
    """The guide in a scene with other masses or finger joints. A joint that it lacks stays at rest."""
    model, (positions, dofs, actuators) = new.model, sources(old, new)
    errors = np.r_[dofs, np.where(dofs >= 0, old.model.nv + dofs, -1)]
    gains = guide.feedback
    return replace(
        guide,
        scene_xml=new.xml,
        qpos=_moved(guide.qpos, positions, model.qpos0),
        qvel=_moved(guide.qvel, dofs),
        ctrl=_moved(guide.ctrl, actuators),
        reference=_moved(guide.reference, positions, model.qpos0),
        feedback=gains and Feedback(_moved(gains.actions.mT, actuators).mT, _moved(gains.senses, errors)),
    )
