"""Compare a replay with its capture, frame by frame."""

from functools import partial

import numpy as np

from hoirefine.judging.replay import Replay
from hoirefine.motion.arrays import Array
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import WORLD, Measures
from hoirefine.motion.rotations import unrotate
from hoirefine.motion.surface import surface
from hoirefine.tracking.metrics import body_error, interaction_error, object_error, surface_distance
from hoirefine.tracking.required import any_in_group, required_contacts
from hoirefine.tracking.stretches import in_blocks


def _largest_per_state(values: Array, state: Array, states: int) -> Array:
    """0 for a state with no value."""
    largest = np.full(states, -np.inf)
    np.maximum.at(largest, state, values)
    return np.where(np.isfinite(largest), largest, 0.0)


def _object_error(landmarks: Array, *poses: Array) -> Array:
    return np.asarray(object_error((poses[0], poses[1]), (poses[2], poses[3]), landmarks))


def measure(capture: Capture, zones: Zones, body: Body, played: Replay, frames: slice) -> Measures:
    """`frames` are those of the capture that the replay stands for."""
    contacts, states, links = played.contacts, len(played.positions), len(body.links)
    joints = played.positions[:, body.indices(*body.key_links)]
    captured = body.captured_positions(capture.human.positions[frames], *body.key_links)
    object_errors, interaction_errors, depth, mesh_gap = np.zeros((4, states, len(capture.objects)))
    touching = np.zeros((states, links, len(capture.objects)), bool)
    first, second = contacts.solids.T
    for index, item in enumerate(capture.objects):
        skin = surface(item.mesh)
        pose = position, rotation = played.positions[:, links + index], played.rotations[:, links + index]
        captured_pose = item.positions[frames], item.rotations[frames]
        object_errors[:, index] = in_blocks(partial(_object_error, skin.landmarks), *pose, *captured_pose)
        interaction_errors[:, index] = interaction_error(
            surface_distance(joints, pose, skin.grid), surface_distance(captured, captured_pose, skin.grid)
        )
        held = (first != WORLD) & (first < links) & (second == links + index)
        state = contacts.state[held]
        points = unrotate(rotation[state], contacts.point[held] - position[state])
        off_mesh = np.linalg.norm(points - skin.closest(points)[0], axis=-1)
        touching[state, first[held], index] = True
        depth[:, index] = _largest_per_state(contacts.depth[held], state, states)
        mesh_gap[:, index] = np.abs(_largest_per_state(-off_mesh, state, states))
    grounded = first == WORLD
    return Measures(
        body_error=body_error(joints, captured),
        object_error=object_errors,
        interaction_error=interaction_errors,
        height=joints[..., 2].mean(1),
        captured_height=captured[..., 2].mean(1, dtype=float),
        required=required_contacts(zones)[frames],
        touching=any_in_group(touching, body),
        depth=depth,
        mesh_gap=mesh_gap,
        floor_depth=_largest_per_state(contacts.depth[grounded], contacts.state[grounded], states),
        self_depth=played.self_depth,
        overtravel=played.overtravel,
        drift=played.drift,
        unexplained_force=played.unexplained_force,
        torque=played.torque,
    )
