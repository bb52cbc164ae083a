"""The readers of sources that publish SMPL parameters. Each has `MARKERS`, by which its folder is known, and `find`."""

from collections.abc import Callable
from pathlib import Path

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats import intermimic
from hoirefine.formats.folders import below
from hoirefine.formats.sources import arrays, behave, himo, hodome, imhd, interact, omomo
from hoirefine.formats.take import Listing

_MODULES = {"omomo": omomo, "behave": behave, "hodome": hodome, "imhd": imhd, "himo": himo, "interact": interact}
MARKERS = {name: module.MARKERS for name, module in (_MODULES | {"intermimic": intermimic, "arrays": arrays}).items()}
_FINDERS: dict[str, Callable[[list[Path], Path | None], Listing]] = {
    name: module.find for name, module in (_MODULES | {"arrays": arrays}).items()
}


def check_folder(source: str, folder: Path) -> None:
    """Refuse a folder of another source, by that source's name."""
    if not folder.exists():
        raise ConfigError(f"There is no folder {folder}.")
    if not _holds(source, folder) and (other := next((name for name in MARKERS if _holds(name, folder)), None)):
        raise ConfigError(f"{folder} holds {other} files, not {source}. Run `hoirefine ingest {other}` on it.")


def _holds(source: str, folder: Path) -> bool:
    return arrays.holds_own(folder) if source == "arrays" else bool(_marked(source, folder))


def find_takes(source: str, folder: Path, objects: Path | None = None) -> Listing:
    """Each take by name, or why it cannot be read."""
    folder = folder.resolve()
    if not (listing := _FINDERS[source]([folder] if folder.is_file() else _marked(source, folder), objects)):
        raise ClipError(f"{folder} holds no {source} files. Looked for {', '.join(MARKERS[source])}.")
    return listing


def _marked(source: str, folder: Path) -> list[Path]:
    return below(folder, *MARKERS[source])
