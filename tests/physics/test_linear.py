import numpy as np
import pytest

from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.linear import Lineariser, Modes
from hoirefine.physics.trace import trace


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("varied", ["position", "velocity", "control"])
def test_closed_form_derivatives_match_finite_differences_in_contact(standing, varied, seed):
    scene, qpos = standing()
    kinematics, nq, nv = Kinematics(scene), scene.model.nq, scene.model.nv

    def play(state, ctrl, frames=1):
        return trace(kinematics, state, frames, lambda *_: ctrl)

    rest = np.zeros(scene.model.nu)
    state = play(np.r_[qpos, np.zeros(nv)], rest, 10).states[-1]
    now = play(state, rest)
    loaded = now.contacts.forces > 0
    linear = Lineariser(kinematics)(
        now, Modes(loaded * 1.0, np.ones(loaded.shape[:2]), np.zeros(loaded.shape[:2], bool))
    )

    change = np.zeros(2 * nv + len(rest))
    part = {"position": change[:nv], "velocity": change[nv : 2 * nv], "control": change[2 * nv :]}[varied]
    part[:] = np.random.default_rng(seed).normal(0, 1e-7, len(part))
    moved = np.r_[kinematics.advance(state[None, :nq], change[None, :nv])[0], state[nq:] + change[nv : 2 * nv]]
    then = play(moved, change[2 * nv :])
    found = then.states[1, nq:] - now.states[1, nq:]
    assert loaded.sum() > 16
    assert np.linalg.norm(linear.next_state[0, nv:] @ change - found) < 0.15 * np.linalg.norm(found)
    forces = then.contacts.forces - now.contacts.forces
    assert np.linalg.norm(linear.forces @ change - forces) < 0.15 * np.linalg.norm(forces)
