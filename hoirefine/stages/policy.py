"""Take a student out of the workspace: into a MuJoCo loop, or into a file."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from hoirefine.errors import ClipError, ConfigError
from hoirefine.learning.bodies import body_of
from hoirefine.learning.onnx_file import as_onnx, describe
from hoirefine.learning.pilot import Pilot
from hoirefine.learning.records import Card
from hoirefine.learning.weights import load_policy
from hoirefine.stages.batch import Batch
from hoirefine.stages.filter import limits_in_force
from hoirefine.stages.guiding import Recipe, guide_clips
from hoirefine.stages.pages import load_course
from hoirefine.stages.pupils import judged_for
from hoirefine.stages.selection import named
from hoirefine.stages.settings import Settings
from hoirefine.stages.stretches import stretch_entries
from hoirefine.stages.students import body_file_for, find_student
from hoirefine.store.disk import sweep, write_atomically
from hoirefine.store.manifest import Fault
from hoirefine.store.workspace import Workspace


@dataclass(frozen=True)
class Student:
    weights: Path
    card: Card
    workspace: Path | str | None

    def follow(self, clip: str, workspace: Path | str | None = None, *, refined: bool = True) -> Pilot:
        """The goals are the clip's kept rollout, if it has one and `refined`, and else its prepared capture."""
        batch = Batch(opened := Workspace(workspace or self.workspace), None, progress=False)
        entries = judged_for(batch, Settings(), body_file_for(opened, self.card))[1]
        cut = [e for e in entries.values() for each in e.kept_stretches if clip in (e.id_of(each), e.name_of(each))]
        entry = named(entries | stretch_entries(batch, cut), clip)
        opened.zones(entry)  # a clip that could not be read says why
        recipe = Recipe(
            "refined" if refined and entry.kept else "prepared", self.card.hands, limits_in_force(opened, Settings())
        )
        if isinstance(found := guide_clips(batch, [entry], recipe)[entry.id], Fault):
            raise ClipError(found.message)
        return Pilot(load_policy(self.weights)[0], load_course(opened, entry, found.guide), body_of(self.card))


class PolicyFiles(Struct, frozen=True):
    onnx: Path
    description: Path
    weights: Path


def load_student(student: Path | str | None = None, *, workspace: Path | str | None = None) -> Student:
    """By its file, its workspace or its artifact's name; by default the latest in `workspace`."""
    return Student(*find_student(workspace, student), workspace)


def export_policy(out: Path | str, *, workspace: Path | str | None = None, from_: str | None = None) -> PolicyFiles:
    """Write the student into the folder `out`: as ONNX, its description as JSON, and its weights as safetensors."""
    path, folder = find_student(workspace, from_)[0], Path(out).expanduser()
    files = PolicyFiles(*(folder / f"student.{end}" for end in ("onnx", "json", "safetensors")))
    if not _is_ours(files.description) and any(file.exists() for file in msgspec.structs.astuple(files)):
        raise ConfigError(f"{folder} holds files that hoirefine did not export. Name another folder.")
    policy, card = load_policy(path)
    network = as_onnx(policy, card)
    for earlier in (files.onnx, files.weights):  # or a stopped export would pair them with another's description
        earlier.unlink(missing_ok=True)
    sweep(folder)
    write_atomically(files.description, msgspec.json.encode(describe(policy, card)) + b"\n")
    write_atomically(files.onnx, network)
    write_atomically(files.weights, path.read_bytes())
    return files


def _is_ours(description: Path) -> bool:
    return description.is_file() and b'"layout_of_actuators"' in description.read_bytes()
