"""The part of a report that has to read each clip's files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from hoirefine import jobs
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.decided import failure_frames, left_out
from hoirefine.stages.reeling import repair_reel
from hoirefine.store.files import Files
from hoirefine.store.lazy import skim
from hoirefine.store.manifest import Entry, Fault
from hoirefine.viewing.digests import body_key, digest, packed_body, packed_mesh
from hoirefine.viewing.reels import captured
from hoirefine.viewing.report import as_json


@dataclass
class Digests:
    """`parts` are the page's, for clips by id, for meshes by checksum, and for bodies."""

    parts: dict[str, bytes] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    unread: dict[str, Fault] = field(default_factory=dict)

    def add(self, entries: Sequence[Entry], outcome: "Digests | jobs.Failure") -> None:
        if isinstance(outcome, jobs.Failure):
            self.unread |= {entry.id: Fault(**vars(outcome)) for entry in entries}
        else:
            self.parts |= outcome.parts
            self.captions |= outcome.captions
            self.unread |= outcome.unread


def digest_clips(files: Files, entries: Sequence[Entry], poses: int, triangles: int) -> Digests:
    found = Digests()
    for index, outcome in jobs.run_here([partial(_digest, files, entry, poses, triangles, found) for entry in entries]):
        found.add([entries[index]], outcome)
    return found


def _digest(files: Files, entry: Entry, poses: int, triangles: int, known: Digests) -> Digests:
    capture = skim(files, str(entry.mended or entry.capture), Capture)
    zones = skim(files, entry.zones, Zones) if entry.zones else None
    reels = [captured(capture, zones)]
    if zones and entry.attempts:
        reels.append(repair_reel(entry, zones, files.get_body(entry.body), partial(skim, files, cls=Rollout)))
    gaps = left_out(entry)
    failures = [frames for frames in [gap.frames for gap in gaps] or [failure_frames(entry)] if frames]
    parts = {entry.id: digest(capture, reels, failures, poses) | {"meshes": entry.meshes, "leftOut": gaps}}
    solids = {key: packed_body(reel) for key, reel in {body_key(r): r for r in reels}.items() if key not in known.parts}
    solids |= {name: packed_mesh(files.get_mesh(name), triangles) for name in entry.meshes if name not in known.parts}
    return Digests({key: as_json(part) for key, part in (parts | solids).items()}, {entry.id: capture.caption})
