"""Share clips out over pages, so that the memory of training does not grow with the data set."""

from collections.abc import Sequence
from itertools import groupby

from hoirefine.learning.goals import Course
from hoirefine.motion.guide import Guide
from hoirefine.stages.selection import spread
from hoirefine.store.manifest import Entry
from hoirefine.store.workspace import Workspace

PAGE_FRAMES, SAMPLE_FRAMES = 20_000, 5_000


def _objects(entry: Entry) -> int:
    return len(entry.objects)


def paged(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The clips of a page have one number of objects, and are otherwise as mixed as can be."""
    pages = []
    for _, found in groupby(sorted(entries, key=lambda e: (_objects(e), e.meshes, e.id)), _objects):
        alike = list(found)
        number = min(-(-sum(entry.frames for entry in alike) // PAGE_FRAMES), len(alike))
        pages += [alike[first::number] for first in range(number)]
    return pages


def sampled(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The pages on which training is checked."""
    share = SAMPLE_FRAMES / sum(entry.frames for entry in entries)
    return paged(spread(entries, max(int(share * len(entries)), 1)))


def load_course(workspace: Workspace, entry: Entry, guide: str) -> Course:
    return Course(workspace.capture(entry), workspace.zones(entry), workspace.files.get(guide, Guide))


def load_page(workspace: Workspace, entries: Sequence[Entry], guides: dict[str, str]) -> list[Course]:
    courses = (load_course(workspace, entry, guides[entry.id]) for entry in entries)
    return sorted(courses, key=lambda course: course.guide.scene_xml)
