"""The annotation that gives a stored array its shape, dtype and unit."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hoirefine.motion.units import FPS as FPS

Array: TypeAlias = NDArray[Any]
# A NumPy array or a torch tensor, for code written on array_api_compat.
AnyArray: TypeAlias = Any

GRAVITY = 9.81
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Spec:
    """`shape` lists axes, as numbers or names. Axes with one name have one length."""

    shape: str
    dtype: str
    unit: str
    meaning: str
