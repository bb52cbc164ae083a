"""Repair a generated capture of every kind of scene, and replay what is kept in stock MuJoCo.

    python benchmarks/scenes.py [--seeds 0 1 2] [--kinds mop ball] [--effort default] [--jobs N] [--workspace DIR]

A seed varies sizes, masses, pace and faults. The planner was developed on seeds 0 to 2. E_h and E_o are the mean errors
of the body and of the worst object against the capture, so E_h includes the 2 to 5 cm by which the person floats.
The exit status is 1 if any clip is not kept whole, or does not replay.
"""

import argparse
import time
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import mujoco
import numpy as np

import hoirefine
from hoirefine.stages.batch import Batch
from hoirefine.stages.demo import add_captures
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.scenes import KINDS, scene


def replay_drift(folder):
    """The largest difference from the stored states, when the controls are played open loop from the first."""
    model, rollout = mujoco.MjModel.from_xml_path(str(folder / "scene.xml")), dict(np.load(folder / "rollout.npz"))
    data, drift = mujoco.MjData(model), 0.0
    data.qpos[:], data.qvel[:] = rollout["qpos"][0], rollout["qvel"][0]
    for ctrl, qpos in zip(rollout["ctrl"], rollout["qpos"][1:], strict=True):
        data.ctrl[:] = ctrl
        mujoco.mj_step(model, data, round(1 / 30 / model.opt.timestep))
        drift = max(drift, np.abs(data.qpos - qpos).max())
    return drift


def run(args, workspace):
    where, start = {"workspace": workspace, "jobs": args.jobs}, time.monotonic()
    captures = {kind: [scene(kind, seed) for seed in args.seeds] for kind in args.kinds}
    batch = Batch(Workspace(workspace, create=True), args.jobs, progress=False)
    add_captures(batch, [capture for own in captures.values() for capture in own])
    hoirefine.refine(effort=args.effort, **where)
    filtered = hoirefine.filter(**where)
    exported = hoirefine.export("mujoco", workspace / "export", **where).exported if filtered.kept else {}
    print(f"{'Kind':20} Kept  E_h, cm  E_o, cm  Worst E_o  Replay drift")
    sound = 0
    for kind, own in captures.items():
        kept = [clip for capture in own if (clip := f"{capture.source}/{capture.name}") in filtered.kept]
        measures = [hoirefine.load(clip, workspace).rollouts[0].measures for clip in kept]
        drifts = [replay_drift(workspace / "export" / exported[clip]) for clip in kept]
        sound += drifts.count(0)
        print(f"{kind:20} {len(kept)}/{len(own)}", end="")
        if kept:
            body, items = [m.body_error.mean() for m in measures], [m.object_error.mean(0).max() for m in measures]
            print(
                f"{100 * fmean(body):10.1f}{100 * fmean(items):9.1f}{100 * max(items):11.1f}{max(drifts):14g}", end=""
            )
        print()
    for clip, fault in filtered.faults.items():
        print(f"{clip}: {fault.message}")
    clips = len(args.kinds) * len(args.seeds)
    print(f"{sound} of {clips} are kept whole and replay exactly, in {time.monotonic() - start:.0f} s")
    return sound == clips


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND")
    parser.add_argument("--effort", default="default")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--workspace", type=Path, help="keep the results here, to look at them")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        raise SystemExit(not run(args, args.workspace or Path(scratch)))


if __name__ == "__main__":
    main()
