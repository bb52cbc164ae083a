"""Let a student try clips before the planner does."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hoirefine.learning.bodies import require_body
from hoirefine.stages import performing
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.filter import judge_clips
from hoirefine.stages.guiding import Guided, Recipe, guide_clips
from hoirefine.stages.pupils import LONGEST_TRIED
from hoirefine.stages.students import find_student
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Entry
from hoirefine.tracking.limits import Limits


def try_student(
    batch: Batch, entries: Sequence[Entry], student: Path | str, limits: Limits, seed: int
) -> dict[str, Entry]:
    """The clips that it repairs, each with that attempt. Long ones are left to the planner, to bound the memory."""
    workspace, (path, card) = batch.workspace, find_student(batch.workspace, student)
    for entry in entries[:1]:
        require_body(card, workspace.body(entry))
    weights = workspace.files.put_weights(path.read_bytes())
    short = (entry for entry in entries if entry.frames <= LONGEST_TRIED)
    sound = [entry for entry in judge_clips(batch, short, limits)[0].values() if not entry.fault]
    found = guide_clips(batch, sound, Recipe("prepared", card.hands, limits, seed))
    guides = {name: each.guide for name, each in found.items() if isinstance(each, Guided)}

    def task(entry: Entry) -> Task[Entry]:
        work = partial(performing.perform, workspace, entry, guides[entry.id], weights, 0, limits, seed)
        key = result_key("student", performing.REVISION, weights, guides[entry.id], entry, seed)
        return Task(key, work, entry.frames * performing.SECONDS_PER_FRAME)

    played = batch.update("Student's attempts", [entry for entry in sound if entry.id in guides], task)[0]
    judged = judge_clips(batch, (entry for entry in played.values() if entry.attempts), limits)[0]
    return {name: played[name] for name, entry in judged.items() if entry.kept}
