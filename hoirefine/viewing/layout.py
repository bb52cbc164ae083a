"""The window's parts. They are laid out in units, of which the window has at least 1280 by 800."""

from dataclasses import dataclass

import numpy as np

from hoirefine.motion.arrays import Array

SIZE = (1280, 800)
MARGIN, HEADER, TIMELINE, KEY_ROWS = 20, 112, 152, 56
# Where the timeline's bars start, and their top and bottom within its panel.
BARS_LEFT, BARS_TOP, BARS_BOTTOM = 150, 34, 146
# Distances from the eye, in metres. All that is flat lies just behind the nearest.
NEAREST, FARTHEST = 0.05, 200.0


@dataclass(frozen=True)
class Layout:
    """`width` and `height` are in pixels. A saved picture has no `keys`."""

    width: int
    height: int
    keys: bool = True

    @property
    def scale(self) -> float:
        """Pixels in a unit."""
        return min(self.width / SIZE[0], self.height / SIZE[1])

    @property
    def focal(self) -> float:
        """In pixels."""
        return 1.35 * self.height

    @property
    def across(self) -> float:
        return self.width / self.scale

    @property
    def footer(self) -> float:
        return TIMELINE + KEY_ROWS * self.keys

    @property
    def scene_top(self) -> int:
        return round(HEADER * self.scale)

    @property
    def scene_bottom(self) -> int:
        return self.height - round(self.footer * self.scale)

    def frame_x(self, frame: float | Array, frames: int) -> Array:
        """Where a frame starts on the timeline, in units."""
        return np.asarray(BARS_LEFT + frame * (self.across - MARGIN - BARS_LEFT) / frames)

    def frame_at(self, pixel: float, frames: int) -> int:
        share = (pixel / self.scale - BARS_LEFT) / (self.across - MARGIN - BARS_LEFT)
        return min(max(int(share * frames), 0), frames - 1)

    def on_timeline(self, row: float) -> bool:
        return 0 <= row - self.scene_bottom <= TIMELINE * self.scale

    def pixels(self, points: Array) -> Array:
        """From the window's space (..., 3) to pixels (..., 2)."""
        return np.asarray(points[..., :2] / points[..., 2:] * self.focal + [self.width / 2, self.height / 2])

    def lifted(self, pixels: Array, layer: int) -> Array:
        """From pixels (..., 2) to the window's space, in front of the scene. Layer 0 is the foremost."""
        slopes = (pixels - [self.width / 2, self.height / 2]) / self.focal
        return np.asarray(np.insert(slopes, 2, 1, axis=-1) * NEAREST * (1.01 + 0.01 * layer))
