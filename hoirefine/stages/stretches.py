"""Each kept stretch as a clip of its own, which starts at frame 0."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import msgspec

from hoirefine.motion.clip import Clip, Reference
from hoirefine.motion.cutting import cut, cut_rollout
from hoirefine.motion.rollout import Rollout
from hoirefine.store.index import result_key
from hoirefine.store.manifest import Attempt, Entry, Fault, Stretch
from hoirefine.store.workspace import Workspace

if TYPE_CHECKING:
    from hoirefine.stages.batch import Batch

REVISION = 2
CUT_FROM = "cut_from"  # the setting by which a stretch's attempt names its parent's rollout
SECONDS_PER_FRAME = 0.0005


class Pieces(msgspec.Struct, frozen=True):
    entries: list[Entry]

    @property
    def files(self) -> list[str]:
        return [file for entry in self.entries for file in entry.files]


def read_stretches(workspace: Workspace, entry: Entry, stretches: Iterable[Stretch]) -> Iterator[Clip]:
    """Cut as they are read, so nothing is written."""
    capture, zones, get = workspace.capture(entry), workspace.zones(entry), lru_cache(2)(workspace.files.get)
    for stretch in stretches:
        (first, last), attempt = stretch.frames, _attempt(entry, stretch)
        frames, start = range(first, last + 1), attempt.span[0] if attempt.span else 0
        notes = *capture.notes, _note(entry, stretch)
        yield Clip(
            replace(cut(capture, frames), name=entry.name_of(stretch), notes=notes),
            cut(zones, frames),
            cut(get(attempt.reference, Reference), range(first - start, last + 1 - start)),
            (cut_rollout(get(attempt.rollout, Rollout), frames),),
            entry.id,
            first,
        )


def stretch_entries(batch: "Batch", entries: Iterable[Entry]) -> dict[str, Entry]:
    """By id, each kept stretch of these judged clips, with files of its own. If it cannot be read, it has a fault."""
    from hoirefine.stages.batch import Task

    parents = {entry.id: entry for entry in entries if entry.kept_stretches}
    tasks = {
        name: Task(
            result_key("stretches", REVISION, entry),
            partial(_store, batch.workspace, entry),
            entry.frames * SECONDS_PER_FRAME,
        )
        for name, entry in parents.items()
    }
    found = []
    for name, outcome in batch.obtain("Cutting stretches", tasks, Pieces).items():
        if isinstance(outcome, Fault):
            found += [_entry(parents[name], stretch, fault=outcome) for stretch in parents[name].kept_stretches]
        else:
            found += outcome.entries
    return {entry.id: entry for entry in sorted(found, key=lambda entry: (entry.parent, entry.first_frame))}


def origin(attempt: Attempt) -> str:
    """The file by which an export names its rollout. For a stretch it is the parent's, which the artifacts list."""
    return str(attempt.settings.get(CUT_FROM, attempt.rollout))


def is_superseded(workspace: Workspace, entry: Entry, file: str, *, stretch: bool) -> bool:
    """Whether an earlier export of this clip, which is not renewed, may go. The workspace has to hold its `file`.

    A stretch also goes when its clip has other input by now, since no later export would take its name.
    """
    return workspace.files.has(file) if stretch else file in entry.files


def _attempt(entry: Entry, stretch: Stretch) -> Attempt:
    return next(attempt for attempt in entry.attempts if attempt.rollout == stretch.rollout)


def _note(entry: Entry, stretch: Stretch) -> str:
    return "Frames {} to {} of {}".format(*stretch.frames, entry.name)


def _entry(parent: Entry, stretch: Stretch, **own: object) -> Entry:
    """Subject, splits, objects and body are the parent's."""
    first, last = stretch.frames
    blank = Entry(parent.source, parent.name_of(stretch), frames=last + 1 - first, parent=parent.id, first_frame=first)
    inherited = "subject objects split paper_split approximate_body soft treated_rigid assumed_masses meshes body"
    facts = {name: getattr(parent, name) for name in inherited.split()}
    notes, take = (*parent.notes, _note(parent, stretch)), parent.take or parent.name
    return msgspec.structs.replace(blank, **facts, take=take, notes=notes, decision=stretch.decision, **own)


def _store(workspace: Workspace, parent: Entry) -> Pieces:
    from hoirefine.tracking import summary

    files, kept, entries = workspace.files, parent.kept_stretches, []
    for stretch, clip in zip(kept, read_stretches(workspace, parent, kept), strict=True):
        assert clip.zones
        whole, own = _attempt(parent, stretch), (files.put(clip.rollouts[0]), files.put(clip.reference))
        attempt = Attempt(*own, whole.settings | {CUT_FROM: whole.rollout}, whole.seed, stretch.figures, whole.maker)
        entries.append(
            _entry(
                parent,
                stretch,
                capture=files.put(clip.capture),
                zones=files.put(clip.zones),
                figures=asdict(summary.before(clip.capture, clip.zones)),
                attempts=(attempt,),
                kept=(Stretch(attempt.rollout, (0, clip.capture.frames - 1)),),
            )
        )
    return Pieces(entries)
