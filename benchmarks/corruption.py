"""Corrupt real clips on purpose, run the stages on them, and print the cause that each one gets.

    python benchmarks/corruption.py DATA [--seed N]

DATA holds raw/, objects/ and masses.csv. Each clip is corrupted in each way, with frames, hand and direction drawn from
the seed. The exit status is 1 if a corrupted clip is kept or gets another cause than expected.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import hoirefine
from hoirefine.formats import intermimic
from hoirefine.motion.body import human
from hoirefine.motion.rotations import inverse, multiply, to_rotvec, to_xyzw
from hoirefine.synthetic import faults
from hoirefine.tracking.causes import Cause

LOCAL_ROTATIONS = slice(9, 162)
SHORT_STRETCH = 8


def stretches(frames, rng):
    def anywhere(length):
        start = rng.integers(1, frames - length)
        return slice(start, start + length)

    return {
        "one frame": anywhere(1),
        "short": anywhere(SHORT_STRETCH),
        "long": anywhere(frames // 2),
        "to the end": slice(rng.integers(1, frames), None),
        "whole": faults.WHOLE_CLIP,
    }


def spoiled_captures(capture, rng):
    """The name of each corruption, its right cause, and the capture."""
    for name, frames in stretches(capture.frames, rng).items():
        heading, wrist = rng.uniform(0, 2 * np.pi), rng.choice(human().hands)
        yield f"flipped {name}", Cause.FLIPPED_HAND, faults.flipped_hand(capture, wrist, frames)
        if name != "one frame":
            yield f"distant {name}", Cause.NOTHING_COULD_HOLD, faults.distant_object(capture, frames)
        if name != "whole":
            shift = np.cos(heading), np.sin(heading), 0
            yield f"teleported {name}", Cause.OBJECT_JUMP, faults.teleported_object(capture, frames, shift)


def as_rows(capture, original):
    """The original rows, with the capture's joints and object position."""
    rows, rotations = original.copy(), capture.human.rotations
    local = to_rotvec(multiply(inverse(rotations[:, human().parents[1:]]), rotations[:, 1:]))
    for columns, values in (
        (LOCAL_ROTATIONS, local),
        (intermimic.JOINT_POSITIONS, capture.human.positions),
        (intermimic.JOINT_ROTATIONS, to_xyzw(rotations)),
        (intermimic.OBJECT_POSITION, capture.objects[0].positions),
    ):
        rows[:, columns] = values.reshape(len(rows), -1)
    return rows


def corrupt(recording, folder, rng):
    """Write every corruption of one clip. Returns each new clip's corruption and right cause, by its name."""
    source, written = recording.files[0], {}
    original = torch.load(source, weights_only=True, map_location="cpu").detach().numpy()

    def path_for(corruption, cause):
        name = f"{source.stem}-{corruption.replace(' ', '-')}"
        written[name] = corruption, str(cause)
        return folder / f"{name}.pt"

    for corruption, cause, capture in spoiled_captures(recording.read(), rng):
        torch.save(torch.from_numpy(as_rows(capture, original)), path_for(corruption, cause))
    original[stretches(len(original), rng)["short"]] = np.nan
    torch.save(torch.from_numpy(original), path_for("NaN rows", "NaN rows"))
    path_for("truncated", "truncated file").write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    return written


def run_stages(raw, data, workspace, *, refine):
    """The fault of each clip that has one, by the clip's name."""
    hoirefine.ingest("intermimic", raw, objects=data / "objects", masses=data / "masses.csv", workspace=workspace)
    if refine:
        hoirefine.refine(workspace=workspace)
    return {Path(clip).name: fault for clip, fault in hoirefine.filter(workspace=workspace).faults.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, expected = np.random.default_rng(args.seed), {}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        untouched = run_stages(args.data / "raw", args.data, folder / "untouched", refine=False)
        for recording in intermimic.find(args.data / "raw", args.data / "objects"):
            if recording.name not in untouched:
                expected |= corrupt(recording, folder, rng)
        found = run_stages(folder, args.data, folder / "corrupted", refine=True)

    for name, fault in untouched.items():
        print(f"{name} is left out, since it is faulty as it stands: {fault.message}")
    outcomes, wrong = defaultdict(Counter), 0
    for name, (corruption, cause) in expected.items():
        outcome = found[name].cause if name in found else "kept"
        outcomes[corruption][outcome] += 1
        if outcome != cause:
            wrong += 1
            print(f"WRONG {name}: {outcome}, not {cause}")
    for corruption, counts in sorted(outcomes.items()):
        print(f"{corruption:24}", ", ".join(f"{count} {cause}" for cause, count in counts.most_common()))
    print(f"{len(expected) - wrong} of {len(expected)} corrupted clips are rejected with the right cause")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
