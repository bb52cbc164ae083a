"""What each part of the student is worth, at equal samples.

    python benchmarks/student.py WORKSPACE --clips GLOB [--samples N] [--only NAME] [--jobs N]

The workspace needs teachers for these clips. It is copied, and not changed.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import hoirefine

SETTINGS = {
    "full": {},
    "mlp": {"network": "mlp"},
    "no reference distillation": {"refined": 0},
    "no ppo": {"dagger": 0.9},
    # With the teachers' own settings, which were tuned for PPO alone.
    "raw ppo": {
        "teachers": False,
        "refined": 0,
        "ppo": {"horizon": 32, "passes": 3, "learning_rate": 1e-4, "kl": 0.1, "noise": 0.03},
    },
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clips", required=True)
    parser.add_argument("--samples", type=int, default=100_000)
    parser.add_argument("--only", action="append", choices=SETTINGS)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        workspace = shutil.copytree(args.workspace, Path(scratch) / "copy", ignore=shutil.ignore_patterns("runs"))
        options = {"workspace": workspace, "clips": args.clips, "jobs": args.jobs, "progress": False}
        for name in args.only or SETTINGS:
            made = hoirefine.distill(config={"student": SETTINGS[name] | {"samples": args.samples}}, **options)
            print(f"{name}: {made.samples:,} samples in {made.seconds:.0f} s", flush=True)
            for section in hoirefine.evaluate("student", **options).sections:
                score, frames = section.overall.score, section.overall.frames
                print(f"  {section.name:30}success {score.success:.1%}  frames {score.frames:.1f} of {frames:.1f}")


if __name__ == "__main__":
    main()
