"""One reel from the rollouts of a clip that is kept in part."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.motion.rollout import Contacts
from hoirefine.tracking.stretches import stretches
from hoirefine.viewing.reels import Reel

# No lane is drawn for this mark.
BLANK = -1


def spliced(reels: Sequence[Reel], kept: Sequence[tuple[range, int]]) -> Reel:
    """The frames of each stretch are from its own reel. Any other is from the first reel that has it."""
    frames = range(min(reel.frames.start for reel in reels), max(reel.frames.stop for reel in reels))
    owners = np.full(frames.stop, -1)
    for run, index in (*((reel.frames, index) for index, reel in reversed(list(enumerate(reels)))), *kept):
        owners[run] = index
    played = owners[frames] >= 0
    shown = np.maximum.accumulate(np.where(played, frames, 0))
    starts = np.cumsum([0, *(len(reel.frames) for reel in reels)])[:-1] - [reel.frames.start for reel in reels]

    def rows(tracks: list[Array]) -> Array:
        return np.asarray(np.concatenate(tracks)[starts[owners[shown]] + shown])

    return replace(
        reels[0],
        frames=frames,
        positions=rows([reel.positions for reel in reels]),
        rotations=rows([reel.rotations for reel in reels]),
        marks=rows([reel.marks for reel in reels]),
        lanes=np.where(played[:, None], rows([reel.lanes for reel in reels]), BLANK),
        badness=rows([reel.badness for reel in reels]) * played,
        errors={name: rows([reel.errors[name] for reel in reels]) * played for name in reels[0].errors},
        contacts=_contacts(reels, owners, frames.start),
        gaps=tuple(frames[gap.start : gap.stop] for gap in stretches(~played)),
    )


def _contacts(reels: Sequence[Reel], owners: Array, first: int) -> Contacts:
    tables = []
    for index, reel in enumerate(reels):
        assert reel.contacts
        frames = reel.contacts.state + reel.frames.start
        columns = vars(replace(reel.contacts, state=frames - first)).values()
        tables.append([column[owners[frames] == index] for column in columns])
    state, *rest = map(np.concatenate, zip(*tables, strict=True))
    order = state.argsort(kind="stable")
    return Contacts(state[order], *(column[order] for column in rest))
