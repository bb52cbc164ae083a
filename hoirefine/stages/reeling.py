"""The motion that viewer and report show as a clip's repair."""

from collections.abc import Callable

from hoirefine.motion.body import Body
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.store.manifest import Entry
from hoirefine.viewing.reels import Reel, simulated
from hoirefine.viewing.splicing import spliced


def repair_reel(entry: Entry, zones: Zones, body: Body, read: Callable[[str], Rollout]) -> Reel:
    """The best rollout, or for a clip with stretches, all that play them and the first attempt."""
    files = list(dict.fromkeys([entry.attempts[0].rollout, *(stretch.rollout for stretch in entry.stretches)]))
    reels = [simulated(zones, read(file), body) for file in files]
    kept = [(range(each.frames[0], each.frames[1] + 1), files.index(each.rollout)) for each in entry.stretches]
    return spliced(reels, kept) if reels[1:] else reels[0]
