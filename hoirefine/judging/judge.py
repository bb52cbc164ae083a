"""From a trajectory, whoever made it, to a rollout with its measures."""

from dataclasses import replace

import mujoco
import numpy as np

from hoirefine.errors import ClipError
from hoirefine.judging.measures import measure
from hoirefine.judging.replay import replay
from hoirefine.motion.arrays import FPS, GRAVITY
from hoirefine.motion.body import Body
from hoirefine.motion.capture import Capture
from hoirefine.motion.clip import Zones
from hoirefine.motion.rollout import Rollout, Trajectory
from hoirefine.physics.scene import Scene


def _check_fit(trajectory: Trajectory, capture: Capture, scene: Scene) -> None:
    model, states = scene.model, len(trajectory.qpos)
    shapes = trajectory.qpos.shape, trajectory.qvel.shape, trajectory.ctrl.shape
    if shapes != (expected := ((states, model.nq), (states, model.nv), (states - 1, model.nu))):
        raise ClipError(f"{capture.name}: qpos, qvel and ctrl have the shapes {shapes}; the scene needs {expected}.")
    if not 0 <= trajectory.first_frame <= capture.frames - states:
        raise ClipError(
            f"{capture.name}: {states} states from frame {trajectory.first_frame} do not fit {capture.frames} frames."
        )
    if len(scene.objects) != len(capture.objects):
        raise ClipError(f"{capture.name}: the scene has {len(scene.objects)} objects, the clip {len(capture.objects)}.")


def _check_physics(capture: Capture, scene: Scene) -> None:
    """A trajectory from a scene that was made easier, or randomised for training, says nothing about the clip."""
    model = scene.model
    for what, found, expected in (
        ("object masses", model.body_mass[scene.objects], [item.mass for item in capture.objects]),
        ("gravity", model.opt.gravity, [0, 0, -GRAVITY]),
        ("seconds a frame", scene.substeps * model.opt.timestep, 1 / FPS),
    ):
        if not np.allclose(found, expected, rtol=1e-4):
            raise ClipError(f"{capture.name}: the scene has {found} as its {what}, not {expected}.")


def _until_divergence(trajectory: Trajectory, name: str) -> Trajectory:
    """Cut before the first number that MuJoCo refuses. It would reset the state and write a log file."""
    qpos, qvel, ctrl = trajectory.qpos, trajectory.qvel, trajectory.ctrl
    arriving = np.vstack([np.zeros((1, ctrl.shape[1])), ctrl])
    sound = (np.abs(np.hstack([qpos, qvel, arriving])) < mujoco.mjMAXVAL).all(1)
    if sound.all():
        return trajectory
    if not (states := int(sound.argmin())):
        raise ClipError(f"{name}: the trajectory's first state is not finite.")
    return replace(trajectory, qpos=qpos[:states], qvel=qvel[:states], ctrl=ctrl[: states - 1])


def judge(capture: Capture, zones: Zones, body: Body, trajectory: Trajectory) -> Rollout:
    """Replay a trajectory, unassisted, in the scene that it carries. One that diverged is cut short."""
    scene = Scene(trajectory.scene_xml, body)
    _check_fit(trajectory, capture, scene)
    _check_physics(capture, scene)
    trajectory = _until_divergence(trajectory, capture.name)
    played = replay(scene, body, trajectory)
    model, links = scene.model, len(body.links)
    frames = slice(trajectory.first_frame, trajectory.first_frame + len(trajectory.qpos))
    return Rollout(
        trajectory=trajectory,
        clip_frames=capture.frames,
        mujoco_version=mujoco.__version__,
        joint_names=tuple(model.joint(index).name for index in range(model.njnt)),
        actuator_names=tuple(model.actuator(index).name for index in range(model.nu)),
        link_names=body.links,
        link_positions=played.positions[:, :links].astype(np.float32),
        link_rotations=played.rotations[:, :links].astype(np.float32),
        object_positions=played.positions[:, links:].astype(np.float32),
        object_rotations=played.rotations[:, links:].astype(np.float32),
        contacts=played.contacts,
        measures=measure(capture, zones, body, played, frames),
    )
