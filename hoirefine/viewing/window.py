"""Play in a window until it is closed."""

import time
from contextlib import closing

from hoirefine.viewing.canvas import Canvas
from hoirefine.viewing.controls import Controls
from hoirefine.viewing.layout import Layout
from hoirefine.viewing.player import Player
from hoirefine.viewing.scenery import MOVING, STILL
from hoirefine.viewing.screen import Screen

# After so many seconds without change, the picture is drawn in full detail.
SETTLING = 0.25
IDLE = 0.004
# A stall, such as the opening of a clip, does not skip more motion than this, in seconds.
LONGEST_STEP = 0.2


def watch(player: Player, size: tuple[int, int]) -> float | None:
    """Returns the frames drawn in a second while playing; None if nothing was played."""
    with closing(Canvas(*size, on_screen=True)) as canvas:
        screen, controls = Screen(canvas, player), Controls(player, lambda: Layout(*canvas.size))
        canvas.listen(controls)
        drawn: object = None
        last, frames, seconds = None, 0, 0.0
        while canvas.refresh() and not player.closed:
            now, layout, before = time.monotonic(), Layout(*canvas.size), player.frame
            if last and player.playing:
                player.pass_time(min(now - last, LONGEST_STEP))
                frames, seconds = frames + (player.frame != before), seconds + now - last
            last = now if drawn else None  # the clip starts with its first picture
            detail = MOVING if player.playing or now - controls.touched < SETTLING else STILL
            if drawn == (wanted := (player.frame, controls.touched, layout, detail)):
                time.sleep(IDLE)
            else:
                drawn = wanted
                screen.draw(layout, detail)
    return frames / seconds if seconds else None
