"""How fast one teacher trains, on whichever back end, and how well it then does in CPU MuJoCo.

    python benchmarks/training.py WORKSPACE --clips GLOB [--minutes M] [--sim NAME] [--config FILE.toml]

The workspace should have no trained teacher for these clips. It is copied, and not changed.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import hoirefine
from hoirefine.learning.records import read_card
from hoirefine.stages.selection import select
from hoirefine.store.workspace import Workspace


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clips", required=True)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--sim", default="auto")
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        copy = Workspace(shutil.copytree(args.workspace, Path(scratch) / "copy"))
        options = {"workspace": copy.path, "clips": args.clips, "config": args.config}
        hoirefine.refine(teachers=1, minutes=args.minutes, sim=args.sim, **options)
        lesson = select(copy.artifact("teachers", ["teachers"]).entries.values(), args.clips)[0].lesson
        progress = read_card(copy.files.path(lesson.weights)).progress
        for check in progress.checks:
            print(f"{check.seconds:6.0f} s {check.samples:12,} samples: {check.success:.0%} of a check succeed")
        print(f"{progress.samples / progress.seconds:,.0f} samples a second, with start-up and checks", flush=True)
        overall = hoirefine.evaluate("teachers", **options).sections[0].overall
        for name, score in ({"teacher": overall.score} | overall.baselines).items():
            print(f"{name}: success {score.success:.1%}, {score.frames:.1f} of {overall.frames:.1f} frames")


if __name__ == "__main__":
    main()
