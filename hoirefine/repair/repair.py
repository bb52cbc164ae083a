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
from hoirefine.repair.objective import Objective
from hoirefine.repair.planner import Planner
from hoirefine.repair.reference import Preparation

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
    goal = Preparation(kinematics, capture, zones, parts, np.random.default_rng(seed)).goal()
    global planner
    planner = Planner(kinematics, Objective(kinematics, goal))
    states, ctrl = planner.run()
    trajectory = Trajectory(0, "plan", body.name, scene.xml, *np.split(states, [scene.model.nq], axis=1), ctrl)
    return Reference(body.name, goal.qpos), judge(capture, zones, body, trajectory)
