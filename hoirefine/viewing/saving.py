"""Write a frame as a picture, or a clip as a video. Neither needs a screen."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hoirefine.motion.arrays import FPS, Array
from hoirefine.viewing.canvas import Canvas
from hoirefine.viewing.layout import Layout
from hoirefine.viewing.player import Player
from hoirefine.viewing.scenery import FILM, STILL
from hoirefine.viewing.screen import Screen

# Frames are drawn this many times as large and then reduced, which smooths their edges.
FINER = 2
# Browsers time a GIF in hundredths of a second, so every other frame gives the smoother and the smaller file.
GIF_STEP = 2

Shoot = Callable[[int], Image.Image]


def save(player: Player, path: Path, size: tuple[int, int], advance: Callable[[float], None]) -> None:
    """The file appears when it is whole. `advance` is called with 1 for each frame of a video."""
    layout, kind = Layout(FINER * size[0], FINER * size[1], keys=False), path.suffix.lower()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{kind}")
    with closing(Canvas(layout.width, layout.height, on_screen=False)) as canvas:
        screen = Screen(canvas, player)

        def shoot(frame: int) -> Image.Image:
            player.seek(frame)
            screen.draw(layout, STILL if kind == ".png" else FILM)
            return Image.fromarray(canvas.photograph()).reduce(FINER)

        try:
            if kind == ".png":
                shoot(player.frame).save(partial)
            else:
                _film(partial, shoot, range(player.frames), size, advance)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _film(path: Path, shoot: Shoot, frames: range, size: tuple[int, int], advance: Callable[[float], None]) -> None:
    """Frames go to the file one by one, so that a long clip needs no more memory than a short one."""
    import av

    gif = path.suffix == ".gif"
    step, colours = (GIF_STEP, _colours(shoot, frames)) if gif else (1, None)
    with path.open("wb") as file, av.open(file, "w", path.suffix[1:]) as container:
        stream = container.add_stream("gif" if gif else "libx264", FPS // step)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = size
        stream.pix_fmt, stream.options = ("pal8", {}) if gif else ("yuv420p", {"crf": "20", "preset": "veryfast"})
        for frame in frames:
            if frame % step == 0:
                picture = shoot(frame)
                if colours:
                    picture = picture.quantize(palette=colours, dither=Image.Dither.NONE)
                pixels: Any = (np.asarray(picture), _argb(colours)) if colours else np.asarray(picture)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "pal8" if gif else "rgb24")))
            advance(1)
        container.mux(stream.encode())


def _colours(shoot: Shoot, frames: Sequence[int]) -> Image.Image:
    """One palette for the whole GIF, so that nothing flickers."""
    samples = np.concatenate([np.asarray(shoot(frames[len(frames) * part // 8])) for part in (1, 3, 5, 7)])
    return Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)


def _argb(colours: Image.Image) -> Array:
    """The last colour is clear, and stands for pixels that have not changed."""
    table, used = np.zeros((256, 4), np.uint8), np.reshape(colours.getpalette() or [], (-1, 3))[:255]
    table[: len(used)] = np.c_[np.full(len(used), 255), used]
    return table
