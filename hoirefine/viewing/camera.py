"""Where the eye is. It starts where person and objects are both in sight, and follows the person or a hand."""

from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture
from hoirefine.motion.rotations import rotate, unit
from hoirefine.viewing.meshes import BOX_CORNERS
from hoirefine.viewing.palette import Mark
from hoirefine.viewing.reels import Reel

# An object farther than this from the person, in metres, is left out of the framing.
NEARBY = 1.5
USUAL_DISTANCE, MARGIN, HAND_REACH = 4.0, 0.2, 0.3
STEADYING_FRAMES = 10


@dataclass
class Camera:
    """It looks at a point of `track` (frames, 3), from far enough to show `reach` (frames, 2) metres across and up."""

    track: Array
    reach: Array
    azimuth: float
    elevation: float = 0.19
    zoom: float = 1.0

    @property
    def axes(self) -> Array:
        """Rows: the picture's right, down and forward directions in the world."""
        level = np.array([np.cos(self.azimuth), np.sin(self.azimuth), 0])
        forward = -np.cos(self.elevation) * level - [0, 0, np.sin(self.elevation)]
        right = np.array([-level[1], level[0], 0])
        return np.array([right, np.cross(forward, right), forward], np.float32)

    def orbit(self, right: float, down: float) -> None:
        self.azimuth -= right
        self.elevation = float(np.clip(self.elevation + down, 0, 1.5))

    def approach(self, steps: float) -> None:
        self.zoom = float(np.clip(self.zoom * 1.15**steps, 0.3, 8))


def following(capture: Capture, reel: Reel) -> Camera:
    """`reel` is the capture's. Both reels share the camera, so that any difference between them shows."""
    links = len(reel.links)
    root, points = reel.positions[:, :1], [reel.positions[:, :links]]
    for item in capture.objects:
        low, high = item.mesh.vertices.min(0), item.mesh.vertices.max(0)
        corners = item.positions[:, None] + rotate(
            item.rotations[:, None], (high + low + BOX_CORNERS * (high - low)) / 2
        )
        near = np.linalg.norm(corners.mean(1, keepdims=True) - root, axis=-1, keepdims=True) < NEARBY
        points.append(np.where(near, corners, root))
    cloud = np.concatenate(points, axis=1)
    track = _steadied((cloud.min(1) + cloud.max(1)) / 2, STEADYING_FRAMES)
    track[:, 2] = max(reel.positions[:, :links, 2].max(), 0.8) / 2
    camera = Camera(track, np.zeros((len(track), 2)), best_side(reel))
    # The floor under the person and the greatest height stay in the picture, so that it does not zoom at every bend.
    cloud = np.concatenate([cloud, root * [1, 1, 0], track[:, None] * [1, 1, 2]], axis=1)
    seen = (cloud - track[:, None]) @ camera.axes.T
    across, down = np.moveaxis(seen[..., :2] / (1 + seen[..., 2:] / USUAL_DISTANCE).clip(min=0.5), -1, 0)
    edges = np.c_[np.abs(across).max(1), -down.min(1), down.max(1)]
    side, top, bottom = _steadied(np.maximum(edges, np.quantile(edges, 0.8, axis=0)), STEADYING_FRAMES).T
    camera.track[:, 2] += (top - bottom) / 2
    camera.reach = np.c_[side, (top + bottom) / 2] + MARGIN
    return camera


def at_hand(reel: Reel, hand: int, frame: int, frames: int) -> Camera:
    """From outside the hand and ahead of the person, so that neither body nor object hides the grip."""
    links, state = len(reel.links), reel.state(frame)
    members = reel.groups[hand] if reel.groups[hand].any() else np.ones(links, bool)
    track = _steadied(reel.positions[:, :links][:, members].mean(1), 2)[[reel.state(each) for each in range(frames)]]
    away = (track[frame] - reel.positions[state]) * [1, 1, 0]
    nearest = links + np.linalg.norm(away[links:], axis=-1).argmin() if len(away) > links else 0
    x, y, _ = unit(away[0]) + unit(away[nearest])
    return Camera(track, np.full((frames, 2), HAND_REACH), float(np.arctan2(y, x)), elevation=0.45)


def best_side(reel: Reel) -> float:
    """Half from the front and half from the side, above all while something is held."""
    ahead = rotate(reel.rotations[:, 0], np.array([1.0, 0, 0]))
    headings = np.arctan2(ahead[:, 1], ahead[:, 0])
    weights = 1 + 3 * (reel.lanes >= Mark.PROMOTE).any(1)
    azimuths = np.linspace(-np.pi, np.pi, 48, endpoint=False)
    turns = azimuths[:, None] - headings
    return float(azimuths[((np.abs(np.sin(turns)) + 0.55 * np.cos(turns)) @ weights).argmax()])


def _steadied(track: Array, frames: int) -> Array:
    weights = np.hanning(4 * frames + 1)
    padded = np.pad(track, ((2 * frames, 2 * frames), (0, 0)), mode="edge")
    return np.stack([np.convolve(axis, weights / weights.sum(), "valid") for axis in padded.T], axis=1)
