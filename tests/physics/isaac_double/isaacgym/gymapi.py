"""The calls that build a simulation. `Tensors` has those that run it."""

import copy
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from . import importers
from .tensors import Tensors
from .values import *  # noqa: F403
from .values import DOMAIN_SIM, SIM_PHYSX, UP_AXIS_Z, IndexRange, RigidShapeProperties

DRIVE = [("driveMode", "i4"), *((field, "f4") for field in ("stiffness", "damping", "effort", "armature"))]


def _building(env):
    assert not env.sim.worlds, "after prepare_sim, only the tensor calls work"
    assert env is env.sim.envs[-1], "each environment is finished before the next"
    return env.actors


def _find(names, name, first, domain):
    assert domain == DOMAIN_SIM
    return first + names.index(name) if name in names else -1


class Gym(Tensors):
    def create_sim(self, compute_device, graphics_device, type, params):
        assert (type, graphics_device, params.up_axis) == (SIM_PHYSX, -1, UP_AXIS_Z), "headless PhysX, with z up"
        assert params.use_gpu_pipeline and params.physx.use_gpu, "this double is of the GPU pipeline"
        return SimpleNamespace(params=copy.deepcopy(params), envs=[], actors=[], worlds=[], bodies=0, dofs=0)

    def add_ground(self, sim, params):
        sim.plane = params

    def load_asset(self, sim, rootpath, filename, options):
        assert isinstance(rootpath, str) and isinstance(filename, str), "paths are strings"
        path = Path(rootpath, filename)
        read = {".xml": importers.from_mjcf, ".urdf": importers.from_urdf}[path.suffix]
        return read(path, options) if path.exists() else None

    def create_box(self, sim, width, height, depth, options):
        return importers.from_box((width, height, depth), options)

    def create_env(self, sim, lower, upper, per_row):
        assert isinstance(per_row, int) and per_row > 0
        sim.envs.append(SimpleNamespace(sim=sim, actors=[]))
        return sim.envs[-1]

    def begin_aggregate(self, env, bodies, shapes, self_collisions):
        assert self_collisions, "nothing in the aggregate would touch"
        env.room = bodies, shapes

    def end_aggregate(self, env):
        assert sum(len(actor.asset.bodies) for actor in env.actors) <= env.room[0], "too many bodies"
        assert sum(len(actor.shapes) for actor in env.actors) <= env.room[1], "too many shapes"

    def create_actor(self, env, asset, pose, name, group, filter, segmentationId):
        sim = env.sim
        assert group >= 0 and all(a.group != group for a in sim.actors if a.env is not env), "environments would touch"
        assert all(actor.group == group for actor in env.actors), "its actors would not touch"
        shapes = [RigidShapeProperties() for _ in asset.root.iter("geom")]
        for shape in shapes:
            shape.filter = filter
        actor = SimpleNamespace(env=env, asset=asset, pose=pose, group=group, shapes=shapes, handle=len(env.actors))
        actor.drives, actor.index = self.get_asset_dof_properties(asset), len(sim.actors)
        actor.first_body, actor.first_dof = sim.bodies, sim.dofs
        sim.bodies, sim.dofs = sim.bodies + len(asset.bodies), sim.dofs + len(asset.dofs)
        _building(env).append(actor)
        sim.actors.append(actor)
        return actor.handle

    def get_asset_rigid_body_names(self, asset):
        return [body.get("name") for body in asset.bodies]

    def get_asset_rigid_body_count(self, asset):
        return len(asset.bodies)

    def get_asset_rigid_shape_count(self, asset):
        return len(list(asset.root.iter("geom")))

    def get_asset_dof_names(self, asset):
        return [name for name, _, _ in asset.dofs]

    def get_asset_dof_properties(self, asset):
        return np.array([(asset.options.default_dof_drive_mode, 0, 0, 1e3, 0)] * len(asset.dofs), DRIVE)

    def set_actor_dof_properties(self, env, handle, properties):
        _building(env)[handle].drives = properties.copy()
        return True

    def get_actor_rigid_shape_properties(self, env, handle):
        return copy.deepcopy(env.actors[handle].shapes)

    def set_actor_rigid_shape_properties(self, env, handle, shapes):
        assert all(isinstance(shape.filter, int) and 0 <= shape.filter < 2**31 for shape in shapes)
        _building(env)[handle].shapes = copy.deepcopy(shapes)
        return True

    def get_actor_rigid_body_shape_indices(self, env, handle):
        counts = [len(body.findall("geom")) for body in env.actors[handle].asset.bodies]
        return [IndexRange(sum(counts[:body]), count) for body, count in enumerate(counts)]

    def get_actor_index(self, env, handle, domain):
        assert domain == DOMAIN_SIM
        return env.actors[handle].index

    def find_actor_rigid_body_index(self, env, handle, name, domain):
        actor = env.actors[handle]
        return _find(self.get_asset_rigid_body_names(actor.asset), name, actor.first_body, domain)

    def find_actor_dof_index(self, env, handle, name, domain):
        actor = env.actors[handle]
        return _find(self.get_asset_dof_names(actor.asset), name, actor.first_dof, domain)


def acquire_gym():
    return Gym()
