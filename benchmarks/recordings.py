"""How much of a long recording is kept, and in what time and memory, through the command line.

    python benchmarks/recordings.py generated [--seconds 300] [--jobs N] [--seed N]
    python benchmarks/recordings.py behave FOLDER [--jobs N] [--seed N]

The generated one has floating feet, hands that stop short, a noisy box, and three faults that cannot be mended.
Each exported stretch is replayed from its first state alone, in stock MuJoCo.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import mujoco
import numpy as np

from hoirefine.motion.arrays import FPS
from hoirefine.stages.batch import Batch
from hoirefine.stages.demo import add_captures
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic import faults
from hoirefine.synthetic.recording import long_recording


def hoirefine(*arguments):
    """The summary, and the use of resources by the command and its workers."""
    command = [Path(sys.executable).with_name("hoirefine"), *arguments, "--json"]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        summary, usage = json.loads(process.stdout.read()), os.wait4(process.pid, 0)[2]
    return summary, usage


def add_generated(workspace, seconds):
    """The box is elsewhere for 1 s, drifts out of reach for 5 s, and is elsewhere for 2 s."""
    capture = faults.noisy_object(faults.hands_short(faults.floating_feet(long_recording(seconds))))
    first, second, third = (round(share * capture.frames) for share in (0.2, 0.47, 0.8))
    capture = faults.teleported_object(capture, slice(first, first + FPS))
    capture = faults.distant_object(capture, slice(second, second + 5 * FPS))
    capture = faults.teleported_object(capture, slice(third, third + 2 * FPS), (0.5, 0, 0))
    add_captures(Batch(Workspace(workspace, create=True), 1, progress=False), [capture])


def drift(folder):
    model, rollout = mujoco.MjModel.from_xml_path(str(folder / "scene.xml")), dict(np.load(folder / "rollout.npz"))
    data, worst = mujoco.MjData(model), 0
    data.qpos[:], data.qvel[:] = rollout["qpos"][0], rollout["qvel"][0]
    for data.ctrl[:], stored in zip(rollout["ctrl"], rollout["qpos"][1:], strict=True):
        mujoco.mj_step(model, data, round(1 / FPS / model.opt.timestep))
        worst = max(worst, np.abs(data.qpos - stored).max())
    return worst


def measure(workspace, options):
    for command in (["contacts"], ["refine", *options], ["filter"]):
        start, (summary, usage) = time.monotonic(), hoirefine(*command, "-w", workspace)
        cost = f"{usage.ru_utime + usage.ru_stime:.0f} core-seconds, largest process {usage.ru_maxrss / 1024:.0f} MB"
        print(f"{command[0]}: {time.monotonic() - start:.0f} s, {cost}")
    stretches, frames = summary["stretches"], hoirefine("status", "-w", workspace)[0]["frames"]
    share = stretches["seconds"] * FPS / frames
    print(f"{summary['done']} whole, {stretches['count']} stretches: {stretches['seconds']:.1f} s, {share:.1%}")
    for fault in [each for own in stretches["left_out"].values() for each in own] or summary["faults"].values():
        print(f"  left out {fault.get('frames')}, {fault['cause']}: {fault['message']}")
    for name in hoirefine("export", "mujoco", workspace / "export", "-w", workspace)[0]["exported"].values():
        print(f"  {name} replays within {drift(workspace / 'export' / name):.1e}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recording", choices=["generated", "behave"])
    parser.add_argument("folder", nargs="?", default=".")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--jobs", default=os.cpu_count())
    parser.add_argument("--seed", default=0)
    parser.add_argument("--keep", type=Path, help="a new folder in which the workspace stays")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        workspace, options = args.keep or Path(scratch), ["--jobs", args.jobs, "--seed", args.seed]
        if args.recording == "behave":
            hoirefine("ingest", "behave", args.folder, "--approximate-body", "-w", workspace)
            options += ["--treat-rigid", "backpack"]
        else:
            with ProcessPoolExecutor(1) as apart:  # a command inherits the peak memory of the process that starts it
                apart.submit(add_generated, workspace, args.seconds).result()
        measure(workspace, options)


if __name__ == "__main__":
    main()
