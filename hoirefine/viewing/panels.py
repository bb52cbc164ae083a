"""The header over the scene, and the legend, timeline and keys under it."""

from collections.abc import Iterable

import numpy as np

from hoirefine.motion.arrays import FPS, Array
from hoirefine.tracking.required import GROUPS
from hoirefine.tracking.stretches import stretches
from hoirefine.viewing import palette
from hoirefine.viewing.figures import FIGURES
from hoirefine.viewing.layout import BARS_BOTTOM, BARS_LEFT, BARS_TOP, HEADER, MARGIN, TIMELINE, Layout
from hoirefine.viewing.markers import RINGS
from hoirefine.viewing.palette import FAINT, INK, MARK_COLOURS, Mark
from hoirefine.viewing.reels import Reel
from hoirefine.viewing.sheet import Sheet
from hoirefine.viewing.showing import Outcome, Showing

LANE, CLOCK_WIDTH = 11, 320


def header(showing: Showing, layout: Layout, outcome: Outcome, notice: str, *, overlaid: bool) -> Array:
    """`outcome` is that of the frame on screen. A `notice` takes the place of its message."""
    sheet, capture = Sheet(layout.width, layout.scene_top, layout.scale), showing.capture
    right = layout.across - MARGIN - sheet.length(showing.place, 13)
    sheet.write(right, 24, showing.place, 13, FAINT)
    x = sheet.write(MARGIN, 23, capture.name, 20, INK, bold=True, room=right / 2) + 16
    objects = (f"{item.name} {item.mass:.3g} kg{' (assumed)' * item.mass_assumed}" for item in capture.objects)
    facts = [capture.subject, "approximate body" * capture.approximate_body, *objects, capture.caption]
    sheet.write(x, 24, "  ·  ".join(filter(None, facts)), 13, FAINT, room=right - x - 16)
    end = MARGIN + sheet.length(outcome.label, 13, bold=True) + 20
    sheet.box(MARGIN, 42, end, 66, {True: palette.GOOD, False: palette.BAD, None: FAINT}[outcome.good], 12)
    sheet.write(MARGIN + 10, 54, outcome.label, 13, palette.PANEL, bold=True)
    room = layout.across - MARGIN - end - 12
    sheet.write(end + 12, 54, notice or outcome.message, 13, palette.BAD if notice else INK, room=room)
    sheet.box(0, 76, layout.across, 77, palette.RULE)
    sheet.box(0, 77, layout.across, HEADER + 1, palette.PAPER)
    for index, (title, figures) in enumerate(zip(showing.titles, showing.figures, strict=True)):
        x = MARGIN + index * layout.across / 2
        if overlaid and not index:
            sheet.box(x, 89, x + 14, 103, palette.GHOST, 3)
            x += 20
        x = sheet.write(x, 96, title, 15, INK, bold=True, room=150) + 14
        for name, figure in FIGURES.items():
            if name in figures and (index or not figure.meaning):
                sheet.write(x, 87, figure.name, 10.5, FAINT)
                sheet.write(x, 102, f"{figures[name] * figure.factor:.1f} {figure.unit}", 13, INK)
                x += 72
    return sheet.picture()


def footer(showing: Showing, layout: Layout, keys: Iterable[tuple[str, str]]) -> Array:
    sheet = Sheet(layout.width, layout.height - layout.scene_bottom, layout.scale)
    frames = showing.capture.frames
    sheet.box(0, 0, layout.across, 1, palette.RULE)
    _legend(sheet, layout.across - MARGIN - 765)
    for stretch in (part.frames for part in showing.outcome.parts if part.good and part.frames):
        left, right = layout.frame_x(np.add(stretch, [0, 1]), frames)
        sheet.box(left + 1, BARS_TOP - 5, right - 1, BARS_TOP - 2, palette.GOOD)
    for failure in showing.outcome.failures:
        left, right = layout.frame_x(np.add(failure, [0, 1]), frames)
        sheet.box(left - 1, BARS_TOP - 4, right + 1, BARS_BOTTOM, palette.BAD_WASH)
        sheet.box(left - 1, BARS_TOP - 5, right + 1, BARS_TOP - 2, palette.BAD)
    for index, (title, reel) in enumerate(zip(("Capture", "Repair"), showing.reels, strict=False)):
        _lanes(sheet, layout, reel, title, BARS_TOP + index * (len(GROUPS) * LANE + 6), frames)
    _curves(sheet, layout, showing.reels[-1], BARS_TOP + 2 * (len(GROUPS) * LANE + 6), frames)
    if layout.keys:
        _keys(sheet, layout, keys)
    return sheet.picture()


