"""A back end's conformance, its agreement with CPU MuJoCo on real plans, and its bare speed and memory.

    python benchmarks/simulators.py WORKSPACE [--sim warp] [--envs 1024 4096 16384] [--sample 8]

WORKSPACE has been refined. For speed, each environment replays a plan from a random frame, with noise on its targets,
and after every frame one in 25 is put back on its plan, as in training. Memory is all that is in use on the GPU.
"""

import argparse
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import torch

from hoirefine.motion.arrays import FPS
from hoirefine.motion.body import human
from hoirefine.motion.rollout import Rollout
from hoirefine.physics.backends import SIMULATORS, candidate, gpu
from hoirefine.physics.conformance.checks import GRASP_FRAMES, conformance
from hoirefine.physics.conformance.playing import opened, play
from hoirefine.physics.conformance.trials import Trial
from hoirefine.physics.scene import Scene
from hoirefine.physics.simulator import Simulator
from hoirefine.stages.selection import current, spread
from hoirefine.store.workspace import Workspace

EPISODE, NOISE, STARTS = 25, 0.03, 16


def read_plans(path, sample):
    workspace = Workspace(path)
    entries = spread([entry for entry in current(workspace).values() if entry.attempts], sample)
    plans = [workspace.files.get(entry.attempts[0].rollout, Rollout).trajectory for entry in entries]
    return {Scene(plan.scene_xml, human()): plan for plan in plans if len(plan.ctrl) > 2 * EPISODE}


def agreement(choice, plans):
    trials = [
        Trial(scene, plan.qpos[frame], plan.qvel[frame], plan.ctrl[frame : frame + FPS])
        for scene, plan in plans.items()
        for frame in np.linspace(0, len(plan.ctrl) - FPS, STARTS, dtype=int)
    ]
    with closing(opened(choice.open, trials)) as backend:
        pairs = list(zip(play(backend, trials, FPS), play(opened(Simulator, trials), trials, FPS), strict=True))
    gaps = np.array([np.linalg.norm(seen.positions - wanted.positions, axis=-1).max(1) for seen, wanted in pairs])
    print(f"Farthest solid from CPU MuJoCo's, in mm, over {len(trials)} starts: median, 95th percentile, largest")
    for frames in (1, GRASP_FRAMES, FPS):
        print(
            f"  after {frames:2} frames", *(f"{1000 * g:8.3f}" for g in np.percentile(gaps[:, frames], [50, 95, 100]))
        )


def speed(choice, plans, envs, seconds):
    def joined(name):
        rows = np.concatenate([getattr(plan, name)[: len(plan.ctrl)] for plan in plans.values()])
        return torch.tensor(rows, dtype=torch.float32, device=choice.device)

    qpos, qvel, ctrl = map(joined, ("qpos", "qvel", "ctrl"))
    scene_of_env, lengths = np.arange(envs) % len(plans), np.array([len(plan.ctrl) for plan in plans.values()])
    starts = (lengths.cumsum() - lengths)[scene_of_env]
    starts += np.random.default_rng(0).integers(lengths[scene_of_env] - EPISODE)
    starts, turns = (torch.tensor(values, device=choice.device) for values in (starts, np.arange(envs)))
    frames = starts.clone()
    with closing(choice.open(list(plans), scene_of_env, 0)) as backend:

        def episode():
            flagged = 0
            for turn in range(EPISODE):
                state = backend.step(ctrl[frames] + NOISE * torch.randn_like(ctrl[frames]))
                chosen = turns[turn::EPISODE]
                flagged += torch.as_tensor(state.diverged)[chosen].sum()
                frames.add_(1)
                frames[chosen] = starts[chosen]
                backend.set_state(qpos[frames[chosen]], qvel[frames[chosen]], chosen)
            return int(flagged)

        backend.set_state(qpos[frames], qvel[frames])
        episode()
        began, flagged = time.perf_counter(), []
        while not flagged or time.perf_counter() < began + seconds:
            flagged.append(episode())
        rate = len(flagged) * EPISODE * envs / (time.perf_counter() - began)
        memory = "" if choice.device == "cpu" else f", {np.diff(torch.cuda.mem_get_info())[0] / 2**30:.1f} GB"
    print(f"{envs:6} environments: {rate:9,.0f} frames/s{memory}, {np.mean(flagged) / envs:.3%} diverged")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--sim", choices=SIMULATORS, default="warp")
    parser.add_argument("--isaac-python", type=Path)
    parser.add_argument("--envs", type=int, nargs="+", default=[1024, 4096, 8192, 16384])
    parser.add_argument("--sample", type=int, default=8, help="How many clips to take.")
    parser.add_argument("--seconds", type=float, default=2.0)
    options = parser.parse_args()
    choice, plans = candidate(options.sim, options.isaac_python), read_plans(options.workspace, options.sample)
    print(f"{choice.name} on {choice.device} ({gpu() or 'no GPU'}), {len(plans)} plans")
    failed = [finding for finding in conformance(choice.open) if not finding.ok]
    print("Conformance:", failed or "passes")
    agreement(choice, plans)
    for envs in options.envs:
        speed(choice, plans, envs, options.seconds)


if __name__ == "__main__":
    main()
