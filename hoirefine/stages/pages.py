"""Share clips out over pages, so that the memory of training does not grow with the data set."""

from collections.abc import Sequence
from itertools import groupby

from hoirefine.learning.goals import Course
from hoirefine.motion.guide import Guide
from hoirefine.stages.selection import spread
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace

PAGE_FRAMES, SAMPLE_FRAMES = 20_000, 5_000


def _build(workspace: Workspace, entry: Entry) -> list[tuple[int, int]]:
    """For each object, the one that it is joined to and by how many pivots, or zeros."""
    if len(entry.objects) == 1:
        return [(0, 0)]
    objects = workspace.capture(entry).objects
    places = {item.name: place for place, item in enumerate(objects)}
    return [(places.get(item.joint.to, -1), len(item.joint.pivots)) if item.joint else (0, 0) for item in objects]


def paged(workspace: Workspace, entries: Sequence[Entry]) -> list[list[Entry]]:
    """The clips of a page have one number of objects, joined alike, and are otherwise as mixed as can be."""
    pages, builds = [], {entry.id: _build(workspace, entry) for entry in entries}
    for _, found in groupby(sorted(entries, key=lambda e: (builds[e.id], e.meshes, e.id)), lambda e: builds[e.id]):
        alike = list(found)
        number = min(-(-sum(entry.frames for entry in alike) // PAGE_FRAMES), len(alike))
        pages += [alike[first::number] for first in range(number)]
    return pages


def sampled(workspace: Workspace, entries: Sequence[Entry]) -> list[list[Entry]]:
    """The pages on which training is checked."""
    share = SAMPLE_FRAMES / sum(entry.frames for entry in entries)
    return paged(workspace, spread(entries, max(int(share * len(entries)), 1)))


def load_course(workspace: Workspace, entry: Entry, guide: str) -> Course:
    return Course(workspace.capture(entry), workspace.zones(entry), workspace.files.get(guide, Guide))


def load_page(workspace: Workspace, entries: Sequence[Entry], guides: dict[str, str]) -> list[Course]:
    courses = (load_course(workspace, entry, guides[entry.id]) for entry in entries)
    return sorted(courses, key=lambda course: course.guide.scene_xml)
