"""Tiny workspaces at every stage, and real commands on copies of them, for faults.py and damage.py."""

import importlib
import json
import os
import pkgutil
import shlex
import shutil
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import msgspec
from safetensors.numpy import load_file

import hoirefine.stages
from hoirefine.motion.cutting import cut
from hoirefine.stages.batch import Batch
from hoirefine.stages.demo import add_captures
from hoirefine.store.artifacts import COMMANDS
from hoirefine.store.disk import checksum
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.recording import long_recording

TINY = "".join(
    f"[{step}]\nwidths = [16]\nsamples = 160\nppo = {{ envs = 4, horizon = 4 }}\n" for step in ("teachers", "student")
)
INGEST = "ingest intermimic ../source/motions --objects ../source/objects/objects"
TEACH, DISTILL = "refine --teachers 1 --config ../tiny.toml", "distill --config ../tiny.toml"
EXPORTS = ("mujoco", "intermimic", "smplx")


@dataclass(frozen=True)
class Trial:
    """A folder with the workspace `w`, and with `out` for exports."""

    folder: Path

    @property
    def workspace(self) -> Path:
        return self.folder / "w"

    @property
    def log(self) -> Path:
        return self.folder.with_suffix(".log")

    def copy(self, name: str) -> "Trial":
        shutil.rmtree(folder := self.folder.with_name(name), ignore_errors=True)
        return Trial(shutil.copytree(self.folder, folder))

    def fork(self, work: Callable[[], object]) -> int:
        """In a session of its own. A fork has done its imports, so all its time goes into the work."""
        sys.stdout.flush()
        if child := os.fork():
            return child
        status = 0
        try:
            os.setsid()
            os.chdir(self.folder)
            os.environ["HOIREFINE_WORKSPACE"] = "w"
            os.dup2(os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
            os.dup2(1, 2)
            work()
        except SystemExit as end:
            status = int(end.code or 0)
        except BaseException:
            traceback.print_exc()
            status = 70
        sys.stdout.flush()
        os._exit(status)

    def start(self, command: str, prepare: Callable[[], object] = lambda: None) -> int:
        def work() -> None:
            jobs = not command.startswith(("prune", "export policy"))
            sys.argv = ["hoirefine", *shlex.split(command), *(["--jobs", "1"] if jobs else [])]
            prepare()
            MAIN()

        return self.fork(work)

    def run(self, *commands: str) -> "Trial":
        for command in commands:
            if wait(self.start(command)):
                raise RuntimeError(f"`{command}` failed: {self.log.read_text()[-1500:]}")
        return self

    def damage(self) -> list[dict[str, Any]]:
        wait(self.start("verify --json"))
        return list(json.loads(self.log.read_text())["damage"])

    def result(self) -> dict[str, object]:
        """The latest artifacts and all exports. Weights count by their numbers, and not by the time that they took."""
        opened, found = Workspace(self.workspace), dict[str, object]()
        for artifact in filter(None, map(opened.latest, COMMANDS)):
            text = msgspec.json.encode(artifact.entries).decode()
            for name in opened.files.names():
                if name.endswith(".safetensors") and name in text:
                    tensors = sorted(load_file(opened.files.path(name)).items())
                    text = text.replace(name, checksum(b"".join(tensor.tobytes() for _, tensor in tensors)))
            found[artifact.name.partition("@")[0]] = checksum(text.encode())
        return found | tree(self.folder / "out") | tree(self.workspace / "export")


def wait(child: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def tree(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): checksum(path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def stages(home: Path) -> dict[str, Trial]:
    """Each is made once, and found again in a later run. From `again` on, the clips have been given another mass."""
    found = {"empty": Trial(home / "empty")}
    found["empty"].folder.mkdir(parents=True, exist_ok=True)
    (home / "tiny.toml").write_text(TINY)
    for name, mass in (("light", 2), ("heavy", 3)):
        (home / f"{name}.csv").write_text(f"object,mass_kg\nbox,{mass}\n")
    if not (home / "source").exists():
        wait(found["empty"].copy("generated").fork(_generate))
    for name, start, commands in (
        ("raw", "empty", [f"{INGEST} --masses ../light.csv"]),
        ("contacts", "raw", ["contacts"]),
        ("refined", "contacts", ["refine"]),
        ("again", "refined", ["filter", f"{INGEST} --masses ../heavy.csv", "refine", "filter"]),
        ("taught", "again", [TEACH, "filter"]),
        ("distilled", "taught", [DISTILL]),
    ):
        if not (home / name).exists():
            found[start].copy("making").run(*commands).folder.rename(home / name)
        found[name] = Trial(home / name)
    return found


def _generate() -> None:
    whole = long_recording(3)
    clips = [replace(cut(whole, range(8 + 2 * n)), name=f"sub1_box_00{n}", subject="sub1") for n in range(3)]
    add_captures(Batch(Workspace(create=True), 1, progress=False), clips)
    hoirefine.export("intermimic", "../source", from_="raw")


for _module in pkgutil.iter_modules(hoirefine.stages.__path__):
    importlib.import_module(f"hoirefine.stages.{_module.name}")
(MAIN,) = (script.load() for script in entry_points(group="console_scripts", name="hoirefine"))
