"""A folder that stock MuJoCo replays: `scene.xml`, `rollout.npz`, and `clip.json`, which says what they are."""

import io
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import mujoco
import numpy as np

from hoirefine.motion.rollout import Rollout, Trajectory
from hoirefine.motion.rotations import to_rotvec
from hoirefine.store.decisions import Decision
from hoirefine.store.disk import sweep, write_atomically
from hoirefine.store.manifest import HUMAN, Fault

CARD, SCENE, ROLLOUT = "clip.json", "scene.xml", "rollout.npz"


class Card(msgspec.Struct, frozen=True):
    """`kept` is false for a clip that failed the filter, and `fault` then says why.

    A stretch names its `parent`. `frames` are the first and the last that are written, counted in the whole capture.
    """

    clip: str
    kept: bool
    fault: Fault | None
    rollout: str
    subject: str
    objects: tuple[str, ...]
    assumed_masses: dict[str, float]
    approximate_body: bool = False
    decision: Decision | None = None
    parent: str | None = None
    frames: tuple[int, int] | None = None
    body: str = HUMAN


@lru_cache(maxsize=4)
def _compiled(scene_xml: str) -> mujoco.MjModel:
    return mujoco.MjModel.from_xml_string(scene_xml)


def _servos(trajectory: Trajectory) -> dict[str, Any]:
    """A column for each actuator. A ball joint's three angles are its rotation vector, and have no limits."""
    model, qpos = _compiled(trajectory.scene_xml), trajectory.qpos
    joints = model.actuator_trnid[:, 0]
    places, ball = model.jnt_qposadr[joints], model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_BALL
    angles = qpos[:, places]
    angles[:, ball] = (to_rotvec(qpos[:, places[ball, None] + np.arange(4)]) * model.actuator_gear[ball, :3]).sum(-1)
    return {
        "angles": angles,
        "angle_limits": np.where(model.jnt_limited[joints, None], model.jnt_range[joints], [-np.inf, np.inf]),
        "torque_limits": model.actuator_forcerange[:, 1],
        "kp": model.actuator_gainprm[:, 0],
        "kd": -model.actuator_biasprm[:, 2],
    }


def write_clip(folder: Path, card: Card, rollout: Rollout, offset: int = 0) -> None:
    """`offset` is where a stretch starts in its parent."""
    trajectory, contacts, first = rollout.trajectory, rollout.contacts, offset + rollout.frames.start
    card = msgspec.structs.replace(card, frames=(first, offset + rollout.frames[-1]), body=trajectory.body)
    arrays = io.BytesIO()
    np.savez(
        arrays,
        qpos=trajectory.qpos,
        qvel=trajectory.qvel,
        ctrl=trajectory.ctrl,
        first_frame=first,
        mujoco_version=rollout.mujoco_version,
        joint_names=rollout.joint_names,
        actuator_names=rollout.actuator_names,
        link_names=rollout.link_names,
        **_servos(trajectory),
        **{f"contact_{name}": values for name, values in vars(contacts).items()},
    )
    # The rollout goes first and comes last, so that an interrupted export never pairs it with another's scene.
    with suppress(OSError):
        (folder / ROLLOUT).unlink()
    sweep(folder)
    write_atomically(folder / CARD, msgspec.json.format(msgspec.json.encode(card)) + b"\n", sync=False)
    write_atomically(folder / SCENE, trajectory.scene_xml.encode(), sync=False)
    write_atomically(folder / ROLLOUT, arrays.getvalue(), sync=False)


def read_card(folder: Path) -> Card | None:
    """None unless `write_clip` wrote this folder."""
    try:
        return msgspec.json.decode((folder / CARD).read_bytes(), type=Card)
    except (OSError, ValueError):
        return None


def holds_other_files(folder: Path) -> bool:
    """Whether `write_clip` would overwrite something that it did not write."""
    return not read_card(folder) and any((folder / name).exists() for name in (CARD, SCENE, ROLLOUT))


def remove_clip(folder: Path) -> None:
    """Whatever else was put in the folder stays."""
    for name in (ROLLOUT, SCENE, CARD):
        (folder / name).unlink(missing_ok=True)
    sweep(folder)
    with suppress(OSError):
        folder.rmdir()
