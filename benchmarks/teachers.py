"""What each part of a teacher's training is worth, at equal samples.

    python benchmarks/teachers.py DATA --clips GLOB [--samples N] [--seeds N] [--jobs N]

DATA holds raw/, objects/ and masses.csv. Each seed gets a fresh workspace, and so plans of its own.
"""

import argparse
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import hoirefine

SETTINGS = {
    "full": {},
    "no PSI": {"episodes": {"psi": False}},
    "no IET": {"episodes": {"iet": False}},
    "no plan": {"plan": False},
}


def describe(name, scores):
    each = ", ".join(f"{score.success:.0%} {score.frames:.0f}" for score in scores)
    success, frames = (fmean(getattr(score, figure) for score in scores) for figure in ("success", "frames"))
    print(f"{name:18}success {success:.1%}  frames {frames:.1f}  by seed: {each}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--clips", required=True)
    parser.add_argument("--samples", type=int, default=120_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    scores = {}
    for seed in range(args.seeds):
        with TemporaryDirectory() as workspace:
            options = {"workspace": workspace, "clips": args.clips, "jobs": args.jobs, "progress": False}
            files = {"objects": args.data / "objects", "masses": args.data / "masses.csv"}
            hoirefine.ingest("intermimic", args.data / "raw", **files, **options)
            for name, setting in SETTINGS.items():
                config = {"teachers": setting | {"samples": args.samples}}
                hoirefine.refine(teachers=1, config=config, seed=seed, **options)
                overall = hoirefine.evaluate("teachers", **options).sections[0].overall
                for row, score in ({name: overall.score} | (overall.baselines if name == "full" else {})).items():
                    scores.setdefault(row, []).append(score)
                    describe(f"{seed}: {row}", [score])
    print(f"Of {overall.frames:.1f} frames:")
    for name, found in scores.items():
        describe(name, found)


if __name__ == "__main__":
    main()
