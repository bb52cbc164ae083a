"""The conformance suite, and a real grasp where a workspace has one."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hoirefine.motion.body import human
from hoirefine.motion.rollout import Rollout
from hoirefine.physics.conformance.checks import GRASP_FRAMES, Finding, conformance, recorded_grasp
from hoirefine.physics.conformance.trials import Trial
from hoirefine.physics.interface import Opener
from hoirefine.physics.scene import Scene
from hoirefine.stages.selection import current
from hoirefine.store.version import MARKER
from hoirefine.store.workspace import Workspace

MOST_CLIPS = 20


def _highest_grasp(rollout: Rollout) -> Trial | None:
    """Ten frames through which a hand holds the first object, where that is highest."""
    played, held = rollout.trajectory, np.any(rollout.measures.touching[:, :2, 0], axis=1).ravel()
    if len(held) <= GRASP_FRAMES or played.body != human().name:
        return None
    starts = np.flatnonzero(sliding_window_view(held, GRASP_FRAMES + 1).all(1))
    if not len(starts):
        return None
    start = starts[rollout.object_positions[starts, 0, 2].argmax()]
    return Trial(Scene(played.scene_xml, human()), played.qpos[start], played.qvel[start], played.ctrl[start:])


def findings(opener: Opener, path: Path) -> Iterator[Finding]:
    yield from conformance(opener)
    if (path / MARKER).exists():
        workspace = Workspace(path)
        sound = [entry for entry in current(workspace).values() if entry.attempts and not entry.fault]
        for entry in sound[:MOST_CLIPS]:
            if trial := _highest_grasp(workspace.files.get(entry.attempts[0].rollout, Rollout)):
                yield recorded_grasp(opener, entry.name, trial)
                return
