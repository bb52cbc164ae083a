"""Whether this machine can run hoirefine, and how to put right what it cannot."""

import os
import platform
import shutil
from collections.abc import Callable
from importlib import import_module, metadata
from pathlib import Path

from msgspec import Struct
from packaging.requirements import Requirement

from hoirefine.errors import HoirefineError
from hoirefine.store.workspace import MARKER, Workspace, workspace_path

LOW_DISK_BYTES = 2**30
# What to import, where that is not the package's name. The canvas names the system libraries that Open3D lacks.
MODULES = {"pillow": "PIL.Image", **dict.fromkeys(("open3d", "open3d-cpu"), "hoirefine.viewing.canvas")}


class Check(Struct, frozen=True):
    name: str
    ok: bool
    detail: str


class Diagnosis(Struct, frozen=True):
    ok: bool
    checks: list[Check]


def doctor(*, workspace: Path | str | None = None) -> Diagnosis:
    """Import each library, start a worker, step the simulator in it, and look at the workspace's disk."""
    checks = [Check("Python", True, f"{platform.python_version()} on {platform.system()} {platform.machine()}")]
    needed = map(Requirement, metadata.requires("hoirefine") or ())
    checks += [_library(each) for each in needed if not each.marker or each.marker.evaluate()]
    checks += [_attempt("simulator", _simulator), _attempt("workspace", lambda: _workspace(workspace_path(workspace)))]
    return Diagnosis(all(check.ok for check in checks), checks)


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
