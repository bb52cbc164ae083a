"""Whether this machine can run hoirefine, and how to put right what it cannot."""

import os
import platform
import shutil
from collections.abc import Callable
from importlib import import_module, metadata
from pathlib import Path

from msgspec import Struct
from packaging.requirements import Requirement

from hoirefine.errors import ConfigError, HoirefineError
from hoirefine.store.version import MARKER
from hoirefine.store.workspace import Workspace, workspace_path

LOW_DISK_BYTES = 2**30
# What to import, where that is not the package's name. The canvas names the system libraries that Open3D lacks.
MODULES = {"pillow": "PIL.Image", **dict.fromkeys(("open3d", "open3d-cpu"), "hoirefine.viewing.canvas")}
EXTRAS = {"warp": ("mujoco-warp", "--sim warp"), "ray": ("ray", "--ray"), "onnx": ("onnxscript", "ONNX export")}


class Check(Struct, frozen=True):
    name: str
    ok: bool
    detail: str


class Diagnosis(Struct, frozen=True):
    ok: bool
    checks: list[Check]
    extras: list[Check]


def doctor(
    *, workspace: Path | str | None = None, sim: str | None = None, isaac_python: Path | str | None = None
) -> Diagnosis:
    """Import each library, start a worker, step the simulator in it, and look at the workspace's disk.

    With `sim`, run the conformance suite on that back end instead, with a grasp from the workspace if it has one.
    """
    if sim is not None:
        return _conformance(sim, Path(isaac_python) if isaac_python else None, workspace_path(workspace))
    if isaac_python:
        raise ConfigError("--isaac-python goes with --sim isaacgym.")
    checks = [Check("Python", True, f"{platform.python_version()} on {platform.system()} {platform.machine()}")]
    needed = map(Requirement, metadata.requires("hoirefine") or ())
    checks += [_library(each) for each in needed if not each.marker or each.marker.evaluate()]
    checks += [_attempt("simulator", _simulator), _attempt("workspace", lambda: _workspace(workspace_path(workspace)))]
    return Diagnosis(all(check.ok for check in checks), checks, _extras())


def _extras() -> list[Check]:
    """Here `ok` says that a thing is present. None of them is needed."""
    checks = []
    for extra, (package, option) in EXTRAS.items():
        try:
            checks.append(Check(extra, True, f"{package} {metadata.version(package)}, for {option}"))
        except metadata.PackageNotFoundError:
            checks.append(Check(extra, False, f"For {option}, run: pip install 'hoirefine[{extra}]'"))
    isaac = "Needs a Python 3.8 of its own. Try one with: hoirefine doctor --sim isaacgym --isaac-python PATH"
    return [*checks, Check("isaacgym", False, isaac), _attempt("GPU", _gpu)]


def _gpu() -> str:
    from hoirefine.physics.backends import cuda_obstacle, gpu

    if obstacle := cuda_obstacle():
        raise HoirefineError(obstacle)
    return gpu()


def _conformance(sim: str, isaac_python: Path | None, workspace: Path) -> Diagnosis:
    from hoirefine.physics.backends import candidate
    from hoirefine.stages.conformance import findings

    choice = candidate(sim, isaac_python)
    checks = [Check("back end", True, f"{choice.name} on {choice.device}. {choice.remark}".strip())]
    try:
        for found in findings(choice.open, workspace):
            checks.append(
                Check(found.name, found.ok, f"off by {found.error:.4f} {found.unit}; limit {found.limit:.2g}")
            )
    except Exception as error:  # drivers and compilers can raise anything
        checks.append(Check("suite", False, str(error)))
    return Diagnosis(all(check.ok for check in checks), checks, [])


def _attempt(name: str, test: Callable[[], str], cure: str = "") -> Check:
    try:
        return Check(name, True, test())
    except Exception as error:  # a broken installation can raise anything
        return Check(name, False, f"{error} {cure}".strip())


def _library(requirement: Requirement) -> Check:
    name = requirement.name

    def version() -> str:
        import_module(MODULES.get(name, name.replace("-", "_")))
        return metadata.version(name)

    return _attempt(name, version, f"Run: pip install '{name}{requirement.specifier}'")


def _simulator() -> str:
    from hoirefine import jobs

    ((_, outcome),) = jobs.run([_step_the_body], 1)
    if isinstance(outcome, jobs.Failure):
        raise HoirefineError(outcome.message)
    return f"a worker builds and steps the body; {jobs.cores()} cores"


def _step_the_body() -> None:
    import mujoco

    from hoirefine.motion.body import human
    from hoirefine.physics.scene import Scene, scene_xml

    model = Scene(scene_xml(human(), (), ()), human()).model
    mujoco.mj_step(model, mujoco.MjData(model))


def _workspace(path: Path) -> str:
    state = f"{len(Workspace(path).names())} artifacts" if (path / MARKER).exists() else "not made yet"
    existing = next(folder for folder in (path, *path.parents) if folder.exists())
    if not os.access(existing, os.W_OK):
        raise HoirefineError(f"{existing} cannot be written to. Name another workspace with -w.")
    if (free := shutil.disk_usage(existing).free) < LOW_DISK_BYTES:
        raise HoirefineError(f"{existing} has only {free >> 20} MB free.")
    return f"{path}: {state}, {free >> 30} GB free"
