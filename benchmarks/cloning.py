"""Whether cloning beats the student's base action on frames that it never trained on.

    python benchmarks/cloning.py WORKSPACE --clips GLOB

The teachers drive, and every fifth run of ten frames is held out.
"""

import argparse
from dataclasses import replace

import torch

from hoirefine.learning import guides
from hoirefine.learning.config import StudentConfig
from hoirefine.learning.control import shape_for
from hoirefine.learning.environment import Environment
from hoirefine.learning.goals import Goals
from hoirefine.learning.imitation import Imitator
from hoirefine.learning.networks import Policy
from hoirefine.learning.observation import Observer
from hoirefine.learning.student import AHEAD, Pairing, faculty
from hoirefine.learning.weights import load_policy
from hoirefine.motion.body import human
from hoirefine.physics.scene import Scene
from hoirefine.physics.simulator import Simulator
from hoirefine.stages.pages import load_course
from hoirefine.stages.selection import select
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits

ENVS, STEPS, ROUNDS = 64, 256, 30


def pairing(workspace, entry):
    taught = load_course(workspace, entry, entry.lesson.guide)
    guide = guides.following(Scene(taught.guide.scene_xml, human()), taught.guide.qpos)
    return Pairing(replace(taught, guide=guide), taught, load_policy(workspace.files.path(entry.lesson.weights))[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    parser.add_argument("--clips", required=True)
    args, config, rows = parser.parse_args(), StudentConfig(), []
    torch.manual_seed(0)
    entries = select(args.workspace.artifact("teachers", ["teachers"]).entries.values(), args.clips)
    pairings = sorted((pairing(args.workspace, entry) for entry in entries), key=lambda p: p.course.guide.scene_xml)
    goals, teachers = Goals([each.course for each in pairings], human()), faculty(pairings, human(), "cpu")
    environment = Environment(goals, config.episodes, config.reward, Limits(), ENVS, Simulator, 1)
    observe, policy = Observer(goals, AHEAD), Policy(shape_for(goals, config.network, config.widths, AHEAD))
    for _ in range(STEPS):
        targets = teachers(now := environment.now, frames := environment.frames)
        rows.append((observe(now, frames), targets - goals.base(now, frames), frames // 10 % 5 == 0))
        environment.step(targets + config.ppo.noise * environment.wander(config.ppo.noise_memory))
    seen, wanted, held = map(torch.cat, zip(*rows, strict=True))
    policy.normalise.fit(seen[~held])
    imitator = Imitator(policy, ENVS, "cpu")
    for index, chosen in enumerate(torch.randperm(int((~held).sum())).chunk(ROUNDS)):
        imitator.fit(policy.normalise(seen[~held][chosen]), wanted[~held][chosen] / policy.units, 1 - index / ROUNDS)
    with torch.no_grad():
        for name, errors in (("base action", wanted[held]), ("clone", wanted[held] - policy(seen[held]))):
            print(f"{name}: {errors.abs().mean():.4f} rad from the teachers' targets, on held-out frames")


if __name__ == "__main__":
    main()
