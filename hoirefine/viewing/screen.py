"""Put a player's state on a canvas. A panel is drawn again only when it has changed."""

import numpy as np

from hoirefine.viewing import palette, panels
from hoirefine.viewing.canvas import Canvas
from hoirefine.viewing.controls import KEYS
from hoirefine.viewing.layout import BARS_BOTTOM, BARS_TOP, Layout
from hoirefine.viewing.meshes import SQUARE, halves
from hoirefine.viewing.paint import Paint, flat, joined
from hoirefine.viewing.player import Player
from hoirefine.viewing.scenery import Detail, paint_pane

PLAYHEAD, CLOCK, PANELS, DIVIDER = range(4)


class Screen:
    def __init__(self, canvas: Canvas, player: Player) -> None:
        self.canvas, self.player = canvas, player
        self._panels: object = None

    def draw(self, layout: Layout, detail: Detail) -> None:
        canvas, player, showing, panes = self.canvas, self.player, self.player.showing, self.player.panes
        overlaid, outcome = bool(panes[0].ghost), showing.outcome.at(player.frame)
        if self._panels != (wanted := (showing, layout, outcome, player.notice, overlaid)):
            self._panels, keys = wanted, ((key.cap, key.meaning) for key in KEYS)
            canvas.aim(layout)
            canvas.paste(
                "header",
                panels.header(showing, layout, outcome, player.notice, overlaid=overlaid),
                0,
                0,
                layout,
                PANELS,
            )
            canvas.paste("footer", panels.footer(showing, layout, keys), 0, layout.scene_bottom, layout, PANELS)
        pace = f"  ·  {player.speed:g}x{'' if player.playing else ', paused'}" if layout.keys else ""
        clock = panels.clock(player.frame, player.frames, pace, layout)
        canvas.paste("clock", clock, 0, layout.scene_bottom + round(3 * layout.scale), layout, CLOCK)
        paints = [paint_pane(pane, player.frame, layout, detail) for pane in panes]
        x, top = float(layout.frame_x(player.frame + 0.5, player.frames)), layout.scene_bottom / layout.scale
        paints.append(_upright(layout, x, top + BARS_TOP - 5, top + BARS_BOTTOM + 2, palette.INK, PLAYHEAD))
        if len(panes) > 1:
            paints.append(_upright(layout, layout.across / 2, 0, top, palette.PANEL, DIVIDER))
        canvas.paint(joined(paints, np.float64))


def _upright(layout: Layout, x: float, top: float, bottom: float, colour: str, layer: int) -> Paint:
    corners = (SQUARE * [2, bottom - top] + [x - 1, top]) * layout.scale
    return flat(halves(layout.lifted(corners, layer)[None]), palette.rgb(colour))
