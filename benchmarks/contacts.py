"""Hand-contact F1 of contact inference, against contacts known from simulation.

    python benchmarks/contacts.py DATA [-w WORKSPACE] [--seed N]

DATA holds raw/, objects/ and masses.csv. Its clips are refined, unless WORKSPACE already has them. Each kept rollout
then becomes a capture with no labels, its hands moved off the object and noise added to the object's position. A hand
in a frame is one case. The distance-only rule gets the single threshold that suits these very cases best.
Last comes the CPU time of inference on the captures, with each mesh already sampled.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import hoirefine
from hoirefine.motion.arrays import FPS
from hoirefine.motion.body import human
from hoirefine.synthetic.faults import hands_short, noisy_object
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.required import HANDS, least_in_group, required_contacts

THRESHOLDS = np.arange(0, 0.15, 0.0005)


def as_captured(capture, rollout):
    """What a faultless capture of the simulated motion would hold."""
    person = replace(
        capture.human, offsets=human().offsets, positions=rollout.link_positions, rotations=rollout.link_rotations
    )
    poses = zip(rollout.object_positions.swapaxes(0, 1), rollout.object_rotations.swapaxes(0, 1), strict=True)
    objects = [
        replace(item, positions=positions.astype(float), rotations=rotations.astype(float))
        for item, (positions, rotations) in zip(capture.objects, poses, strict=True)
    ]
    return replace(capture, human=person, objects=tuple(objects), source_labels=None)


def cases(clips, gaps, noise, seed):
    """For every hand in every frame: whether it touches, whether that is inferred, and its distance."""
    rows = []
    for index, (clip, gap) in enumerate(zip(clips, np.broadcast_to(gaps, len(clips)), strict=True)):
        rollout = clip.rollouts[0]
        capture = noisy_object(hands_short(as_captured(clip.capture, rollout), gap), noise, seed * len(clips) + index)
        zones = infer_zones(capture, ContactConfig())
        columns = rollout.measures.touching, required_contacts(zones), least_in_group(zones.distances, human())
        rows.append([column[:, HANDS].ravel() for column in columns])
    return map(np.concatenate, zip(*rows, strict=True))


def scores(found, truth):
    """F1, precision and recall."""
    hits = (found & truth).sum()
    return 2 * hits / (found.sum() + truth.sum()), hits / max(found.sum(), 1), hits / truth.sum()


def report(clips, gaps, noise, seed):
    truth, inferred, distances = cases(clips, gaps, noise, seed)
    off = f"{gaps * 100:g} cm off" if np.isscalar(gaps) else f"up to {gaps.max() * 100:.0f} cm off, by clip"
    threshold = max(THRESHOLDS, key=lambda limit: scores(distances < limit, truth)[0])
    print(f"\nHands {off}, {noise * 1000:g} mm of noise: {truth.sum()} of {len(truth)} cases touch")
    for name, found in (("inference", inferred), (f"distance under {threshold * 1000:.1f} mm", distances < threshold)):
        print("  {:26} F1 {:.4f}  precision {:.4f}  recall {:.4f}".format(name, *scores(found, truth)))


def report_speed(clips):
    start = time.process_time()
    frames = sum(len(infer_zones(clip.capture, ContactConfig()).labels) for clip in clips)
    each = (time.process_time() - start) / frames
    print(f"\n{each * 1000:.2f} CPU ms a frame: {each * FPS * 36_000:.0f} CPU s for 10 hours of motion")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-w", "--workspace", type=Path, help="keep the refined clips here, or use those that are here")
    parser.add_argument("--clips", action="append", metavar="GLOB")
    parser.add_argument("--seed", type=int, default=0, help="of the noise and the offsets")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        where = {"workspace": args.workspace or Path(scratch), "clips": args.clips}
        files = {"objects": args.data / "objects", "masses": args.data / "masses.csv"}
        hoirefine.ingest("intermimic", args.data / "raw", **files, **where)
        if hoirefine.filter(**where).pending:
            hoirefine.refine(**where)
            hoirefine.filter(**where)
        clips = list(hoirefine.load_kept(**where))
    if not clips:
        raise SystemExit("No clip was kept, so no contacts are known.")
    print(f"{len(clips)} kept clips")
    for gap in (0.03, 0.0, np.random.default_rng(args.seed).uniform(0, 0.06, len(clips))):
        report(clips, gap, 0.002, args.seed)
    report_speed(clips)


if __name__ == "__main__":
    main()
