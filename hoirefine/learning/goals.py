"""Clips laid end to end as tensors. A `frames` argument indexes those rows, one for each environment."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hoirefine.learning.contacts import link_labels
from hoirefine.learning.senses import Sensed, Senses
from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.guide import Guide
from hoirefine.physics.interface import State
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene
from hoirefine.tracking.iet import Tracking
from hoirefine.tracking.metrics import body_error, interaction_error, object_error
from hoirefine.tracking.required import required_contacts

MOST_FEEDBACK = 0.15  # radians; gains that suit a closed contact are far too high once it opens


@dataclass(frozen=True, eq=False)
class Course:
    """A clip to be played: judged against its capture, and led by a guide.

    `weight` is how often episodes start in it. They start from the states of `origin`, if not from the guide's.
    """

    capture: Capture
    zones: Zones
    guide: Guide
    weight: float = 1.0
    origin: Guide | None = None


class Goals:
    """The courses share one set of joints and one number of objects."""

    def __init__(self, courses: Sequence[Course], body: Body, device: str = "cpu") -> None:
        self.courses, self.body, self.device = courses, body, device
        scenes = {xml: Scene(xml, body) for xml in dict.fromkeys(course.guide.scene_xml for course in courses)}
        self.scenes, self.scene_of_course = list(scenes.values()), [[*scenes].index(c.guide.scene_xml) for c in courses]
        meshes = list(dict.fromkeys(item.mesh for course in courses for item in course.capture.objects))
        self.senses = senses = Senses(self.scenes[0], meshes, device)
        lengths = senses.tensor([course.capture.frames for course in courses])
        self.starts, self.course = lengths.cumsum(0) - lengths, torch.repeat_interleave(lengths)
        self.last = (self.starts + lengths - 1)[self.course]
        self.meshes = senses.tensor([[meshes.index(o.mesh) for o in c.capture.objects] for c in courses])[self.course]

        poses = [self._posed(course.guide) for course in courses]
        fields = (np.concatenate(rows) for rows in zip(*(vars(state).values() for state in poses), strict=True))
        self.guide = senses(State(*fields), self.meshes)
        self.ctrl = self._rows(lambda course: course.guide.ctrl)
        self.labels = self._rows(lambda course: link_labels(course.zones, body))
        self.required = self._rows(lambda course: required_contacts(course.zones))
        self._joints = self._rows(lambda c: body.captured_positions(c.capture.human.positions, *body.key_links))
        self._positions = self._rows(lambda c: np.stack([item.positions for item in c.capture.objects], axis=1))
        self._rotations = self._rows(lambda c: np.stack([item.rotations for item in c.capture.objects], axis=1))
        self._distances = senses.to_surface(self._joints, self._positions, self._rotations, self.meshes).norm(dim=-1)
        self._gains = self._feedback()

    def with_bases(self, courses: Sequence[Course]) -> "Goals":
        """For courses that differ from these only in their guides' targets and feedback."""
        other = copy(self)
        other.courses = courses
        other.ctrl, other._gains = other._rows(lambda course: course.guide.ctrl), other._feedback()
        return other

    def __len__(self) -> int:
        return len(self.course)

    def _rows(self, of: Callable[[Course], Array]) -> Tensor:
        return self.senses.tensor(np.concatenate([of(course) for course in self.courses]))

    def _posed(self, guide: Guide) -> State:
        poses = Kinematics(next(scene for scene in self.scenes if scene.xml == guide.scene_xml)).poses(guide.qpos)
        none = np.zeros((len(guide.qpos), self.senses.links, 1 + self.senses.objects, 1))
        return State(guide.qpos, guide.qvel, poses.positions[:, 1:], poses.rotations[:, 1:], none, none[:, 0, 0, 0])

    def _feedback(self) -> list[Tensor]:
        some = next((course.guide.feedback for course in self.courses if course.guide.feedback), None)
        factors = []
        for name, like in vars(some).items() if some else ():
            blocks = [
                getattr(gains, name) if (gains := c.guide.feedback) else np.zeros((c.capture.frames, *like.shape[1:]))
                for c in self.courses
            ]
            factors.append(torch.as_tensor(np.concatenate(blocks, dtype=np.float16), device=self.device))
        return factors

    def sense(self, state: State, frames: Tensor) -> Sensed:
        return self.senses(state, self.meshes[frames])

    def ahead(self, frames: Tensor, by: int) -> Tensor:
        return (frames + by).minimum(self.last[frames])

    def base(self, now: Sensed, frames: Tensor) -> Tensor:
        """The targets (envs, nu) to which a network adds its output."""
        if not self._gains:
            return self.ctrl[frames]
        offset = self.senses.joints.difference(self.guide.qpos[frames], now.qpos)
        error = torch.cat([offset, now.qvel - self.guide.qvel[frames]], 1)
        actions, senses = (factor.index_select(0, frames).float() for factor in self._gains)
        correction = (error[:, None] @ senses.mT @ actions.mT)[:, 0]
        return self.ctrl[frames] + correction.clamp(-MOST_FEEDBACK, MOST_FEEDBACK)

    def tracking(self, now: Sensed, frames: Tensor) -> Tracking:
        """The errors against the capture that the filter's rules read."""
        senses, captured = self.senses, self._joints[frames]
        joints, distances = now.positions[:, senses.keys], now.to_surface[:, :, : len(senses.keys)].norm(dim=-1)
        poses = (now.object_positions, now.object_rotations), (self._positions[frames], self._rotations[frames])
        return Tracking(
            height=joints[..., 2].mean(1),
            captured_height=captured[..., 2].mean(1),
            body_error=body_error(joints, captured),
            object_error=object_error(*poses, senses.landmarks[self.meshes[frames]]),
            interaction_error=interaction_error(distances, self._distances[frames]),
            required=self.required[frames],
            touching=senses.in_groups(now.touches),
        )
