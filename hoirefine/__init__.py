"""Repair motion capture of people handling objects, so that a simulator can play it.

Every command is one call here. Each is imported on first use, so that reading a clip loads neither torch nor MuJoCo.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hoirefine.errors import HoirefineError as HoirefineError
    from hoirefine.stages.contacts import contacts as contacts
    from hoirefine.stages.demo import demo as demo
    from hoirefine.stages.distill import distill as distill
    from hoirefine.stages.doctor import doctor as doctor
    from hoirefine.stages.evaluate import evaluate as evaluate
    from hoirefine.stages.export import export as export
    from hoirefine.stages.filter import filter as filter
    from hoirefine.stages.ingest import ingest as ingest
    from hoirefine.stages.load import load as load
    from hoirefine.stages.load import load_kept as load_kept
    from hoirefine.stages.policy import export_policy as export_policy
    from hoirefine.stages.policy import load_student as load_student
    from hoirefine.stages.prune import prune as prune
    from hoirefine.stages.refine import refine as refine
    from hoirefine.stages.report import report as report
    from hoirefine.stages.settings import Settings as Settings
    from hoirefine.stages.show import show as show
    from hoirefine.stages.status import status as status
    from hoirefine.stages.verify import verify as verify
    from hoirefine.stages.view import view as view

_STAGES = ("contacts", "demo", "distill", "doctor", "evaluate", "export", "filter", "ingest", "prune", "refine")
_STAGES_THAT_READ = ("load", "report", "show", "status", "verify", "view")
_MODULES = {name: f"stages.{name}" for name in (*_STAGES, *_STAGES_THAT_READ)} | {
    "load_kept": "stages.load",
    "load_student": "stages.policy",
    "export_policy": "stages.policy",
    "Settings": "stages.settings",
    "HoirefineError": "errors",
}


def __dir__() -> list[str]:
    return sorted(_MODULES)


if not TYPE_CHECKING:  # so that a type checker still catches a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'hoirefine' has no attribute {name!r}")
        return getattr(import_module(f"hoirefine.{_MODULES[name]}"), name)
