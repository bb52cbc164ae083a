"""The version of the stored format, and `workspace.json`, which states it."""

from pathlib import Path

import msgspec

from hoirefine.errors import WorkspaceError
from hoirefine.store.disk import checksum, read_if_there, write_atomically
from hoirefine.store.spares import Spares

FORMAT_VERSION = 1
MARKER = "workspace.json"
_PLAIN = {"format_version": FORMAT_VERSION}
# The check tells a damaged digit from a later version.
_CHECK = checksum(b"%d" % FORMAT_VERSION)[:16]
_CONTENT = msgspec.json.encode(_PLAIN | {"check": _CHECK}) + b"\n"


class Versioned(msgspec.Struct):
    format_version: int


def refuse_newer(version: int, what: Path | str) -> None:
    if version > FORMAT_VERSION:
        raise WorkspaceError(
            f"{what} has format version {version}, and this hoirefine reads version {FORMAT_VERSION}. "
            "Upgrade hoirefine to open it."
        )


def write_marker(root: Path) -> None:
    if read_if_there(root / MARKER) != _CONTENT:
        write_atomically(root / MARKER, _CONTENT)


def check_marker(spares: Spares) -> None:
    """A damaged or lost one is written again. That is safe, since every stored file states its own version too."""
    root, content = spares.root, read_if_there(spares.root / MARKER)
    try:
        if msgspec.json.decode(content or b"") in (_PLAIN, msgspec.json.decode(_CONTENT)):
            return
        if content and _CHECK.encode() not in content:
            refuse_newer(msgspec.json.decode(content, type=Versioned).format_version, root)
    except ValueError:
        pass
    if not any(root.glob("artifacts/raw@*")):
        cure = (
            f"Delete its {MARKER}, which is damaged or not hoirefine's"
            if content
            else "Make it with `hoirefine ingest`"
        )
        raise WorkspaceError(f"{root} is not a workspace. {cure}, or name one with -w.")
    spares.restore(root / MARKER, _CONTENT)
