"""A folder that stock MuJoCo replays: `scene.xml`, `rollout.npz`, and `clip.json`, which says what they are."""

import io
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from hoirefine.motion.rollout import Rollout
from hoirefine.store.decisions import Decision
from hoirefine.store.disk import write_atomically
from hoirefine.store.manifest import Fault

CARD, SCENE, ROLLOUT = "clip.json", "scene.xml", "rollout.npz"


class Card(msgspec.Struct, frozen=True):
    """`kept` is false for a clip that failed the filter, and `fault` then says why."""

    clip: str
    kept: bool
    fault: Fault | None
    rollout: str
    subject: str
    objects: tuple[str, ...]
    assumed_masses: dict[str, float]
    approximate_body: bool = False
    decision: Decision | None = None


def write_clip(folder: Path, card: Card, rollout: Rollout) -> None:
    trajectory, contacts = rollout.trajectory, rollout.contacts
    arrays = io.BytesIO()
    np.savez(
        arrays,
        qpos=trajectory.qpos,
        qvel=trajectory.qvel,
        ctrl=trajectory.ctrl,
        first_frame=trajectory.first_frame,
        mujoco_version=rollout.mujoco_version,
        joint_names=rollout.joint_names,
        actuator_names=rollout.actuator_names,
        link_names=rollout.link_names,
        **{f"contact_{name}": values for name, values in vars(contacts).items()},
    )
    # The rollout goes first and comes last, so that an interrupted export never pairs it with another's scene.
    with suppress(OSError):
        (folder / ROLLOUT).unlink()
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
    with suppress(OSError):
        folder.rmdir()
