"""Corrupt real clips on purpose, run the stages on them, and print the cause that each one gets.

    python benchmarks/corruption.py DATA [--seed N] [--jobs N]

DATA holds raw/, objects/ and masses.csv. Each clip is corrupted in each way, with frames, hand and direction drawn from
the seed. A flipped hand or a brief leap may also be mended by `contacts`; it is then compared with its original, not
planned. The exit status is 1 if any other corrupted clip is kept or gets another cause than expected.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import hoirefine
from hoirefine.formats import intermimic
from hoirefine.motion.body import human
from hoirefine.motion.clip import PROMOTE
from hoirefine.motion.rotations import angle_between, inverse, multiply, to_rotvec, to_xyzw
from hoirefine.synthetic import faults
from hoirefine.tracking.causes import Cause, capture_faults
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits

LOCAL_ROTATIONS = slice(9, 162)
SHORT_STRETCH = 8
MENDED = "mended"
# Radians and metres from the original, in the worst frame. A flip is 3.14, and a leap at least 0.25.
NEAR_ENOUGH, CLOSE_ENOUGH = 0.5, 0.04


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
    handled = np.flatnonzero((capture.source_labels == PROMOTE).any((1, 2)))
    for name, frames in stretches(capture.frames, rng).items():
        heading, wrist = rng.uniform(0, 2 * np.pi), rng.choice(human().hands)
        yield f"flipped {name}", Cause.FLIPPED_HAND, faults.flipped_hand(capture, wrist, frames)
        if name != "one frame":
            # Once the hands have let go, an object that slides away from them is no fault.
            late = slice(frames.start and min(frames.start, handled[-SHORT_STRETCH]), frames.stop)
            yield f"distant {name}", Cause.NOTHING_COULD_HOLD, faults.distant_object(capture, late)
        if name != "whole":
            shift = rng.uniform(0.25, 2) * np.array([np.cos(heading), np.sin(heading), 0])
            yield f"teleported {name}", Cause.OBJECT_JUMP, faults.teleported_object(capture, frames, shift)
    unlabelled = replace(capture, source_labels=np.zeros_like(capture.source_labels))
    yield "distant unlabelled", Cause.NOTHING_COULD_HOLD, faults.distant_object(unlabelled)


def as_rows(capture, original):
    """The original rows, with the capture's joints, object position and labels."""
    rows, rotations = original.copy(), capture.human.rotations
    local = to_rotvec(multiply(inverse(rotations[:, human().parents[1:]]), rotations[:, 1:]))
    for columns, values in (
        (LOCAL_ROTATIONS, local),
        (intermimic.JOINT_POSITIONS, capture.human.positions),
        (intermimic.JOINT_ROTATIONS, to_xyzw(rotations)),
        (intermimic.OBJECT_POSITION, capture.objects[0].positions),
        (intermimic.LABELS, capture.source_labels),
    ):
        rows[:, columns] = values.reshape(len(rows), -1)
    return rows


def corrupt(source, sound, folder, rng):
    """Write every corruption of one clip. Returns each new clip's original, corruption and right cause, by name."""
    written = {}
    original = torch.load(source, weights_only=True, map_location="cpu").detach().numpy()

    def path_for(corruption, cause):
        name = f"{source.stem}-{corruption.replace(' ', '-')}"
        written[name] = sound, corruption, str(cause)
        return folder / f"{name}.pt"

    for corruption, cause, capture in spoiled_captures(sound, rng):
        torch.save(torch.from_numpy(as_rows(capture, original)), path_for(corruption, cause))
    original[stretches(len(original), rng)["short"]] = np.nan
    torch.save(torch.from_numpy(original), path_for("NaN rows", "NaN rows"))
    path_for("truncated", "truncated file").write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    return written


def is_sound(capture):
    fatal = [fault for fault in capture_faults(capture, infer_zones(capture, ContactConfig()), Limits()) if fault.fatal]
    for fault in fatal:
        print(f"{capture.name} is rejected as it stands, and left out: {fault.message}")
    return not fatal


def is_mended(name, original, workspace):
    mended = hoirefine.load(name, workspace).capture
    off = np.linalg.norm(original.objects[0].positions - mended.objects[0].positions, axis=1).max()
    return angle_between(original.human.rotations, mended.human.rotations).max() < NEAR_ENOUGH and off < CLOSE_ENOUGH


def run(data, folder, rng, jobs):
    """What each corrupted clip is, and what becomes of it."""
    files, expected = {"objects": data / "objects", "masses": data / "masses.csv"}, {}
    hoirefine.ingest("intermimic", data / "raw", workspace=folder / "untouched", jobs=jobs, **files)
    hoirefine.contacts(workspace=folder / "untouched", jobs=jobs)
    captures = {path: hoirefine.load(path.stem, folder / "untouched").capture for path in sorted(data.glob("raw/*.pt"))}
    sound = [path for path, capture in captures.items() if is_sound(capture)]
    print(f"{len(sound)} of {len(captures)} untouched clips have no fault that rejects them")
    for path in sound:
        expected |= corrupt(path, captures[path], folder, rng)
    where = {"workspace": folder / "corrupted", "jobs": jobs}
    hoirefine.ingest("intermimic", folder, **files, **where)
    hoirefine.contacts(**where)
    found = {
        name: MENDED
        for name, (original, _, cause) in expected.items()
        if cause in (Cause.FLIPPED_HAND, Cause.OBJECT_JUMP) and is_mended(name, original, where["workspace"])
    }
    hoirefine.refine(clips=[name for name in expected if name not in found], **where)
    return expected, found | {Path(clip).name: fault.cause for clip, fault in hoirefine.filter(**where).faults.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        expected, found = run(args.data, Path(scratch), np.random.default_rng(args.seed), args.jobs)
    outcomes, wrong = defaultdict(Counter), 0
    for name, (_, corruption, cause) in expected.items():
        outcome = found.get(name, "kept")
        outcomes[corruption][outcome] += 1
        if outcome not in (cause, MENDED):
            wrong += 1
            print(f"WRONG {name}: {outcome}, not {cause}")
    for corruption, counts in sorted(outcomes.items()):
        print(f"{corruption:24}", ", ".join(f"{count} {cause}" for cause, count in counts.most_common()))
    print(f"{len(expected) - wrong} of {len(expected)} corrupted clips are mended or get the right cause")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
