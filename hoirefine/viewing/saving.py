"""Write a frame as a picture, or a clip as a video. Neither needs a screen."""

import uuid
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hoirefine.motion.arrays import FPS, Array
from hoirefine.viewing.canvas import Canvas, DisplayError
from hoirefine.viewing.layout import Layout
from hoirefine.viewing.player import Player
from hoirefine.viewing.scenery import FILM, STILL
from hoirefine.viewing.screen import Screen

# Frames are drawn this many times as large and then reduced, which smooths their edges.
FINER_PICTURE, FINER_VIDEO = 2, 1.5
# Browsers time a GIF in hundredths of a second, so every other frame gives the smoother and the smaller file.
GIF_STEP = 2
CHANNEL_BITS = np.array([16, 8, 0], np.int32)

Shoot = Callable[[int], Array]


def save(player: Player, path: Path, size: tuple[int, int], advance: Callable[[float], None]) -> None:
    """The file appears when it is whole. `advance` is called with 1 for each frame of a video."""
    kind = path.suffix.lower()
    finer, detail = (FINER_PICTURE, STILL) if kind == ".png" else (FINER_VIDEO, FILM)
    layout = Layout(round(finer * size[0]), round(finer * size[1]), keys=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{kind}")
    with closing(Canvas(layout.width, layout.height, on_screen=False)) as canvas:
        if canvas.size != (layout.width, layout.height):  # Open3D would ignore the camera
            raise DisplayError("This screen is too small to draw that. Give a smaller --size.")
        screen = Screen(canvas, player)

        def shoot(frame: int) -> Array:
            player.seek(frame)
            screen.draw(layout, detail)
            return np.asarray(Image.fromarray(canvas.photograph()).resize(size, Image.Resampling.HAMMING))

        try:
            if kind == ".png":
                Image.fromarray(shoot(player.frame)).save(partial)
            else:
                _film(partial, shoot, range(player.frames), size, advance)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _film(path: Path, shoot: Shoot, frames: range, size: tuple[int, int], advance: Callable[[float], None]) -> None:
    """Frames go to the file one by one, so that a long clip needs no more memory than a short one."""
    import av

    gif = path.suffix == ".gif"
    step = GIF_STEP if gif else 1
    palette = _Palette(np.concatenate([shoot(len(frames) * part // 12) for part in range(12)])) if gif else None
    with path.open("wb") as file, av.open(file, "w", path.suffix[1:]) as container:
        stream = container.add_stream("gif" if gif else "libx264", FPS // step)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = size
        stream.pix_fmt, stream.options = ("pal8", {}) if gif else ("yuv420p", {"crf": "20", "preset": "veryfast"})
        for frame in frames:
            if frame % step == 0:
                pixels: Any = palette.indexed(shoot(frame)) if palette else shoot(frame)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "pal8" if gif else "rgb24")))
            advance(1)
        container.mux(stream.encode())


class _Palette:
    """One for the whole GIF, so that nothing flickers. Pillow's own look-up is too coarse for the floor's shades."""

    def __init__(self, samples: Array) -> None:
        # A colour weighs as the root of its area, which serves both the floor and a small mark.
        codes, areas = np.unique(samples @ 2**CHANNEL_BITS, return_counts=True)
        weighted = _channels(codes.repeat(np.sqrt(areas).astype(int)))[None].astype(np.uint8)
        chosen = Image.fromarray(weighted).quantize(255, kmeans=200).getpalette()
        self._colours = np.array(chosen, np.float32).reshape(-1, 3)[:255]
        self._nearest = np.full(2**24, -1, np.int16)
        # The last colour is clear, and stands for pixels that have not changed.
        self._argb = np.zeros((256, 4), np.uint8)
        self._argb[: len(self._colours)] = np.insert(self._colours, 0, 255, axis=1)

    def indexed(self, pixels: Array) -> tuple[Array, Array]:
        codes = pixels @ 2**CHANNEL_BITS
        new = np.unique(codes[self._nearest[codes] < 0])
        self._nearest[new] = ((self._colours**2).sum(1) - 2 * _channels(new) @ self._colours.T).argmin(1)
        return self._nearest[codes].astype(np.uint8), self._argb


def _channels(codes: Array) -> Array:
    return np.asarray(codes[:, None] >> CHANNEL_BITS & 255, np.float32)
