"""A cross-entropy sampling planner beside ours, on the same scenes, references, base controls and costs.

    python benchmarks/baseline.py DATA [--every N] [--times 1 10]

For each clip, ours runs first. The baseline then gets that CPU time for each frame, and multiples of it.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from hoirefine.formats.intermimic import read_capture
from hoirefine.formats.masses import read_masses
from hoirefine.judging.judge import judge
from hoirefine.motion.body import human
from hoirefine.physics.convex import decompose
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene
from hoirefine.physics.trace import cut, trace
from hoirefine.repair.attempt import Attempt
from hoirefine.repair.config import EFFORTS, RepairConfig
from hoirefine.repair.objective import Objective
from hoirefine.repair.reference import Preparation
from hoirefine.repair.repair import repair
from hoirefine.repair.retries import HOPELESS
from hoirefine.tracking.contacts import ContactConfig, infer_zones
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure
from hoirefine.tracking.unflip import unflipped

KNOTS, POPULATION, ELITE = 4, 16, 4


def play(objective, state, start, offsets):
    ctrl = objective.base[start : start + len(offsets)] + offsets
    played = trace(objective.kinematics, state, len(ctrl), lambda frame, _: ctrl[frame])
    return (objective.errors(played, start).costs.sum() if played else np.inf), played, offsets


def cross_entropy(objective, seconds_per_frame, noise, rng):
    pace = EFFORTS["default"].pace
    attempt, state = Attempt(objective).rewound(0, objective)
    mean, due = np.zeros((pace.horizon, objective.base.shape[1])), time.process_time()
    while (start := len(attempt.frames)) < objective.frames and attempt.shares(HOPELESS).max(initial=0) < 1:
        mean, due = mean[: objective.frames - start], due + seconds_per_frame * pace.advance
        attempt_at = partial(play, objective, state, start)
        spline = np.array([np.interp(np.linspace(0, KNOTS - 1, len(mean)), range(KNOTS), row) for row in np.eye(KNOTS)])
        best, spread = attempt_at(mean), np.tile(noise / objective.steering * objective.steering.max(), (KNOTS, 1))
        while time.process_time() < due:
            knots = rng.standard_normal((POPULATION, *spread.shape)) * spread
            tried = [attempt_at(mean + spline.T @ each) for each in knots]
            elite = np.argsort([cost for cost, *_ in tried])[:ELITE]
            mean, spread = mean + spline.T @ knots[elite].mean(0), 0.7 * spread + 0.3 * knots[elite].std(0)
            best = min(best, tried[elite[0]], attempt_at(mean), key=lambda each: each[0])
        if not best[1]:
            break
        kept = cut(best[1], slice(pace.advance))
        attempt.extend(kept)
        state, mean = kept.states[-1], np.pad(best[2], [(0, pace.advance), (0, 0)], "edge")[pace.advance :]
    return attempt.trajectory()


def outcome(rollout):
    failure = first_failure(rollout, Limits())
    lasted = min(len(rollout.frames), failure.frame if failure else np.inf) / rollout.clip_frames
    return failure is None, lasted, rollout.measures.object_error.mean() * 100


def compare(path, args):
    name = path.stem.split("_")[1]
    mesh, mass = args.data / "objects" / name / f"{name}.obj", read_masses(args.data / "masses.csv")[name]
    capture, body = unflipped(read_capture(path, mesh, mass)), human()
    zones, parts = infer_zones(capture, ContactConfig()), [decompose(capture.objects[0].mesh)]
    start = time.process_time()
    ours = repair(capture, zones, parts, body, RepairConfig(), 0)[1]
    each, rng = (time.process_time() - start) / capture.frames, np.random.default_rng(0)
    kinematics = Kinematics(Scene(ours.trajectory.scene_xml, body))
    objective = Objective(
        kinematics, Preparation(kinematics, capture, zones, parts, EFFORTS["default"].grasps, rng).goal()
    )
    sampled = [judge(capture, zones, body, cross_entropy(objective, n * each, args.noise, rng)) for n in args.times]
    return [outcome(rollout) for rollout in (ours, *sampled)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth clip")
    parser.add_argument("--times", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--noise", type=float, default=0.02, help="of the sampled targets, in radians")
    args = parser.parse_args()
    with threadpool_limits(1):
        results = np.array([compare(path, args) for path in sorted((args.data / "raw").glob("*.pt"))[:: args.every]])
    names = ["hoirefine", *(f"cross-entropy, {n:g} x the time" for n in args.times)]
    for name, (passed, lasted, errors) in zip(names, results.transpose(1, 2, 0), strict=True):
        error = f", e_o of those {errors[passed > 0].mean():.1f} cm" if passed.any() else ""
        print(f"{name:30} lasts {lasted.mean():.0%} of a clip; {passed.sum():.0f} of {len(passed)} pass{error}")


if __name__ == "__main__":
    main()
