"""Read a file written by `torch.save` without running code from it."""

import pickle
import warnings
from pathlib import Path

from hoirefine.errors import ClipError
from hoirefine.formats.faults import MAX_BYTES, WRONG_LAYOUT, truncated
from hoirefine.formats.fields import members, opened
from hoirefine.motion.arrays import Array


def read_tensor(path: Path) -> Array:
    """The one tensor of a file, as float64."""
    with opened(path) as file:
        if file.read(2) == b"PK":  # older versions of torch wrote no zip file
            members(path, file)
    import torch  # takes seconds, and a run that finds all its results stored never needs it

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
        raise ClipError(f"{path.name} holds a {found}, not a tensor of floats.", WRONG_LAYOUT)
    if 8 * tensor.numel() > MAX_BYTES:
        raise ClipError(f"{path.name} holds a tensor of shape {tuple(tensor.shape)}. Split it.", "too long")
    return tensor.detach().to_dense().double().numpy().copy()
