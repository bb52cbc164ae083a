"""The version of the stored format."""

from pathlib import Path

from hoirefine.errors import WorkspaceError

FORMAT_VERSION = 1


def refuse_newer(version: int, what: Path | str) -> None:
    if version > FORMAT_VERSION:
        raise WorkspaceError(
            f"{what} has format version {version}, and this hoirefine reads version {FORMAT_VERSION}. "
            "Upgrade hoirefine to open it."
        )
