"""Isaac Gym's side: `python worker.py FOLDER SOCKET`, under Python 3.8. It imports nothing from hoirefine.

FOLDER holds the assets, `plan.json` and the shared arrays. Each byte on SOCKET asks for a frame, and is answered.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from isaacgym import gymapi, gymtorch

# isort: split
import numpy as np
import torch  # Isaac Gym refuses to load after it

SPACING = 2.0


def sure(result: Any, action: str) -> Any:
    """Isaac Gym reports a failure by what it returns."""
    if result is None or result is False or (isinstance(result, int) and result < 0):
        sys.exit(f"Isaac Gym could not {action}.")
    return result


def create_sim(gym: gymapi.Gym, plan: dict[str, Any]) -> gymapi.Sim:
    params, ground = gymapi.SimParams(), gymapi.PlaneParams()
    params.dt, params.substeps, params.use_gpu_pipeline = plan["timestep"], 1, True
    params.up_axis, params.gravity = gymapi.UP_AXIS_Z, gymapi.Vec3(*plan["gravity"])
    physx = params.physx
    physx.use_gpu, physx.num_threads, physx.solver_type = True, plan["threads"], 1
    physx.num_position_iterations, physx.num_velocity_iterations = 8, 1
    physx.contact_offset, physx.rest_offset = 0.02, plan["ground"][2]
    physx.bounce_threshold_velocity, physx.max_depenetration_velocity = 0.2, 20.0
    physx.max_gpu_contact_pairs = max(2**20, 8192 * len(plan["scene_of_env"]))
    physx.default_buffer_size_multiplier = max(2.0, len(plan["scene_of_env"]) / 200)
    sim: gymapi.Sim = sure(gym.create_sim(0, -1, gymapi.SIM_PHYSX, params), "start on the GPU")
    ground.normal, ground.restitution = gymapi.Vec3(0, 0, 1), 0.0
    ground.static_friction = ground.dynamic_friction = plan["ground"][0]
    gym.add_ground(sim, ground)
    return sim


def load(gym: gymapi.Gym, sim: gymapi.Sim, folder: Path, asset: dict[str, Any]) -> gymapi.Asset:
    options = gymapi.AssetOptions()
    options.linear_damping, options.angular_damping, options.max_angular_velocity = 0.0, 0.0, 100.0
    options.default_dof_drive_mode, options.fix_base_link = int(gymapi.DOF_MODE_NONE), "box" in asset
    if "box" in asset:
        width, height, depth = asset["box"]
        return gym.create_box(sim, width, height, depth, options)
    loaded: gymapi.Asset = sure(gym.load_asset(sim, str(folder), asset["file"], options), f"load {asset['file']}")
    return loaded


def add_actor(
    gym: gymapi.Gym, env: gymapi.Env, group: int, loaded: gymapi.Asset, asset: dict[str, Any], actor: dict[str, Any]
) -> tuple[int, list[int], list[int]]:
    """Its rows in the tensors of roots, bodies and degrees of freedom, in the plan's order."""
    pose = gymapi.Transform(gymapi.Vec3(*actor["position"]), gymapi.Quat(*actor["xyzw"]))
    handle = sure(gym.create_actor(env, loaded, pose, actor["name"], group, 0, 0), f"create {actor['name']}")
    shapes = gym.get_actor_rigid_shape_properties(env, handle)
    for name, span in zip(gym.get_asset_rigid_body_names(loaded), gym.get_actor_rigid_body_shape_indices(env, handle)):
        for shape in shapes[span.start : span.start + span.count]:
            shape.friction, shape.filter, shape.rest_offset = asset["links"].get(name, asset["surface"])
            shape.restitution = shape.rolling_friction = shape.torsion_friction = 0.0
    sure(gym.set_actor_rigid_shape_properties(env, handle, shapes), "set the materials")
    if drives := asset["drives"]:
        properties, names = gym.get_asset_dof_properties(loaded), gym.get_asset_dof_names(loaded)
        properties["driveMode"] = int(gymapi.DOF_MODE_POS)
        for column, field in enumerate(("stiffness", "damping", "effort", "armature")):
            properties[field] = [drives[name][column] for name in names]
        sure(gym.set_actor_dof_properties(env, handle, properties), "set the drives")
    everywhere = gymapi.DOMAIN_SIM
    return (
        gym.get_actor_index(env, handle, everywhere),
        [sure(gym.find_actor_rigid_body_index(env, handle, n, everywhere), f"find {n}") for n in asset["links"]],
        [sure(gym.find_actor_dof_index(env, handle, n, everywhere), f"find {n}") for n in drives],
    )


