"""Plan any number of frames in pieces of about ten seconds, each from the state in which the last one ends."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Reference, Zones
from hoirefine.motion.cutting import cut
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Trajectory
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.repair.config import Effort
from hoirefine.repair.grasps import Hold
from hoirefine.repair.reference import Preparation
from hoirefine.repair.retries import BEARABLE, Search
from hoirefine.repair.tracks import closeness
from hoirefine.tracking.required import HANDS, required_contacts


class Lengths(NamedTuple):
    """A piece has from `least` to `most` frames, unless no more than `whole` are left."""

    least: int
    most: int
    whole: int


PIECE, PROBE = Lengths(180, 330, 480), Lengths(75, 135, 200)
# A reference reaches so far before its piece and after it, and the plan has to hold for so long after it.
BEFORE, AFTER, PROOF = 24, 45, 12
RETRY_SHARE = 1 / 3  # the most that a short piece gets
QUIET = 30  # frames from the nearest handling, beyond which one seam is as good as another


@dataclass(frozen=True, eq=False)
class Piece:
    """If it `goes_on`, the trajectory's last state is the next piece's first, and the reference ends before that."""

    reference: Reference
    trajectory: Trajectory
    goes_on: bool


class Saved(Protocol):
    """Finished pieces by name, for a run that was stopped. A dictionary will do."""

    def get(self, name: str, /) -> Piece | None: ...

    def __setitem__(self, name: str, piece: Piece, /) -> None: ...


@dataclass(frozen=True, eq=False)
class Job:
    """All that the pieces of a clip share."""

    capture: Capture
    zones: Zones
    parts: Sequence[ConvexParts]
    body: Body
    effort: Effort
    seed: int
    pool: Executor | None = None
    draw: int = 0

    def prepare(self, frames: range) -> Preparation:
        capture, zones, body = cut(self.capture, frames), cut(self.zones, frames), self.body
        kinematics = Kinematics(Scene(scene_xml(body, capture.objects, self.parts, capture.supports), body))
        rng = np.random.default_rng([self.seed, self.draw])
        return Preparation(kinematics, capture, zones, self.parts, self.effort.grasps, rng)


def pieces(job: Job, frames: range, saved: Saved, probing: float | None = None) -> Iterator[Piece]:
    """Up to the last frame, or to a piece that fails. With `probing`, the first is short and retries less."""
    start, state = frames.start, None
    holds: list[Hold] = []
    while True:
        seam, name = _seam(job.zones, range(start, frames.stop), PROBE if probing else PIECE), f"{frames.start}-{start}"
        if not (piece := saved.get(name)):
            effort = replace(job.effort, retries=job.effort.retries * (probing or 1))
            piece, holds = _plan(replace(job, effort=effort), frames, range(start, seam), state, holds)
            # A grasp is not saved, so a piece that hands one on is planned again.
            if piece and seam < frames.stop and not holds:
                saved[name] = piece
        else:
            holds = []
        if piece:
            yield piece
        if not (piece and piece.goes_on):
            return
        start, state = seam, np.r_[piece.trajectory.qpos[-1], piece.trajectory.qvel[-1]]
        probing = RETRY_SHARE if probing and probing < RETRY_SHARE else None


def _seam(zones: Zones, frames: range, lengths: Lengths) -> int:
    """The last of the frames that are furthest from any handling."""
    if len(frames) <= lengths.whole:
        return frames.stop
    near = cut(zones, frames[: lengths.most + QUIET])
    busy = closeness(np.asarray(required_contacts(near)[:, HANDS].any((1, 2)) | near.driven.any(1)), QUIET)
    return frames[lengths.most - int(busy[lengths.most : lengths.least : -1].argmin())]


def _plan(
    job: Job, frames: range, own: range, state: Array | None, held: list[Hold]
) -> tuple[Piece | None, list[Hold]]:
    """One piece of `frames`, or None if it diverges at once, and the holds that last over its end."""
    seen = range(max(own.start - BEFORE, frames.start), min(own.stop + AFTER, frames.stop))
    preparation, first, seam = job.prepare(seen), own.start - seen.start, own.stop - seen.start
    for hold in preparation.holds:
        for earlier in held:
            if (hold.side, hold.item) == (earlier.side, earlier.item) and first in hold.frames:
                hold.fits, hold.pushes, hold.choice = earlier.fits, earlier.pushes, earlier.choice
                hold.penalties = np.where(np.arange(len(earlier.pushes)) == hold.choice, 0, np.inf)
    search = Search(preparation, range(first, min(seam + PROOF, len(seen))), job.effort, job.pool)
    if not (attempt := search.run(state)).frames:
        return None, []
    proven = own.stop < frames.stop and attempt.end >= search.frames.stop
    if goes_on := bool(proven and attempt.shares(BEARABLE, seam).max() <= 1):
        attempt = attempt.rewound(seam + 1, attempt.objective)[0]
    for hold, choice in zip(preparation.holds, search.choices[attempt.objective], strict=True):
        hold.choice = choice
    reference = Reference(job.body.name, attempt.objective.goal.qpos[first : seam if goes_on else None].copy())
    piece = Piece(reference, replace(attempt.trajectory(), first_frame=own.start), goes_on)
    return piece, [hold for hold in preparation.holds if goes_on and seam in hold.frames]


def joined(parts: Sequence[Piece]) -> tuple[Reference, Trajectory]:
    """One unbroken trajectory, and a reference from its first frame to its last or beyond."""
    first, *rest = (part.trajectory for part in parts)
    trajectory = replace(
        first,
        qpos=np.concatenate([first.qpos, *(each.qpos[1:] for each in rest)]),
        qvel=np.concatenate([first.qvel, *(each.qvel[1:] for each in rest)]),
        ctrl=np.concatenate([first.ctrl, *(each.ctrl for each in rest)]),
    )
    qpos = np.concatenate([*(part.reference.qpos for part in parts), trajectory.qpos[-1:][: int(parts[-1].goes_on)]])
    return replace(parts[0].reference, qpos=qpos), trajectory
