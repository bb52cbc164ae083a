"""What a reader hands to `ingest`: clips that are found at once and read later, in any process."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hoirefine.motion.capture import Capture


@dataclass(frozen=True)
class Recording:
    """One clip of a source. `files` and `settings` cover all that `read` depends on."""

    source: str
    name: str
    read: Callable[[], Capture]
    files: tuple[Path, ...]
    settings: object
