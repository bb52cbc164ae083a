"""One hand alone with one object."""

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import RigidObject
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rotations import unrotate
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.nearness import Nearness
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.repair.retarget import grip_centre, rest_poses
from hoirefine.repair.tracks import Track

REACH = 0.035  # links further from the object than this do not see it
OPENING = 0.7  # radians
USABLE_RANGE = 0.9  # leaves each finger room to squeeze


class Hand:
    """The object stays at the origin. `centre` and `facing`, the way that the palm faces, are in the wrist's frame."""

    def __init__(self, body: Body, wrist: str, item: RigidObject, parts: ConvexParts) -> None:
        limb = body.limb(wrist)
        self.scene = Scene(scene_xml(limb, [item], [parts]), limb)
        self.kinematics, self.nearness = Kinematics(self.scene), Nearness(self.scene, REACH)
        model = self.scene.model
        model.geom_conaffinity[0] = self.nearness.model.geom_conaffinity[0] = 0
        self.rest = np.r_[np.zeros(3), 1, np.zeros(model.nq - 8), 1, np.zeros(3)]
        self.centres = self.kinematics.poses(self.rest[None]).centres[0, self.scene.links]
        self.centre = grip_centre(body, wrist) if body.is_robot else self.centres.mean(0)
        self.middle = Track(self.centre, np.eye(4)[0])
        self.ranges = model.jnt_range[1:-1].T * USABLE_RANGE
        self.joints = [model.joint(index).name for index in range(1, model.njnt - 1)]
        self.tips = ~np.isin(np.arange(len(limb.links)), limb.parents)
        # In the rest pose the palms face down.
        down = unrotate(rest_poses(body).rotations[body.links.index(wrist)], np.array([0.0, 0.0, -1.0]))
        flat = down if body.is_robot else np.linalg.svd(self.centres[limb.parents <= 0] - self.centres[0])[2][-1]
        self.facing = flat * np.sign(flat @ down)
        self.open = self._opened() if self.joints else np.zeros(0)

    def _opened(self) -> Array:
        """The finger angles that take the fingertips furthest from the palm's side."""
        qpos = np.tile(self.rest, (len(self.joints), 1))
        qpos[:, 7:-7] = 0.1 * np.eye(len(self.joints))
        tips = self.kinematics.poses(qpos).centres[:, self.scene.links[self.tips]] - self.centres[self.tips]
        closing = (tips.sum(1) @ self.facing) / np.linalg.norm(tips.sum(1), axis=1)
        return np.asarray(np.clip(-closing * OPENING, *self.ranges))

    def wrists(self, centres: Track) -> Track:
        return centres.carry(Track(-self.centre, self.middle.rotations))

    def gaps(self, centres: Track, fingers: Array) -> Array:
        """The distances (poses, pairs) from the object to the parts of the hand that are near it."""
        objects = np.tile(self.rest[-7:], (len(fingers), 1))
        return self.nearness(np.hstack([*self.wrists(centres), fingers, objects])).distances
