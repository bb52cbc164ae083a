"""The GPU pipeline's tensor calls. A setter takes effect at the next step, and a tensor changes only on refresh."""

import numpy as np
import torch

from .world import World


def _alive(address):
    assert address() is not None, "a tensor was freed while Isaac Gym held its address"
    return address()


def _queue(sim, setter, whole, shape, actors=None, count=0):
    assert setter not in sim.queued, "each setter is called at most once between two steps"
    assert _alive(whole).dtype == torch.float32 and whole().shape == shape, "setters take the whole float32 tensor"
    if actors:
        assert _alive(actors).dtype == torch.int32, "indices are int32"
        assert count == len(actors()) > 0, "the call is skipped when nothing resets"
    sim.queued[setter] = whole, actors
    return True


def _refresh(sim, name):
    assert not sim.queued, "a refresh after a setter returns old values"
    assert sim.fetched, "results are fetched before a refresh"
    if not sim.latest:
        bodies, dofs = zip(*(world.states() for world in sim.worlds))
        roots = [rows[world.roots] for rows, world in zip(bodies, sim.worlds)]
        forces = [world.net_forces[1:] for world in sim.worlds]
        sim.latest = {"roots": roots, "dofs": dofs, "bodies": [rows[1:] for rows in bodies], "forces": forces}
    sim.tensors[name].copy_(torch.from_numpy(np.concatenate(sim.latest[name])))
    return True


class Tensors:
    def prepare_sim(self, sim):
        assert not sim.worlds, "prepare_sim is called once"
        for env in sim.envs:
            env.world = World(env.actors, sim.params, sim.plane)
        sim.worlds, sim.queued, sim.fetched, sim.latest = [env.world for env in sim.envs], {}, True, None
        shapes = {"roots": (len(sim.actors), 13), "dofs": (sim.dofs, 2), "bodies": (sim.bodies, 13)}
        sim.tensors = {name: torch.zeros(shape) for name, shape in {**shapes, "forces": (sim.bodies, 3)}.items()}
        return True

    def acquire_actor_root_state_tensor(self, sim):
        return lambda: sim.tensors["roots"]

    def acquire_dof_state_tensor(self, sim):
        return lambda: sim.tensors["dofs"]

    def acquire_rigid_body_state_tensor(self, sim):
        return lambda: sim.tensors["bodies"]

    def acquire_net_contact_force_tensor(self, sim):
        return lambda: sim.tensors["forces"]

    def refresh_actor_root_state_tensor(self, sim):
        return _refresh(sim, "roots")

    def refresh_dof_state_tensor(self, sim):
        return _refresh(sim, "dofs")

    def refresh_rigid_body_state_tensor(self, sim):
        return _refresh(sim, "bodies")

    def refresh_net_contact_force_tensor(self, sim):
        return _refresh(sim, "forces")

    def set_actor_root_state_tensor_indexed(self, sim, states, actors, count):
        return _queue(sim, "roots", states, (len(sim.actors), 13), actors, count)

    def set_dof_state_tensor_indexed(self, sim, states, actors, count):
        assert all(sim.actors[index].asset.dofs for index in _alive(actors)), "only actors with degrees of freedom"
        return _queue(sim, "dofs", states, (sim.dofs, 2), actors, count)

    def set_dof_position_target_tensor(self, sim, targets):
        return _queue(sim, "targets", targets, (sim.dofs,))

    def simulate(self, sim):
        for setter, (whole, actors) in sim.queued.items():
            rows = _alive(whole).double().numpy()
            assert np.isfinite(rows).all(), "a NaN brings down the GPU simulation"
            for actor in [sim.actors[index] for index in _alive(actors)] if actors else sim.actors:
                world, own = actor.env.world, rows[actor.first_dof :][: len(actor.asset.dofs)]
                if setter == "roots":
                    world.set_root(actor.handle, rows[actor.index])
                elif setter == "dofs":
                    world.set_dofs(own)
                elif len(own):
                    world.data.ctrl[:] = own
        for world in sim.worlds:
            for _ in range(sim.params.substeps):
                world.step()
        sim.queued, sim.fetched, sim.latest = {}, False, None

    def fetch_results(self, sim, wait):
        sim.fetched = wait

    def destroy_sim(self, sim):
        sim.worlds.clear()
