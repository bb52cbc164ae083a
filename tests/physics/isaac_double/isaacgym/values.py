"""Isaac Gym's plain types, with its defaults. Like the real ones, they refuse a misspelt field."""

import copy
from collections import namedtuple

Vec3, Quat = namedtuple("Vec3", "x y z"), namedtuple("Quat", "x y z w")
Transform, IndexRange = namedtuple("Transform", "p r"), namedtuple("IndexRange", "start count")
UP_AXIS_Y, UP_AXIS_Z = 0, 1
SIM_PHYSX, DOMAIN_SIM = 0, 2
DOF_MODE_NONE, DOF_MODE_POS = 0, 1


def _record(name, **defaults):
    def start(self):
        for field, value in copy.deepcopy(defaults).items():
            setattr(self, field, value)

    return type(name, (), {"__slots__": tuple(defaults), "__init__": start})


PhysXParams = _record(
    "PhysXParams",
    use_gpu=False,
    num_threads=4,
    solver_type=1,
    num_position_iterations=4,
    num_velocity_iterations=1,
    contact_offset=0.02,
    rest_offset=0.001,
    bounce_threshold_velocity=0.2,
    max_depenetration_velocity=100.0,
    max_gpu_contact_pairs=2**20,
    default_buffer_size_multiplier=2.0,
)
SimParams = _record(
    "SimParams",
    dt=1 / 60,
    substeps=2,
    up_axis=UP_AXIS_Y,
    gravity=Vec3(0, -9.8, 0),
    use_gpu_pipeline=False,
    physx=PhysXParams(),
)
PlaneParams = _record("PlaneParams", normal=Vec3(0, 1, 0), static_friction=1.0, dynamic_friction=1.0, restitution=0.0)
AssetOptions = _record(
    "AssetOptions",
    linear_damping=0.0,
    angular_damping=0.5,
    max_angular_velocity=64.0,
    default_dof_drive_mode=DOF_MODE_NONE,
    fix_base_link=False,
)
RigidShapeProperties = _record(
    "RigidShapeProperties",
    friction=1.0,
    filter=0,
    rest_offset=0.0,
    restitution=0.0,
    rolling_friction=0.0,
    torsion_friction=0.0,
)
