"""Physics that differs from the true scene's, by environment. No stored rollout is made in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from hoirefine.motion.arrays import Array
from hoirefine.physics.kinematics import Kinematics
from hoirefine.physics.scene import Scene

FIELDS = ("body_mass", "body_inertia", "geom_friction", "actuator_gainprm", "actuator_biasprm", "dof_armature")


@dataclass(frozen=True, eq=False)
class Variation:
    """Factors on the true scene: `masses` (envs, solids), `friction` (envs,), and `kp` and `kd` (envs, nu)."""

    masses: Array
    friction: Array
    kp: Array
    kd: Array


@runtime_checkable
class Variable(Protocol):
    """A back end whose physics can be randomised."""

    def vary(self, variation: Variation) -> None:
        """In place of any earlier variation. Every environment's state has to be set afterwards."""


def varied(scene: Scene, true: Mapping[str, Array], variation: Variation) -> dict[str, Array]:
    """Each environment's values of MuJoCo's FIELDS. The `true` ones are shared, or have a row for each."""
    servos, masses = Kinematics(scene), np.insert(variation.masses, 0, 1, axis=1)
    kp, kd = variation.kp[..., None], variation.kd[..., None]
    # Part of the armature makes the servo's damping implicit, and without it a firmer servo would be unstable.
    armature = np.zeros((len(masses), scene.model.nv))
    armature[:, servos.driven_dofs] = scene.model.opt.timestep * servos.kd * (variation.kd - 1)
    return {
        "body_mass": true["body_mass"] * masses,
        "body_inertia": true["body_inertia"] * masses[..., None],
        "geom_friction": true["geom_friction"] * variation.friction[:, None, None],
        "actuator_gainprm": true["actuator_gainprm"] * kp,
        "actuator_biasprm": true["actuator_biasprm"]
        * np.where(np.arange(true["actuator_biasprm"].shape[-1]) == 2, kd, kp),
        "dof_armature": true["dof_armature"] + armature,
    }
