"""Keys and mouse. The letters are those that lie in one place on QWERTY, QWERTZ and AZERTY keyboards."""

import time
from collections.abc import Callable
from typing import NamedTuple

import glfw

from hoirefine.errors import HoirefineError
from hoirefine.viewing.layout import Layout
from hoirefine.viewing.player import Player

RADIANS_PER_UNIT = 0.008


class Key(NamedTuple):
    """`cap` and `meaning` are shown on screen. A key that `repeats` acts for as long as it is held."""

    cap: str
    meaning: str
    actions: dict[int, Callable[[Player], None]]
    repeats: bool = False


KEYS = (
    Key("Space", "play or pause", {glfw.KEY_SPACE: Player.toggle_playing}),
    Key(
        "Left / Right",
        "step",
        {glfw.KEY_LEFT: lambda p: p.seek(p.frame - 1), glfw.KEY_RIGHT: lambda p: p.seek(p.frame + 1)},
        repeats=True,
    ),
    Key("Up / Down", "speed", {glfw.KEY_UP: lambda p: p.change_speed(1), glfw.KEY_DOWN: lambda p: p.change_speed(-1)}),
    Key("E", "worst frame", {glfw.KEY_E: Player.seek_worst}),
    Key("F", "failure", {glfw.KEY_F: Player.seek_failure}),
    Key("H", "zoom to left or right hand", {glfw.KEY_H: Player.next_hand}),
    Key("O", "overlay", {glfw.KEY_O: Player.toggle_overlay}),
    Key("Drag", "turn or scrub", {}),
    Key("Wheel", "zoom", {}),
    Key("C", "reset camera", {glfw.KEY_C: lambda p: p.look_at(None)}),
    Key("K", "keep", {glfw.KEY_K: lambda p: p.decide(True)}),
    Key("X", "reject", {glfw.KEY_X: lambda p: p.decide(False)}),
    Key("U", "undo decision", {glfw.KEY_U: lambda p: p.decide(None)}),
    Key("N / P", "next or previous clip", {glfw.KEY_N: lambda p: p.go(1), glfw.KEY_P: lambda p: p.go(-1)}),
    Key("R", "next rejected", {glfw.KEY_R: lambda p: p.go(1, rejected=True)}),
    Key("T", "other rollout", {glfw.KEY_T: Player.next_rollout}),
    Key("Esc", "close", {glfw.KEY_ESCAPE: Player.close, glfw.KEY_Q: Player.close}),
)


class Controls:
    """`touched` is when the picture was last changed by hand."""

    def __init__(self, player: Player, layout: Callable[[], Layout]) -> None:
        self.touched = 0.0
        self._player, self._layout = player, layout
        self._pointer, self._dragging = (0.0, 0.0), ""

    def key(self, code: int, action: int, modifiers: int) -> None:
        """A key with Ctrl or Alt is meant for the desktop."""
        key = next((key for key in KEYS if code in key.actions), None)
        meant = not modifiers & (glfw.MOD_CONTROL | glfw.MOD_ALT | glfw.MOD_SUPER)
        if key and meant and (action == glfw.PRESS or (action == glfw.REPEAT and key.repeats)):
            self._player.notice = ""
            try:
                key.actions[code](self._player)
            except (HoirefineError, OSError) as error:
                self._player.notice = str(error)
            self.touched = time.monotonic()

    def button(self, button: int, action: int) -> None:
        if button == glfw.MOUSE_BUTTON_LEFT:
            gesture = "scrub" if self._layout().on_timeline(self._pointer[1]) else "turn"
            self._dragging = gesture if action == glfw.PRESS else ""
            self.move(*self._pointer)

    def move(self, x: float, y: float) -> None:
        if self._dragging == "scrub":
            self._player.seek(self._layout().frame_at(x, self._player.frames))
        elif self._dragging == "turn":
            rate = RADIANS_PER_UNIT / self._layout().scale
            self._player.move_camera(rate * (x - self._pointer[0]), rate * (y - self._pointer[1]))
        self._pointer = x, y
        if self._dragging:
            self.touched = time.monotonic()

    def scroll(self, steps: float) -> None:
        self._player.move_camera(nearer=steps)
        self.touched = time.monotonic()