def clock(frame: int, frames: int, pace: str, layout: Layout) -> Array:
    sheet = Sheet(round(CLOCK_WIDTH * layout.scale), round(24 * layout.scale), layout.scale, finer=1)
    sheet.write(MARGIN, 12, f"frame {frame} of {frames}  ·  {frame / FPS:.1f} s{pace}", 13, INK)
    return sheet.picture()


def _legend(sheet: Sheet, x: float) -> None:
    for mark in (Mark.PROMOTE, Mark.NEUTRAL, Mark.PENALIZE, *RINGS):
        if mark in RINGS:
            angles = np.arange(RINGS[mark][0] + 2) * 2 * np.pi / RINGS[mark][0]
            sheet.line(np.c_[x + 7 + 6.5 * np.cos(angles), 15 + 6.5 * np.sin(angles)], MARK_COLOURS[mark], 2.5)
        else:
            sheet.box(x, 8, x + 14, 22, MARK_COLOURS[mark], 3)
        x = sheet.write(x + 20, 15, palette.MARK_NAMES[mark], 12.5, INK) + 20
    sheet.line(
        np.array([[0, 0], [14, 0], [7, 0], [7, 9], [0, 9], [14, 9]]) + np.array([x, 10.5]), MARK_COLOURS[Mark.MISSED], 2
    )
    x = sheet.write(x + 20, 15, "floor gap", 12.5, INK) + 20
    sheet.box(x + 4, 12, x + 10, 18, INK, 3)
    x = sheet.write(x + 18, 15, "contact point", 12.5, INK) + 20
    sheet.line(np.array([[0, 0], [16, 0], [11, -4], [16, 0], [11, 4]]) + np.array([x, 15]), palette.FORCE, 2)
    sheet.write(x + 23, 15, "force", 12.5, INK)


def _lanes(sheet: Sheet, layout: Layout, reel: Reel, title: str, top: float, frames: int) -> None:
    sheet.write(MARGIN, top + 1.5 * LANE, title, 12.5, INK, bold=True)
    for row, (group, lane) in enumerate(zip(GROUPS, reel.lanes.T, strict=True)):
        y = top + row * LANE
        sheet.write(BARS_LEFT - 8 - sheet.length(group, 10.5), y + LANE / 2 - 1, group, 10.5, FAINT)
        for mark in (Mark.NEUTRAL, Mark.PROMOTE, *RINGS):
            # Faults fill their lane, so that height tells them from contacts too.
            colour, inset = palette.RULE if mark == Mark.NEUTRAL else MARK_COLOURS[mark], 0 if mark in RINGS else 2
            for run in stretches(lane == mark):
                left, right = layout.frame_x(np.add([run.start, run.stop], reel.frames.start), frames)
                sheet.box(left, y + inset, right, y + LANE - 1 - inset, colour)


def _curves(sheet: Sheet, layout: Layout, reel: Reel, top: float, frames: int) -> None:
    if not reel.errors:
        return
    peak = max(0.01, *(errors.max() for errors in reel.errors.values()))
    sheet.box(BARS_LEFT, BARS_BOTTOM, layout.across - MARGIN, BARS_BOTTOM + 1, palette.RULE)
    for row, (name, errors) in enumerate(reel.errors.items()):
        colour, y = palette.CURVE_COLOURS[name], top + 8 + 16 * row
        sheet.box(MARGIN, y - 1, MARGIN + 14, y + 1, colour)
        sheet.write(MARGIN + 20, y, f"{name} up to {100 * errors.max():.1f} cm", 11.5, INK)
        x = layout.frame_x(np.array(reel.frames) + 0.5, frames)
        sheet.line(np.c_[x, BARS_BOTTOM - errors / peak * (BARS_BOTTOM - top)], colour, 1.5)


def _keys(sheet: Sheet, layout: Layout, keys: Iterable[tuple[str, str]]) -> None:
    sheet.box(0, TIMELINE, layout.across, layout.footer + 1, palette.PAPER)
    x, y = float(MARGIN), TIMELINE + 16
    for key, meaning in keys:
        cap = sheet.length(key, 11.5, bold=True) + 12
        if x + cap + sheet.length(meaning, 12.5) + 6 > layout.across - MARGIN:
            x, y = MARGIN, y + 24
        sheet.box(x, y - 9, x + cap, y + 9, palette.RULE, 4)
        sheet.write(x + 6, y, key, 11.5, INK, bold=True)
        x = sheet.write(x + cap + 6, y, meaning, 12.5, FAINT) + 22
