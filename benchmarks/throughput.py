"""A teacher's samples a second on one core, beside the steps a second of the simulator alone.

    python benchmarks/throughput.py WORKSPACE --clips GLOB [--updates N] [--config FILE.toml]

The workspace needs teachers for these clips. Times are CPU time, without start-up and checks. The simulator is timed on
the very states and targets of the training, so the ratio is the share of the time that goes to physics.
"""

import argparse
import time
from pathlib import Path

import torch

from hoirefine.learning.bodies import body_of
from hoirefine.learning.environment import Environment
from hoirefine.learning.experience import collect
from hoirefine.learning.goals import Goals
from hoirefine.learning.observation import Observer
from hoirefine.learning.ppo import Learner
from hoirefine.learning.weights import load_policy
from hoirefine.physics.simulator import Simulator
from hoirefine.stages.pages import load_page
from hoirefine.stages.selection import select
from hoirefine.stages.settings import read_settings
from hoirefine.stages.training import ENVS_ON_A_CPU
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits


class Timed(Simulator):
    seconds = 0.0

    def step(self, ctrl):
        start, state = time.process_time(), super().step(ctrl)
        self.seconds += time.process_time() - start
        return state


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    parser.add_argument("--clips", required=True)
    parser.add_argument("--updates", type=int, default=6)
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    workspace, config = args.workspace, read_settings(args.config).teachers
    entries = [e for e in select(workspace.artifact("teachers", ["teachers"]).entries.values(), args.clips) if e.lesson]
    policy, card = load_policy(workspace.files.path(entries[0].lesson.weights))
    goals = Goals(load_page(workspace, entries, {entry.id: entry.lesson.guide for entry in entries}), body_of(card))
    envs, learner = config.ppo.envs or ENVS_ON_A_CPU, Learner(policy.requires_grad_(), config.widths, config.ppo, "cpu")
    environment = Environment(goals, config.episodes, config.reward, Limits(), envs, Timed, 1, config.randomise)
    observe, samples, learning = Observer(goals, policy.shape.ahead), 0, 0.0
    learner.update(collect(environment, observe, learner)[0])
    start, environment.simulator.seconds = time.process_time(), 0
    for _ in range(args.updates):
        batch, played = collect(environment, observe, learner)[0], time.process_time()
        learner.update(batch)
        samples, learning = samples + len(batch.inputs), learning + time.process_time() - played
    total, physics = time.process_time() - start, environment.simulator.seconds
    print(f"{samples / total:,.0f} samples a second; the simulator alone makes {samples / physics:,.0f} steps")
    rest = total - physics - learning
    print(f"Physics {physics / total:.0%}, updates {learning / total:.0%}, the rest {rest / total:.0%}")


if __name__ == "__main__":
    main()
