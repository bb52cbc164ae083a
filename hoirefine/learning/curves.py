"""Training curves for TensorBoard. Its own writer has a thread, which dies on a full disk and can leave a run stuck."""

import io
import os
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class Curves:
    """They replace any earlier points from the step `start` on."""

    def __init__(self, folder: Path, start: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time():017.6f}.{os.getpid()}"
        self._waiting = io.BytesIO()
        self._add(start, file_version="brain.Event:2")
        self._add(start, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, values: dict[str, float]) -> None:
        self._add(step, summary=Summary(value=[Summary.Value(tag=k, simple_value=v) for k, v in values.items()]))

    def save(self) -> None:
        with self._path.open("ab") as file:
            file.write(self._waiting.getvalue())
        self._waiting = io.BytesIO()

    def _add(self, step: int, **content: object) -> None:
        RecordWriter(self._waiting).write(Event(wall_time=time.time(), step=step, **content).SerializeToString())
