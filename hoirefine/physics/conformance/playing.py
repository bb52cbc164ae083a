"""Play trials side by side on any back end, and bring the states back as NumPy arrays."""

from collections.abc import Sequence

import numpy as np
from array_api_compat import to_device

from hoirefine.physics.conformance.trials import Trial
from hoirefine.physics.interface import Backend, Opener, State


def opened(opener: Opener, trials: Sequence[Trial]) -> Backend:
    scenes = list(dict.fromkeys(trial.scene for trial in trials))
    return opener(scenes, [scenes.index(trial.scene) for trial in trials])


def on_host(state: State) -> State:
    return State(*(np.asarray(to_device(field, "cpu")) for field in vars(state).values()))


def play(backend: Backend, trials: Sequence[Trial], frames: int) -> list[State]:
    """One State for each trial, whose first axis is time: the start, and then each frame."""
    qpos, qvel = np.array([trial.qpos for trial in trials]), np.array([trial.qvel for trial in trials])
    ctrl = np.stack([np.resize(trial.ctrl, (frames, trial.ctrl.shape[1])) for trial in trials], axis=1)
    # Kept as they come until the end, which shows up a back end that overwrites its earlier answers.
    states = [backend.set_state(qpos, qvel), *map(backend.step, ctrl)]
    fields = [np.stack(field, axis=1) for field in zip(*(vars(on_host(s)).values() for s in states), strict=True)]
    return [State(*rows) for rows in zip(*fields, strict=True)]
