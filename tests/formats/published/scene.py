"""A person with objects, in SMPL-H's terms."""

from dataclasses import dataclass, replace

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation, Slerp

from hoirefine.motion.body import human

BODY = "Pelvis L_Hip R_Hip Torso L_Knee R_Knee Spine L_Ankle R_Ankle Chest L_Toe R_Toe Neck L_Thorax R_Thorax Head"
ARMS = "L_Shoulder R_Shoulder L_Elbow R_Elbow L_Wrist R_Wrist"
DIGITS = ("Index", "Middle", "Pinky", "Ring", "Thumb")
NAMES = [*BODY.split(), *ARMS.split(), *(f"{s}_{digit}{n}" for s in "LR" for digit in DIGITS for n in "123")]
PARENTS = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]
PARENTS += [20 + joint // 15 if joint % 3 == 0 else 21 + joint for joint in range(30)]
LINKS = [human().links.index(name) for name in NAMES]
UPRIGHT_START = Rotation.from_quat([0.5, 0.5, 0.5, 0.5])
Y_UP, Y_DOWN = Rotation.from_euler("x", -90, degrees=True), Rotation.from_euler("x", 90, degrees=True)


@dataclass(frozen=True)
class Item:
    name: str
    vertices: np.ndarray
    faces: np.ndarray
    rotations: Rotation
    positions: np.ndarray

    def points(self, which=slice(None)):
        return self.vertices[which] @ self.rotations.as_matrix().mT + self.positions[:, None]

    def with_origin(self, origin):
        """The same motion, with the mesh's origin at another of its points."""
        return replace(self, vertices=self.vertices - origin, positions=self.positions + self.rotations.apply(origin))

    def centred(self):
        return self.with_origin(self.vertices.mean(0))

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        trimesh.Trimesh(self.vertices, self.faces, process=False).export(path)


@dataclass(frozen=True)
class Scene:
    """`poses` are (frames, 52, 3) local rotation vectors, and `rest` the joints at rest with y up."""

    subject: str
    poses: np.ndarray
    pelvis: np.ndarray
    rest: np.ndarray
    items: tuple

    @property
    def trans(self):
        return self.pelvis - self.rest[0]

    @property
    def flat(self):
        return self.poses.reshape(len(self.poses), -1).astype("f4")

    def joints(self):
        turns, joints = [Rotation.from_rotvec(self.poses[:, 0])], [self.pelvis]
        for joint, parent in list(enumerate(PARENTS))[1:]:
            joints.append(joints[parent] + turns[parent].apply(self.rest[joint] - self.rest[parent]))
            turns.append(turns[parent] * Rotation.from_rotvec(self.poses[:, joint]))
        return np.stack(joints, 1)

    def moved(self, turn, shift=(0, 0, 0)):
        poses = self.poses.copy()
        poses[:, 0] = (turn * Rotation.from_rotvec(poses[:, 0])).as_rotvec()
        items = [
            replace(i, rotations=turn * i.rotations, positions=turn.apply(i.positions) + shift) for i in self.items
        ]
        return replace(self, poses=poses, pelvis=turn.apply(self.pelvis) + shift, items=tuple(items))

    def at(self, frames):
        """Frames may lie between those that there are."""
        known = np.arange(len(self.poses))

        def line(rows):
            return np.stack([np.interp(frames, known, column) for column in rows.T], 1)

        poses = [Slerp(known, Rotation.from_rotvec(own))(frames).as_rotvec() for own in self.poses.swapaxes(0, 1)]
        items = [
            replace(i, rotations=Slerp(known, i.rotations)(frames), positions=line(i.positions)) for i in self.items
        ]
        return replace(self, poses=np.stack(poses, 1), pelvis=line(self.pelvis), items=tuple(items))

    def doubled(self):
        return self.at(np.arange(2 * len(self.poses) - 1) / 2)

    def with_moving_fingers(self):
        poses, time = self.poses.copy(), np.arange(len(self.poses))[:, None, None] / 10
        poses[:, 22:] = 0.3 * np.sin(time + np.arange(90).reshape(30, 3))
        return replace(self, poses=poses)

    def with_items(self, *items):
        return replace(self, items=items)


def _rest(offsets):
    rest = np.array([[0.002, -0.3, 0.02]] * 52)
    for joint, parent in list(enumerate(PARENTS))[1:]:
        rest[joint] = rest[parent] + offsets[joint, [1, 2, 0]]
    return rest


def benchmark_scene(data, clip):
    """A real T x 591 clip, with z up. Where its finger positions are unsound, it gets the canonical fingers."""
    import torch

    rows = torch.load(data / "raw" / f"{clip}.pt").detach().double().numpy()
    (subject, name, _), joints = clip.split("_"), rows[:, 162:318].reshape(-1, 52, 3)[:, LINKS]
    turns = [Rotation.from_quat(rows[:, 383:].reshape(-1, 52, 4)[:, link]) for link in LINKS]
    bones = np.stack([turns[up].inv().apply(joints[:, own] - joints[:, up]) for own, up in enumerate(PARENTS)], 1)
    if np.ptp(bones[:, 22:], axis=0).max() > 0.01:
        bones[0, 22:] = human().offsets[LINKS[22:]]
    turns = [turn * UPRIGHT_START for turn in turns]
    poses = [(turns[up].inv() * turns[own] if own else turns[0]).as_rotvec() for own, up in enumerate(PARENTS)]
    mesh = trimesh.load_mesh(data / "objects" / name / f"{name}.obj")
    item = Item(name, np.array(mesh.vertices), mesh.faces, Rotation.from_quat(rows[:, 321:325]), rows[:, 318:321])
    return Scene(subject, np.stack(poses, 1), joints[:, 0], _rest(bones[0]), (item,))


def standing_scene(frames=40):
    """The canonical body stands 3 cm above the floor and swings its arms. A box rests in front of it."""
    poses = np.zeros((frames, 52, 3))
    poses[:, 0] = UPRIGHT_START.as_rotvec()
    poses[:, 16:18, 2] = np.outer(1 + 0.2 * np.sin(np.arange(frames) / 5), [-1, 1])
    box, turns = trimesh.creation.box([0.2, 0.3, 0.4]), Rotation.from_euler("z", np.full((frames, 1), 0.3))
    item = Item("box", np.array(box.vertices), box.faces, turns, np.tile([0.6, 0.1, 0.2], (frames, 1)))
    return Scene("sub9", poses, np.tile([0.1, 0.2, 0.966], (frames, 1)), _rest(human().offsets[LINKS]), (item,))


def error(capture, scene, joints=range(52)):
    """The largest distance of a joint or a vertex from the scene's, after the capture's recorded transform."""
    transform = np.eye(4) if capture.world_from_source is None else capture.world_from_source
    scene = scene.moved(Rotation.from_matrix(transform[:3, :3]), transform[:3, 3])
    errors = [(capture.human.positions[:, LINKS] - scene.joints())[:, joints]]
    for read, written in zip(capture.objects, scene.items, strict=True):
        some = slice(None, None, len(written.vertices) // 200 + 1)
        turns = Rotation.from_quat(read.rotations, scalar_first=True)
        wanted = written.points(some)
        same = KDTree(read.mesh.vertices).query(turns[0].inv().apply(wanted[0] - read.positions[0]))[1]
        errors.append(Item("", read.mesh.vertices, None, turns, read.positions).points(same) - wanted)
    return max(np.linalg.norm(each, axis=-1).max() for each in errors)
