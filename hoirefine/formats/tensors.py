"""Read a file written by `torch.save` without running code from it."""

import pickle
import warnings
import zipfile
from pathlib import Path

from hoirefine.errors import ClipError
from hoirefine.formats.faults import MAX_BYTES, too_large, truncated
from hoirefine.motion.arrays import Array


def read_tensor(path: Path) -> Array:
    """The one tensor of a file, as float64."""
    import torch  # takes seconds, and a run that finds all its results stored never needs it

    if _unpacked_size(path) > MAX_BYTES:
        raise too_large(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            tensor = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # the unpickler raises whatever the bad bytes lead to
        if isinstance(error, EOFError) or "unexpected EOF" in str(error):
            raise truncated(path) from error
        refused = isinstance(error, pickle.UnpicklingError) and "GLOBAL" in str(error)
        problem = "holds Python objects, which could run code" if refused else "is damaged, or not a PyTorch file"
        raise ClipError(f"{path.name} {problem}. Save one plain tensor with torch.save.", "unreadable file") from error
    if not isinstance(tensor, torch.Tensor) or not tensor.is_floating_point():
        found = tensor.dtype if isinstance(tensor, torch.Tensor) else type(tensor).__name__
        raise ClipError(f"{path.name} holds a {found}, not a tensor of floats.", "wrong layout")
    if 4 * tensor.numel() > MAX_BYTES:
        raise ClipError(f"{path.name} holds a tensor of shape {tuple(tensor.shape)}. Split it.", "too long")
    return tensor.detach().double().numpy().copy()


def _unpacked_size(path: Path) -> int:
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return path.stat().st_size
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile as error:  # a zip file's directory is at its very end
        raise truncated(path) from error
