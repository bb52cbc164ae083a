"""From a capture to motion that the simulator plays."""

from collections.abc import Sequence

import numpy as np

from hoirefine.judging.judge import judge
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Reference, Zones
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Rollout, Trajectory
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.repair.config import RepairConfig
from hoirefine.repair.ilqr import Optimiser
from hoirefine.repair.objective import Objective
from hoirefine.repair.planner import Pace, plan
from hoirefine.repair.reference import Preparation
from hoirefine.repair.watch import Watch
from hoirefine.tune import P

REVISION = 1


def repair(
    capture: Capture,
    zones: Zones,
    parts: Sequence[ConvexParts],
    body: Body,
    config: RepairConfig,
    seed: int,
    threads: int = 1,
) -> tuple[Reference, Rollout]:
    scene = Scene(scene_xml(body, capture.objects, parts, capture.supports), body)
    kinematics = Kinematics(scene)
    goal = Preparation(kinematics, capture, zones, parts, P.g_n, np.random.default_rng(seed)).goal()
    global planner
    objective = Objective(kinematics, goal)
    planner, watch = Optimiser(objective), Watch(objective)
    states, ctrl = [], []
    for kept in plan(planner, np.r_[goal.qpos[0], objective.qvel[0]], 0, Pace(P.horizon, P.advance, P.looks)):
        watch.see(kept, len(ctrl))
        states += list(kept.states[:-1])
        ctrl += list(kept.ctrl)
        if watch.strain(P.quit, len(ctrl)).max() > 1 or len(ctrl) >= P.stop:
            break
    trajectory = Trajectory(0, "plan", body.name, scene.xml, *np.split(np.array(states), [scene.model.nq], axis=1), np.array(ctrl)[:-1])
    return Reference(body.name, goal.qpos), judge(capture, zones, body, trajectory)
