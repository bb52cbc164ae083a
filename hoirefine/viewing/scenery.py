"""What one pane shows of one frame: floor, supports, bodies, objects and their shadows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.capture import Capture
from hoirefine.motion.rotations import to_matrix
from hoirefine.viewing import palette
from hoirefine.viewing.bodies import body_solid, shapes
from hoirefine.viewing.camera import Camera
from hoirefine.viewing.layout import NEAREST, Layout
from hoirefine.viewing.markers import markers
from hoirefine.viewing.meshes import SQUARE, Solid, box, halves, merged, simplified, solid
from hoirefine.viewing.paint import Paint, flat, joined, lit, on_one_side
from hoirefine.viewing.palette import rgb
from hoirefine.viewing.reels import Reel


class Detail(NamedTuple):
    """The sides round a limb, and the triangles of all objects together."""

    sides: int
    triangles: int


STILL, FILM, MOVING, SHADOWS = Detail(32, 400_000), Detail(20, 12_000), Detail(12, 2400), Detail(8, 700)
TILE, TILES_OUT = 0.5, 7
# A shadow falls this far along the floor for each metre of height.
SHADOW_SLANT = np.array([0.22, 0.16], np.float32)
# A ghost is drawn this share farther off, so that the repair shows where the two are close.
GHOST_SETBACK = 0.05


class Cast:
    """A reel's solids, made in each detail when it is first needed."""

    def __init__(self, capture: Capture, reel: Reel) -> None:
        self.capture, self.reel, self._shapes = capture, reel, shapes(reel)
        self._solids: dict[Detail, Solid] = {}

    def posed(self, state: int, detail: Detail) -> Solid:
        if detail not in self._solids:
            body, objects = body_solid(self._shapes, detail.sides), self.capture.objects
            parts = [body, *(solid(simplified(item.mesh, detail.triangles // len(objects))) for item in objects)]
            self._solids[detail] = whole = merged(parts, range(len(self.reel.links) - 1, self.reel.positions.shape[1]))
            whole.owner[: len(body.owner)] = body.owner
        return self._solids[detail].moved(self.reel.positions[state], to_matrix(self.reel.rotations[state]))


@dataclass(frozen=True)
class Pane:
    """`side` is -1 or 1 for a half of the window, and 0 for all of it. A `ghost` is drawn behind, in one colour."""

    side: int
    camera: Camera
    cast: Cast
    ghost: Cast | None = None


def paint_pane(pane: Pane, frame: int, layout: Layout, detail: Detail) -> Paint:
    camera, reel = pane.camera, pane.cast.reel
    room = np.array([layout.width / (1 + abs(pane.side)), layout.scene_bottom - layout.scene_top]) / 2
    distance = layout.focal * max(camera.reach[frame] / room) / camera.zoom
    axes, target = camera.axes, camera.track[frame]
    eye = (target - distance * axes[2]).astype(np.float32)
    # A shear moves the picture's centre to the pane's, and leaves the perspective as it is.
    centre = np.array([pane.side * layout.width / 4, (layout.scene_top + layout.scene_bottom - layout.height) / 2])
    view = (axes + np.r_[centre / layout.focal, 0][:, None] * axes[2]).astype(np.float32)

    def seen(points: Array) -> Array:
        return np.asarray((points.reshape(-1, 3) - eye) @ view.T).reshape(points.shape)

    def project(points: Array) -> Array:
        return layout.pixels(np.maximum(seen(points), [-np.inf, -np.inf, NEAREST]))

    posed = pane.cast.posed(reel.state(frame), detail)
    paints = [Paint(seen(paint.corners), paint.colours) for paint in _world(pane, posed, frame, eye, detail)]
    if reel.plays(frame):
        body = posed.corners[: np.searchsorted(posed.owner, len(reel.links))].reshape(-1, 3)
        paints += markers(reel, reel.state(frame), body, project, layout)
    return on_one_side(joined(paints), pane.side) if pane.side else joined(paints)


def _world(pane: Pane, posed: Solid, frame: int, eye: Array, detail: Detail) -> Iterator[Paint]:
    cast, reel, axes = pane.cast, pane.cast.reel, pane.camera.axes
    state, objects = reel.state(frame), len(cast.capture.objects)
    colours = np.r_[rgb(*palette.MARK_COLOURS)[reel.marks[state]], rgb(palette.OBJECT).repeat(objects, 0)]
    if not reel.plays(frame):  # a rollout that has ended stays as it was, faded
        colours = 0.25 * colours + 0.75 * rgb(palette.PANEL)
    shown = _facing(posed, eye, len(reel.links))
    yield lit(shown, colours[shown.owner], eye, axes)
    yield _floor(pane.camera.track[frame])
    yield _shadow(cast.posed(state, {MOVING: SHADOWS, FILM: MOVING}.get(detail, detail)), len(reel.links))
    for support in cast.capture.supports:
        placed = box(support.half_size).moved(support.centre[None], to_matrix(support.rotation)[None])
        yield lit(placed, rgb(palette.SUPPORT), eye, axes)
        yield _shadow(placed, 1)
    if pane.ghost:
        ghost = lit(
            _facing(pane.ghost.posed(frame, detail), eye, len(pane.ghost.reel.links)), rgb(palette.GHOST), eye, axes
        )
        above = ghost.corners[..., 2:].clip(min=0)
        setback = np.minimum(GHOST_SETBACK, 0.9 * above / np.abs(eye[2] - above).clip(min=1e-6))
        yield Paint(ghost.corners + setback * (ghost.corners - eye), ghost.colours)


def _facing(posed: Solid, eye: Array, closed: int) -> Solid:
    """Without the far side of the first owners, which are `closed`."""
    towards = np.einsum("tij,tij->ti", posed.normals, eye - posed.corners) > 0
    return posed.only(towards[:, 0] | towards[:, 1] | towards[:, 2] | (posed.owner >= closed))


def _shadow(posed: Solid, closed: int) -> Paint:
    corners = _facing(posed, np.r_[-SHADOW_SLANT, 1].astype(np.float32) * 1e4, closed).corners
    corners[..., :2] += corners[..., 2:].clip(min=0) * SHADOW_SLANT
    corners[..., 2] = 0.001
    return flat(corners, rgb(palette.SHADOW))


def _floor(target: Array) -> Paint:
    """Tiles that are fixed in the world, so that a sliding foot shows, and fade with the distance."""
    steps = np.arange(-TILES_OUT, TILES_OUT + 1)
    tiles = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 1, 2) + np.floor(target[:2] / TILE)
    quads = TILE * (tiles + SQUARE)
    fade = (np.linalg.norm(quads - target[:2], axis=-1, keepdims=True) / (TILE * TILES_OUT)).clip(max=1) ** 2
    colours = (1 - fade) * rgb(*palette.TILES)[tiles.sum(-1).astype(int) % 2] + fade * rgb(palette.PAPER)
    return Paint(halves(np.pad(quads, ((0, 0), (0, 0), (0, 1)))), halves(colours))
