"""A flat panel to write and draw on, in the layout's units."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hoirefine.motion.arrays import Array
from hoirefine.viewing import palette


@cache
def _font(pixels: float, bold: bool) -> ImageFont.FreeTypeFont:
    """Open3D brings Roboto, which has more letters than Pillow's own font."""
    package = find_spec("open3d")
    fonts = Path(str(package and package.origin)).with_name("resources")
    return ImageFont.truetype(fonts / f"Roboto-{'Bold' if bold else 'Medium'}.ttf", pixels)


class Sheet:
    """It is drawn `finer` times as large and then reduced, which smooths lines."""

    def __init__(self, width: int, height: int, scale: float, finer: int = 2) -> None:
        self._scale, self._finer = scale * finer, finer
        self._image = Image.new("RGB", (width * finer, height * finer), palette.PANEL)
        self._draw = ImageDraw.Draw(self._image)

    def picture(self) -> Array:
        return np.array(self._image.reduce(self._finer).convert("RGBA"))

    def length(self, text: str, size: float, *, bold: bool = False) -> float:
        return _font(size * self._scale, bold).getlength(text) / self._scale

    def write(
        self, x: float, y: float, text: str, size: float, colour: str, *, bold: bool = False, room: float = np.inf
    ) -> float:
        """One line with its middle at `y`, cut short to fit `room`. Returns where it ends."""
        text = "".join(letter if letter.isprintable() else " " for letter in text[:400])
        while len(text) > 1 and (length := self.length(text, size, bold=bold)) > room:
            text = text[: max(0, min(len(text) - 2, int(len(text) * room / length)))] + "…"
        self._draw.text((x * self._scale, y * self._scale), text, colour, _font(size * self._scale, bold), "lm")
        return x + self.length(text, size, bold=bold)

    def box(self, left: float, top: float, right: float, bottom: float, colour: str, radius: float = 0) -> None:
        x, y, far, low = (round(float(edge) * self._scale) for edge in (left, top, right, bottom))
        self._draw.rounded_rectangle((x, y, max(x, far - 1), max(y, low - 1)), radius * self._scale, colour)

    def line(self, points: Array, colour: str, width: float) -> None:
        self._draw.line((points * self._scale).ravel().tolist(), colour, max(1, round(width * self._scale)), "curve")
