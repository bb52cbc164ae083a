"""What the planner is given to follow."""

from dataclasses import dataclass

from hoirefine.motion.arrays import Array


@dataclass(frozen=True, eq=False)
class Presses:
    """Where grasps touch. Each is (frames, MuJoCo bodies, ...); a link that does not press has a zero normal."""

    items: Array
    pads: Array  # in the link's frame
    spots: Array  # in the object's frame
    normals: Array  # likewise, outward
    wrenches: Array  # on the objects, about the world's origin


@dataclass(frozen=True, eq=False)
class Goal:
    """`stance` is (frames, feet); `holding` and `required` are (frames, hands, objects).

    `leaning` (frames, links, objects) marks the links, other than hands, that should touch, and `seated`
    (frames, links) those that sit on a support. `spin_axes` are each object's axes of symmetry.
    """

    qpos: Array
    stance: Array
    holding: Array
    required: Array
    leaning: Array
    presses: Presses
    seated: Array | bool = False
    spin_axes: tuple[Array, ...] = ()
