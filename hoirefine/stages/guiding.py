"""Make and store the guides that learned controllers follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from msgspec import Struct

from hoirefine.errors import ClipError
from hoirefine.learning import guides
from hoirefine.learning.bodies import with_hands
from hoirefine.learning.config import TRUE_SCENE, Randomisation
from hoirefine.learning.goals import Course
from hoirefine.learning.records import Hands
from hoirefine.learning.steadying import steadied
from hoirefine.motion.arrays import FPS
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Reference
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Rollout
from hoirefine.physics import convex
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.repair import repair
from hoirefine.repair.config import RepairConfig
from hoirefine.stages.batch import Batch, Task
from hoirefine.stages.convex import convex_parts
from hoirefine.stages.settings import as_json
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Attempt, Entry, Fault
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure

SECONDS_PER_MOTION_SECOND = {"prepared": 0.3, "refined": 0.02, "plan": 0.02, "feedback": 2.5}
LONGEST_PREPARED = 90 * FPS  # all frames are prepared at once, so the memory grows with them
TOO_LONG = Fault(
    "too long",
    f"A network follows a capture with no plan for at most {LONGEST_PREPARED // FPS} s. Refine it, or cut it shorter.",
)


def played_from(entry: Entry) -> tuple[str | None, ...]:
    """The files that every key of a network's work on this clip covers."""
    return entry.capture, entry.mended, entry.zones, entry.body


def can_be_prepared(entry: Entry) -> bool:
    return entry.frames <= LONGEST_PREPARED


def plan_of(entry: Entry) -> Attempt | None:
    """The best of the whole clip. It is no teacher's, or each run would change the input of the next."""
    return next((each for each in entry.attempts if not each.span and (each.maker != "teacher" or entry.parent)), None)


@dataclass(frozen=True)
class Recipe:
    """Follow the `prepared` capture, the `refined` clip's poses, or its `plan`, perhaps with `feedback`.

    That is chosen under the `ranges` of training.
    """

    source: Literal["prepared", "refined", "plan", "feedback"]
    hands: Hands
    limits: Limits
    seed: int = 0
    mass_scale: float = 1.0
    ranges: Randomisation = TRUE_SCENE

    def attempt(self, entry: Entry) -> Attempt | None:
        if self.source == "refined":
            return entry.attempts[0]
        return None if self.source == "prepared" else plan_of(entry)


class Guided(Struct, frozen=True):
    guide: str
    plan: str | None

    @property
    def files(self) -> list[str]:
        return [self.guide]


def heavier(capture: Capture, scale: float) -> Capture:
    return replace(capture, objects=tuple(replace(item, mass=scale * item.mass) for item in capture.objects))


def guide_clips(batch: Batch, entries: Sequence[Entry], recipe: Recipe) -> dict[str, Guided | Fault]:
    """A clip with no attempt gets a guide from its prepared capture."""
    revisions = guides.REVISION, repair.REVISION, convex.REVISION
    settings = as_json(recipe.limits), as_json(recipe.ranges)
    method = revisions, recipe.source, recipe.hands, settings, recipe.seed, recipe.mass_scale
    parts, tasks, faults = convex_parts(batch, entries), {}, {}
    for entry in sorted(entries, key=lambda entry: -entry.frames):
        if isinstance(files := parts[entry.id], Fault):
            faults[entry.id] = files
            continue
        if not (recipe.attempt(entry) or can_be_prepared(entry)):
            faults[entry.id] = TOO_LONG
            continue
        attempt, work = recipe.attempt(entry), partial(_guide, batch.workspace, entry, files, recipe)
        key = result_key("guide", method, played_from(entry), attempt and attempt.rollout)
        tasks[entry.id] = Task(key, work, entry.frames / FPS * SECONDS_PER_MOTION_SECOND[recipe.source])
    return faults | batch.obtain("Guides", tasks, Guided)


def _guide(workspace: Workspace, entry: Entry, parts: list[str], recipe: Recipe) -> Guided:
    files, capture, zones, body = (
        workspace.files,
        workspace.capture(entry),
        workspace.zones(entry),
        workspace.body(entry),
    )
    if capture.frames < 2:
        raise ClipError(f"{entry.name} has a single frame, so there is nothing to follow.")
    hulls = [files.get(file, ConvexParts) for file in parts]
    if attempt := recipe.attempt(entry):
        rollout, reference = files.get(attempt.rollout, Rollout), files.get(attempt.reference, Reference).qpos
        scene, passes = Scene(rollout.trajectory.scene_xml, body), not first_failure(rollout, recipe.limits)
        if recipe.source == "refined":
            guide = guides.following(scene, reference, rollout)
        else:
            guide = guides.planned(scene, reference, rollout, passes=passes)
    else:
        preparation = repair.prepare(capture, zones, hulls, body, RepairConfig(), recipe.seed)
        scene = preparation.scene
        guide = guides.following(scene, preparation.goal().qpos)
    objects, body = heavier(capture, recipe.mass_scale).objects, with_hands(body, recipe.hands)
    wanted = Scene(scene_xml(body, objects, hulls, capture.supports), body)
    if attempt and recipe.source == "feedback":
        course = Course(capture, zones, guide)
        guide = steadied(course, rollout, scene, wanted, recipe.limits, recipe.ranges, recipe.seed)
    else:
        guide = guides.transferred(guide, scene, wanted)
    return Guided(files.put(guide), attempt.rollout if attempt else None)
