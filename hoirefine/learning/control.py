"""From a policy and the goals that it follows to absolute targets."""

from collections.abc import Callable, Sequence
from typing import Literal

from torch import Tensor

from hoirefine.learning.goals import Goals
from hoirefine.learning.joints import action_units
from hoirefine.learning.networks import Policy
from hoirefine.learning.observation import Observer
from hoirefine.learning.records import Shape
from hoirefine.learning.senses import Sensed

# From states and their frames to absolute targets.
Controller = Callable[[Sensed, Tensor], Tensor]


def shape_for(
    goals: Goals, network: Literal["mlp", "transformer"], widths: Sequence[int], ahead: Sequence[int]
) -> Shape:
    scene = goals.scenes[0]
    units = {scene.model.actuator(index).name: unit for index, unit in enumerate(action_units(scene).tolist())}
    return Shape(network, tuple(widths), tuple(ahead), *Observer(goals, ahead).layout(), units, sees_spin=False)


def controller(goals: Goals, policy: Policy) -> Controller:
    observe = Observer(goals, policy.shape.ahead, policy.shape.sees_spin)
    return lambda now, frames: goals.base(now, frames) + policy(observe(now, frames))
