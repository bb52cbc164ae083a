"""Isaac Gym as a back end. It needs Python 3.8, so it runs as a worker in an interpreter of its own."""

import shutil
import sys
from functools import partial
from pathlib import Path

from hoirefine.errors import ConfigError
from hoirefine.physics.interface import Opener
from hoirefine.physics.isaac.backend import IsaacGym


def opener(python: Path) -> Opener:
    """`python` is the interpreter that has Isaac Gym, as a path or as a command."""
    if sys.platform != "linux":
        raise ConfigError("Isaac Gym runs on Linux only.")
    if not (program := shutil.which(Path(python).expanduser())):
        raise ConfigError(f"{python} is not a program. Give --isaac-python the bin/python of Isaac Gym's environment.")
    return partial(IsaacGym, Path(program).absolute())
