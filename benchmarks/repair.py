"""Time, memory and quality of `refine`, through the command line, in a fresh workspace.

    python benchmarks/repair.py DATA [--referee FILE] [--effort fast|default|thorough] [--seed N]

DATA holds raw/, objects/ and masses.csv, and teacher/ for the ratios to the published teacher. With a referee, the
kept clips are exported and scored by it, for all clips and for the halves that the planner was and was not tuned on.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

TUNED_ON = {
    *("sub10_largebox_049", "sub1_clothesstand_000", "sub1_floorlamp_000", "sub3_woodchair_000"),
    *(f"sub2_largetable_{take:03}" for take in (0, 3, 4, 7, 14, 15)),
    *(f"sub2_woodchair_{take:03}" for take in (1, 4, 7)),
    *("sub8_largebox_001", "sub8_largebox_004", "sub8_plasticbox_002", "sub8_plasticbox_004", "sub8_plasticbox_005"),
}
RATIOS = ("e_o", "e_g", "accel", "slide")
MEASURES = (*RATIOS, "depth", "peak", "self", "floor")


def hoirefine(*arguments):
    command = [Path(sys.executable).with_name("hoirefine"), *arguments, "--json"]
    return json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)


def describe(title, rows):
    """A failed clip counts in the ratios as the published output itself."""
    passed, compared = [row for row in rows if not row["faults"]], [row for row in rows if "published" in row]
    print(f"{title}: {len(passed)} of {len(rows)} pass")
    if passed:
        print("  means ", "  ".join(f"{key} {fmean(row[key] for row in passed):.2f}" for key in MEASURES))
    if compared:
        ours = [row["published"] if row["faults"] else row for row in compared]
        ratios = {key: sum(row[key] for row in ours) / sum(row["published"][key] for row in compared) for key in RATIOS}
        print("  ratios", "  ".join(f"{key} {ratio:.3f}" for key, ratio in ratios.items()))


def score(args, workspace, kept):
    out, scores = workspace / "export", workspace / "scores.json"
    hoirefine("export", "mujoco", out, "-w", workspace)
    referee = [sys.executable, "-B", args.referee, out, "--data", args.data, "--json", scores]
    subprocess.run(referee, check=True, stdout=sys.stderr)
    rows = json.loads(scores.read_text())["clips"]
    describe("All", rows)
    if any(row["clip"] in TUNED_ON for row in rows):
        describe("Tuned on", [row for row in rows if row["clip"] in TUNED_ON])
        describe("The others", [row for row in rows if row["clip"] not in TUNED_ON])
    print(
        "Kept, yet failed by the referee:",
        [r["clip"] for r in rows if r["faults"] and f"intermimic/{r['clip']}" in kept],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--referee", type=Path)
    parser.add_argument("--effort", default="default")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--keep", type=Path, help="a new folder for the workspace, which is otherwise removed")
    args = parser.parse_args()
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists, and stored results would not be timed")
    with TemporaryDirectory() as scratch:
        data, workspace = args.data, args.keep or Path(scratch)
        files = "--objects", data / "objects", "--masses", data / "masses.csv"
        hoirefine("ingest", "intermimic", data / "raw", *files, "-w", workspace)
        start = time.monotonic()
        run = hoirefine("refine", "--effort", args.effort, "--seed", args.seed, "-w", workspace)
        seconds = time.monotonic() - start - run["convex_seconds"]
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"refine: {seconds:.0f} s for {run['motion_seconds']:.0f} s of motion, largest process {peak:.0f} MB")
        print(f"convex parts: {run['convex_seconds']:.0f} s more, once")
        verdicts = hoirefine("filter", "-w", workspace)
        print(f"filter keeps {len(verdicts['kept'])} of {verdicts['clips']}")
        for clip, fault in verdicts["faults"].items():
            print(f"  {clip}: {fault['message']}")
        if args.referee:
            score(args, workspace, verdicts["kept"])


if __name__ == "__main__":
    main()
