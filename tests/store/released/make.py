"""Store a small workspace of this release beside this file: python tests/store/released/make.py VERSION

It holds a moment of one of the demo's clips with a tiny teacher and student, and the demo's clip that is beyond repair.
Archives are never made again, since they stand for what users have on their disks.
"""

import shutil
import sys
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import hoirefine
from hoirefine.stages.batch import Batch
from hoirefine.stages.demo import add_captures
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.demo import demo_captures

TINY = {"widths": [8], "samples": 32, "ppo": {"envs": 4, "horizon": 4}}


def moment(capture, frames):
    def cut(part):
        return replace(part, positions=part.positions[frames], rotations=part.rotations[frames])

    return replace(capture, human=cut(capture.human), objects=tuple(map(cut, capture.objects)))


def arrays(value, name):
    """Every array, number and text of a record, by its path."""
    if is_dataclass(value):
        parts = [(field.name, getattr(value, field.name)) for field in fields(value)]
    elif isinstance(value, tuple):
        parts = list(enumerate(value))
    else:
        return {} if value is None else {name: np.asarray(value)}
    return {path: found for key, part in parts for path, found in arrays(part, f"{name}.{key}").items()}


def contents(workspace):
    """All that a user reads from it."""
    found = {}
    for clip in ("lift_box", "lose_box"):
        found |= arrays(hoirefine.load(clip, workspace), clip)
    pilot = hoirefine.load_student(workspace).follow("lift_box", workspace)
    return found | {"student": np.asarray(pilot.control(pilot.start(), 0))}


def main(version):
    with TemporaryDirectory() as scratch:
        path, captures = Path(scratch, "workspace"), demo_captures()
        batch = Batch(Workspace(path, create=True), 1, progress=False)
        add_captures(batch, [moment(captures[0], slice(36, 48)), moment(captures[-1], slice(54, 66))])
        common = {"workspace": path, "jobs": 1, "config": {"teachers": TINY, "student": TINY | {"network": "mlp"}}}
        hoirefine.refine(teachers=1, **common)
        hoirefine.distill(**common)
        np.savez(Path(scratch, "contents.npz"), **contents(path))
        for logs in list(path.rglob("events.out.*")):  # they are named after the machine
            logs.unlink()
        shutil.make_archive(str(Path(__file__).with_name(version)), "xztar", scratch, owner="root", group="root")


if __name__ == "__main__":
    main(sys.argv[1])
