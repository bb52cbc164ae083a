"""Some of the frames of a capture, of its zones or of a rollout."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from hoirefine.motion.arrays import Array
from hoirefine.motion.rollout import Measures, Rollout

Record = TypeVar("Record")


def cut(record: Record, frames: range) -> Record:
    """Any record whose arrays have the axis `frames`. The arrays are views."""
    return _rows(record, {"frames": slice(frames.start, frames.stop)})


def cut_measures(measures: Measures, states: range) -> Measures:
    return _rows(measures, _over(states.start, states.stop))


def cut_rollout(rollout: Rollout, frames: range) -> Rollout:
    """A clip of its own, made of these frames of the capture. It still replays, since any state is a valid start."""
    first, stop = frames.start - rollout.frames.start, frames.stop - rollout.frames.start
    contacts = slice(*rollout.contacts.state.searchsorted([first, stop]))
    part = _rows(rollout, _over(first, stop) | {"contacts": contacts})
    return replace(
        part,
        trajectory=replace(part.trajectory, first_frame=0),
        clip_frames=len(frames),
        contacts=replace(part.contacts, state=part.contacts.state - first),
    )


def _over(first: int, stop: int) -> dict[str, slice]:
    return {"states": slice(first, stop), "steps": slice(first, stop - 1)}


def _rows(record: Record, axes: dict[str, slice]) -> Record:
    """A record with none of these axes stays the same object, so a mesh keeps what is cached on it."""
    if not is_dataclass(record) or isinstance(record, type):
        return record
    changes: dict[str, Any] = {}
    for field in fields(record):
        value: Array | tuple[Any, ...] | None = getattr(record, field.name)
        if isinstance(value, tuple):
            changes[field.name] = tuple(_rows(member, axes) for member in value)
        elif not (specs := getattr(field.type, "__metadata__", ())):
            changes[field.name] = _rows(value, axes)
        elif value is not None and (axis := specs[0].shape.split()[0]) in axes:
            changes[field.name] = value[axes[axis]]
    return replace(record, **changes) if changes else record
