"""From a capture to motion that the simulator plays."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hoirefine.errors import ClipError
from hoirefine.judging.judge import judge
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Reference, Zones
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Rollout
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene, scene_xml
from hoirefine.repair.config import EFFORTS, RepairConfig
from hoirefine.repair.reference import Preparation
from hoirefine.repair.retries import Search

REVISION = 3


def prepare(
    capture: Capture, zones: Zones, parts: Sequence[ConvexParts], body: Body, config: RepairConfig, seed: int
) -> Preparation:
    kinematics = Kinematics(Scene(scene_xml(body, capture.objects, parts, capture.supports), body))
    return Preparation(kinematics, capture, zones, parts, EFFORTS[config.effort].grasps, np.random.default_rng(seed))


def repair(
    capture: Capture,
    zones: Zones,
    parts: Sequence[ConvexParts],
    body: Body,
    config: RepairConfig,
    seed: int,
    threads: int = 1,
) -> tuple[Reference, Rollout]:
    """The result does not depend on `threads`. A clip that fails gives the attempt that got furthest."""
    preparation, effort = prepare(capture, zones, parts, body, config, seed), EFFORTS[config.effort]
    with ThreadPoolExecutor(threads) as pool:
        attempt = Search(preparation, effort, pool if threads > 1 else None).run()
    if not attempt.frames:
        raise ClipError(f"{capture.name}: the simulation diverges in its first frames.")
    return Reference(body.name, attempt.objective.goal.qpos), judge(capture, zones, body, attempt.trajectory())