def populate(gym: gymapi.Gym, sim: gymapi.Sim, folder: Path, plan: dict[str, Any]) -> list[list[list[int]]]:
    """Each environment's rows of moving roots, of bodies and of degrees of freedom."""
    assets, rows = plan["assets"], []
    loaded = [load(gym, sim, folder, asset) for asset in assets]
    corners = gymapi.Vec3(-SPACING, -SPACING, 0), gymapi.Vec3(SPACING, SPACING, SPACING)
    for group, scene in enumerate(plan["scene_of_env"]):
        env = gym.create_env(sim, *corners, round(len(plan["scene_of_env"]) ** 0.5))
        actors = plan["scenes"][scene]
        own = [loaded[actor["asset"]] for actor in actors]
        bodies, shapes = map(gym.get_asset_rigid_body_count, own), map(gym.get_asset_rigid_shape_count, own)
        gym.begin_aggregate(env, sum(bodies), sum(shapes), True)
        added = [add_actor(gym, env, group, loaded[a["asset"]], assets[a["asset"]], a) for a in actors]
        gym.end_aggregate(env)
        moving = [root for root, links, _ in added if links]
        rows.append([moving, [row for _, links, _ in added for row in links], added[0][2]])
    return [list(table) for table in zip(*rows)]


def serve(folder: Path, channel: int) -> None:
    plan, gym = json.loads((folder / "plan.json").read_text()), gymapi.acquire_gym()
    shared = {path.stem: torch.from_numpy(np.load(path, mmap_mode="r+")) for path in folder.glob("*.npy")}
    sim = create_sim(gym, plan)
    tables = populate(gym, sim, folder, plan)
    sure(gym.prepare_sim(sim), "prepare the simulation")
    roots = gymtorch.wrap_tensor(gym.acquire_actor_root_state_tensor(sim))
    dofs = gymtorch.wrap_tensor(gym.acquire_dof_state_tensor(sim))
    bodies = gymtorch.wrap_tensor(gym.acquire_rigid_body_state_tensor(sim))
    forces = gymtorch.wrap_tensor(gym.acquire_net_contact_force_tensor(sim))
    device, unwrap = roots.device, gymtorch.unwrap_tensor
    root_rows, body_rows, dof_rows = (torch.tensor(table, device=device) for table in tables)
    targets = torch.zeros(len(dofs), device=device)

    def advance(steps: int) -> None:
        for _ in range(steps):
            gym.simulate(sim)
            gym.fetch_results(sim, True)
        gym.refresh_actor_root_state_tensor(sim)
        gym.refresh_dof_state_tensor(sim)
        gym.refresh_rigid_body_state_tensor(sim)
        gym.refresh_net_contact_force_tensor(sim)

    advance(1)  # so that the tensors are whole before any row of them is set
    while os.write(channel, b".") and os.read(channel, 1):
        # Each setter may be called once between two steps, so resets wait until here. `unwrap` keeps no reference.
        if len(reset := shared["reset"].nonzero()[:, 0]):
            on_device = reset.to(device)
            roots[root_rows[on_device]] = shared["roots"][reset].to(device)
            dofs[dof_rows[on_device]] = shared["dofs"][reset].to(device)
            actors, people = root_rows[on_device].flatten().int(), root_rows[on_device, 0].int()
            sure(gym.set_actor_root_state_tensor_indexed(sim, unwrap(roots), unwrap(actors), len(actors)), "set roots")
            sure(gym.set_dof_state_tensor_indexed(sim, unwrap(dofs), unwrap(people), len(people)), "set joints")
            shared["reset"].zero_()
        targets[dof_rows] = shared["targets"].to(device)
        sure(gym.set_dof_position_target_tensor(sim, unwrap(targets)), "set the targets")
        advance(plan["steps"])
        shared["roots"].copy_(roots[root_rows])
        shared["dofs"].copy_(dofs[dof_rows])
        shared["poses"].copy_(bodies[body_rows, :7])
        shared["forces"].copy_(forces[body_rows])
    gym.destroy_sim(sim)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]))
