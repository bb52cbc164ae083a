"""The colours of viewer and report. They stay apart under each kind of colour blindness."""

from enum import IntEnum

import numpy as np

from hoirefine.motion.arrays import Array


class Mark(IntEnum):
    """How a body part stands to the objects. Where several apply, the highest shows."""

    PENALIZE = 0
    NEUTRAL = 1
    PROMOTE = 2
    MISSED = 3
    PENETRATING = 4


MARK_NAMES = ("penalize", "neutral", "promote", "missed contact", "penetration")
MARK_COLOURS = ("#b0b0b0", "#8fd8ff", "#0a66e0", "#f05a00", "#5c0a47")

PAPER, PANEL, RULE, INK, FAINT = "#f6f7f9", "#ffffff", "#e3e6eb", "#16191f", "#646c78"
OBJECT, SUPPORT, GHOST, FORCE = "#f0d9a2", "#cfd3d9", "#ccf7e0", "#00805f"
TILES, SHADOW = ("#e9ebef", "#dfe2e7"), "#b9bec7"
GOOD, BAD, BAD_WASH = "#0a66e0", "#c74600", "#fde3d3"
PARTLY = "#5b8fc7"
CURVE_COLOURS = {"E_h": INK, "E_o": "#c48a00"}


def rgb(*colours: str) -> Array:
    """Shape (colours, 3), from 0 to 1."""
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.float32) / 255
