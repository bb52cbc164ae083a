"""Which simulator trains, and on which device. A back end is imported only once it is chosen."""

import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from hoirefine.errors import ConfigError, HoirefineError
from hoirefine.physics.conformance.checks import conformance
from hoirefine.physics.interface import Opener
from hoirefine.physics.simulator import Simulator

SIMULATORS = ("auto", "mujoco", "warp", "isaacgym")
INSTALL_WARP = "pip install 'hoirefine[warp]'"


@dataclass(frozen=True)
class Choice:
    """`remark` is a line for the user, or empty."""

    name: str
    device: str
    open: Opener
    remark: str = ""


def choose(name: str, isaac_python: Path | None = None) -> Choice:
    """`auto` is Warp if it has a GPU and passes the conformance suite. Isaac Gym has to pass before its first use."""
    choice = candidate(name, isaac_python)
    if name == "auto" and choice.name == "warp" and (failed := _failures(choice, metadata.version("warp-lang"))):
        return Choice("mujoco", "cpu", Simulator, f"Using MuJoCo on the CPU. {failed}")
    if isaac_python and name == "isaacgym" and (failed := _failures(choice, str(isaac_python.absolute()))):
        raise HoirefineError(failed)
    return choice


def candidate(name: str, isaac_python: Path | None = None) -> Choice:
    """What `name` stands for on this machine, before any check of its physics."""
    if name not in SIMULATORS:
        raise ConfigError(f"No simulator is called {name!r}. Choose from: {', '.join(SIMULATORS)}.")
    if name == "isaacgym":
        if isaac_python is None:
            raise ConfigError("Isaac Gym runs in a Python 3.8 of its own. Name it with --isaac-python PATH.")
        return Choice(name, "cpu", import_module("hoirefine.physics.isaac").opener(isaac_python))
    if name == "mujoco" or (name == "auto" and not gpu()):
        return Choice("mujoco", "cpu", Simulator)
    if not find_spec("mujoco_warp"):
        if name == "warp":
            raise HoirefineError(f"The Warp back end is not installed. Run: {INSTALL_WARP}")
        return Choice("mujoco", "cpu", Simulator, f"Using MuJoCo on the CPU. To use the GPU, run: {INSTALL_WARP}")
    obstacle = cuda_obstacle()
    if obstacle and name == "auto":
        return Choice("mujoco", "cpu", Simulator, f"Using MuJoCo on the CPU. {obstacle}")
    from hoirefine.physics.warp.backend import WarpSimulator

    device, remark = (
        ("cpu", f"Warp runs on the CPU, far slower than MuJoCo. {obstacle}") if obstacle else ("cuda:0", "")
    )
    return Choice("warp", device, partial(WarpSimulator, device=device), remark)


def gpu() -> str:
    """The first NVIDIA GPU and its driver, or nothing. Asking torch would take seconds."""
    if not (program := shutil.which("nvidia-smi")):
        return ""
    query = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return "" if answer.returncode else answer.stdout.partition("\n")[0]


def cuda_obstacle() -> str:
    """Why torch cannot use a GPU, or nothing."""
    if not gpu():
        return "There is no NVIDIA GPU."
    import torch

    if torch.version.cuda is None:
        wanted = torch.__version__.partition("+")[0]
        return f"This torch is built without CUDA. Run: pip install --force-reinstall torch=={wanted}"
    return "" if torch.cuda.is_available() else "Torch sees no GPU. Check the driver and CUDA_VISIBLE_DEVICES."


def _failures(choice: Choice, installation: str) -> str:
    """A pass is remembered for as long as the software and the GPU stay the same."""
    versions = map(metadata.version, ("hoirefine", "mujoco", "torch"))
    key = sha256(repr((choice.name, choice.device, installation, gpu(), *versions)).encode()).hexdigest()
    if (passed := user_cache_path("hoirefine") / "conformance" / key).exists():
        return ""
    try:
        failed = ", ".join(finding.name for finding in conformance(choice.open) if not finding.ok)
    except Exception as error:  # drivers and compilers can raise anything
        failed = str(error).rstrip(".")
    if failed:
        return f"The {choice.name} back end fails its checks: {failed}. See: hoirefine doctor --sim {choice.name}"
    with suppress(OSError):  # a cluster's nodes may have a read-only home
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()
    return ""
