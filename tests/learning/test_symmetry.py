import numpy as np
import pytest
import torch

from hoirefine.learning.goals import Goals
from hoirefine.learning.observation import Observer
from hoirefine.learning.rewards import costs
from hoirefine.motion.body import human
from hoirefine.motion.capture import Mesh
from hoirefine.motion.rotations import cross, from_rotvec, rotate
from hoirefine.physics.simulator import Simulator
from hoirefine.synthetic import props

CENTRE = np.array([0.3, -0.1, 0.0])  # a mesh's origin need not be on its axis
SHAPES = {"ball": props.ball(0.1), "can": props.cylinder(0.05, 0.2), "box": props.box(0.1, 0.15, 0.2)}


@pytest.mark.parametrize(
    ("shape", "axis", "seen"), [("ball", 0, False), ("can", 2, False), ("can", 0, True), ("box", 2, True)]
)
def test_reward_observation_and_rules_agree_on_which_spin_counts(course, shape, axis, seen):
    goals = Goals([course(mesh=Mesh(SHAPES[shape].vertices + CENTRE, SHAPES[shape].faces))], human())
    guide, frames, turn = goals.courses[0].guide, torch.tensor([0, 0]), from_rotvec(np.eye(3)[axis])
    qpos, qvel = guide.qpos[:2].copy(), guide.qvel[:2].copy()
    qpos[1, -7:] = *(qpos[1, -7:-4] + CENTRE - rotate(turn, CENTRE)), *turn
    qvel[1, -6:] = *-cross(np.eye(3)[axis], rotate(turn, CENTRE)), *np.eye(3)[axis]
    now = goals.sense(Simulator(goals.scenes, [0, 0]).set_state(qpos, qvel), frames)
    found = costs(goals, frames, now, now)
    assert found["object_rotation"][1] == pytest.approx(float(seen), abs=0.02)
    assert seen or found["object_position"][1] < 0.002
    assert (goals.tracking(now, frames).object_error[1] > 0.01) == seen
    for sees_spin in (False, True):
        still, spun = Observer(goals, (1,), sees_spin)(now, frames)
        assert (still - spun).abs().max() == pytest.approx(float(seen or sees_spin), abs=0.03)
