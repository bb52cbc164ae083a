"""The readers of sources that publish SMPL parameters. Each has `MARKERS`, by which its folder is known, and `find`."""

from pathlib import Path

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats import intermimic
from hoirefine.formats.folders import below
from hoirefine.formats.sources import arrays, behave, himo, hodome, imhd, interact, omomo
from hoirefine.formats.take import Listing

_READERS = {"omomo": omomo, "behave": behave, "hodome": hodome, "imhd": imhd, "himo": himo, "interact": interact}
# In the order in which they are tried on a folder: any npz file may be of `arrays`.
_READERS |= {"intermimic": intermimic, "arrays": arrays}
MARKERS = {name: reader.MARKERS for name, reader in _READERS.items()}


def check_folder(source: str, folder: Path) -> None:
    """Refuse a folder of another source, by that source's name."""
    if not folder.exists():
        raise ConfigError(f"There is no folder {folder}.")
    if folder.is_file() or _holds(source, folder):
        return
    if other := next((name for name in MARKERS if _holds(name, folder)), None):
        raise ConfigError(f"{folder} holds {other} files, not {source}. Run `hoirefine ingest {other}` on it.")


def _holds(source: str, folder: Path) -> bool:
    return arrays.holds_own(folder) if source == "arrays" else bool(_marked(source, folder))


def find_takes(source: str, folder: Path, objects: Path | None = None) -> Listing:
    """Each take by name, or why it cannot be read."""
    folder = folder.resolve()
    listing: Listing = _READERS[source].find(_marked(source, folder), objects)
    if not listing:
        raise ClipError(f"{folder} holds no {source} files. Looked for {', '.join(MARKERS[source])}.")
    return listing


def _marked(source: str, folder: Path) -> list[Path]:
    """A single file stands for itself, if it lies where the source's do."""
    if not folder.is_file():
        return below(folder, *MARKERS[source])
    lower = Path(str(folder).lower())
    return [folder] * any("/" not in marker or lower.match(marker) for marker in MARKERS[source])
