"""Hand-contact F1 of contact inference, against contacts known from simulation.

    python benchmarks/contacts.py DATA [-w WORKSPACE]

DATA holds raw/, objects/ and masses.csv. Its clips are refined, unless WORKSPACE already has them. Each kept rollout
then becomes a capture with no labels, its hands moved off the object and noise added to the object's position. A hand
in a frame is one case. The distance-only rule gets the single threshold that suits these very cases best.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import hoirefine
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


def cases(clips, gap, noise):
    """For every hand in every frame: whether it touches, whether that is inferred, and its distance."""
    rows = []
    for seed, clip in enumerate(clips):
        rollout = clip.rollouts[0]
        capture = noisy_object(hands_short(as_captured(clip.capture, rollout), gap), noise, seed)
        zones = infer_zones(capture, ContactConfig())
        columns = rollout.measures.touching, required_contacts(zones), least_in_group(zones.distances, human())
        rows.append([column[:, HANDS].ravel() for column in columns])
    return map(np.concatenate, zip(*rows, strict=True))


def scores(found, truth):
    """F1, precision and recall."""
    hits = (found & truth).sum()
    return 2 * hits / (found.sum() + truth.sum()), hits / max(found.sum(), 1), hits / truth.sum()


def report(clips, gap, noise):
    truth, inferred, distances = cases(clips, gap, noise)
    threshold = max(THRESHOLDS, key=lambda limit: scores(distances < limit, truth)[0])
    print(f"\nHands {gap * 100:g} cm off, {noise * 1000:g} mm of noise: {truth.sum()} of {len(truth)} cases touch")
    for name, found in (("inference", inferred), (f"distance under {threshold * 1000:.1f} mm", distances < threshold)):
        print("  {:26} F1 {:.4f}  precision {:.4f}  recall {:.4f}".format(name, *scores(found, truth)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-w", "--workspace", type=Path, help="keep the refined clips here, or use those that are here")
    parser.add_argument("--clips", action="append", metavar="GLOB")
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
    report(clips, gap=0.03, noise=0.002)
    report(clips, gap=0.0, noise=0.002)


if __name__ == "__main__":
    main()
