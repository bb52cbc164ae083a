"""The suite's experiments. Their two scenes differ in shape, parts, mass and supports, and share one batch."""

from dataclasses import dataclass

import numpy as np
from trimesh.creation import box

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import human
from hoirefine.motion.capture import Mesh, RigidObject, Support
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import from_rotvec, multiply
from hoirefine.motion.shapes import spheres
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import SKIN, Scene, scene_xml

X, Y, Z = np.eye(3)
SLAB, CRATE = np.array([0.3, 0.2, 0.1]), np.array([0.2, 0.3, 0.16])
TABLE = Support("table", np.array([3.0, 0, 0.35]), np.array([0.4, 0.3, 0.35]), from_rotvec(0.5 * Z))
SLIDING_SPEED, SPIN, ELBOW_STEP = 1.5, 2.0, 0.6
_ALOFT, _STANDING, _SQUEEZE = 5.0, 0.93, 0.04


@dataclass(frozen=True, eq=False)
class Trial:
    """A start, and the targets (frames, nu) to play. One row of targets is held throughout."""

    scene: Scene
    qpos: Array
    qvel: Array
    ctrl: Array


def _scene(size: Array, pieces: int, mass: float, *supports: Support) -> Scene:
    whole, piece = box(size), np.array(box(size / [pieces, 1, 1]).vertices)
    shifts = (np.arange(pieces) - (pieces - 1) / 2) * size[0] / pieces
    parts = ConvexParts(np.concatenate([piece + shift * X for shift in shifts]), np.repeat(np.arange(pieces), 8))
    item = RigidObject("box", Mesh(np.array(whole.vertices), np.array(whole.faces)), mass, Z[None], np.eye(4)[:1])
    return Scene(scene_xml(human(), [item], [parts], supports), human())


def _pose(scene: Scene, height: float, item: Array, **turns: Array) -> Array:
    """`turns` are the rotations of ball and free joints."""
    qpos = np.array(scene.model.qpos0)
    qpos[2], qpos[-7:-4] = height, item
    for name, turn in turns.items():
        joint = scene.model.joint(name)
        end = joint.qposadr[0] + len(joint.qpos0)
        qpos[end - 4 : end] = turn
    return qpos


def _trial(scene: Scene, qpos: Array, goal: Array | None = None, velocity: Array | float = 0.0) -> Trial:
    """The drives aim at the pose `goal`. `velocity` is the object's."""
    qvel = np.zeros(scene.model.nv)
    qvel[-6:] = velocity
    return Trial(scene, qpos, qvel, Kinematics(scene).joint_angles((qpos if goal is None else goal)[None]))


def _grasp(scene: Scene) -> Trial:
    """Both arms reach ahead, and press the crate between their palms."""

    def reaching(inward: float, item: Array) -> Array:
        arms = {
            name: multiply(from_rotvec(-side * (np.pi / 2 + inward) * Z), from_rotvec(np.pi / 2 * Y))
            for side, name in ((1, "L_Shoulder"), (-1, "R_Shoulder"))
        }
        return _pose(scene, _STANDING, item, **arms)

    angles, solid = np.linspace(-0.2, 0.2, 101), spheres(scene.body)
    poses = Kinematics(scene).poses(np.array([reaching(angle, Z) for angle in angles]))
    centres = solid.posed(poses.positions[:, scene.links], poses.rotations[:, scene.links])
    left, right = (np.isin(solid.links, scene.body.subtree(hand)) for hand in scene.body.hands)
    inner = (centres[..., 1] - solid.radii)[:, left].min(1), (centres[..., 1] + solid.radii)[:, right].max(1)
    touching = np.abs(inner[0] - inner[1] - CRATE[1] - 2 * SKIN).argmin()
    item = centres[touching, left | right].mean(0)
    item[1] = (inner[0] + inner[1])[touching] / 2
    return _trial(scene, reaching(angles[touching], item), reaching(angles[touching] + _SQUEEZE, item))


def trials() -> dict[str, Trial]:
    slab, crate = _scene(SLAB, 1, 2.0), _scene(CRATE, 2, 0.8, TABLE)
    far, on_floor = np.array([3.0, 0, _ALOFT]), 3 * X + (SLAB[2] / 2 + SKIN) * Z
    on_table = TABLE.centre + (TABLE.half_size[2] + CRATE[2] / 2 + SKIN) * Z
    turns = {"Pelvis": [0.3, -0.5, 0.9], "L_Shoulder": [1.2, 0, -1.1], "R_Hip": [-0.9, -1.0, 0], "object": [1, 0.4, 0]}
    twisted = _pose(slab, _ALOFT, far, **{name: from_rotvec(np.array(turn)) for name, turn in turns.items()})
    bent = _pose(slab, _ALOFT, far, L_Elbow=from_rotvec(-ELBOW_STEP * Z))
    return {
        "twisted": _trial(slab, twisted),
        "stepping": _trial(slab, _pose(slab, _ALOFT, far), bent),
        "thrown": _trial(slab, twisted, velocity=np.concatenate([X + Z, SPIN * Z])),
        "on the floor": _trial(slab, _pose(slab, _STANDING, on_floor)),
        "on the table": _trial(crate, _pose(crate, _STANDING, on_table)),
        "sliding": _trial(slab, _pose(slab, _ALOFT, on_floor), velocity=SLIDING_SPEED * np.eye(6)[0]),
        "grasping": _grasp(crate),
    }
