"""Time every command that works on a workspace, and the Python call inside it.

    python benchmarks/workspace.py WORKSPACE [--clips 1 36 6000] [--only NAME ...]

WORKSPACE has been refined and filtered. Its clips are listed under new names, in a temporary copy, until there are
enough. They share their files, which is kind to the disk cache but spares no reading, checking or judging, except in
`verify`. Repair and training get one clip and 512 samples, so they show what the size of the workspace adds.
The call's time includes its imports. benchmarks/ingest.py times `ingest` and `contacts`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from msgspec.structs import replace

from hoirefine.stages.selection import PARENTS
from hoirefine.store.workspace import CLIP_KINDS, Workspace

SETTINGS = {
    "strict.toml": "[filter]\nmean_object_error = 0.09\n",
    "tiny.toml": "[teachers]\nsamples = 512\nppo = { envs = 16 }\n[student]\nsamples = 512\nppo = { envs = 16 }\n",
}
COMMANDS = {
    "help": "--help",
    "status": "status",
    "show": "show clip_0",
    "verify": "verify",
    "view": "view clip_0 --save clip.png",
    "filter": "filter --config strict.toml",
    "filter again": "filter --config strict.toml",
    "report": "report report.html",
    "export mujoco": "export mujoco out",
    "export intermimic": "export intermimic out",
    "export smplx": "export smplx out",
    "refine": "refine --clips clip_0",
    "teachers": "refine --clips clip_0 --teachers 1 --config tiny.toml",
    "distill": "distill --clips clip_0 --config tiny.toml",
    "evaluate": "evaluate student --clips clip_0",
    "export policy": "export policy out",
    "prune": "prune",
}
# The command itself, with a clock around whichever call it makes.
CLOCKED = """
import pathlib, time, hoirefine
from hoirefine_cli.app import main
lazy = hoirefine.__getattr__
def clocked(name):
    def call(*arguments, **options):
        start = time.monotonic()
        result = lazy(name)(*arguments, **options)
        pathlib.Path("call.json").write_text(str(time.monotonic() - start))
        return result
    return call if name in dir(hoirefine) and name.islower() else lazy(name)
hoirefine.__getattr__ = clocked
main()
"""


def enlarge(small: Workspace, path: Path, clips: int) -> None:
    large = Workspace(path, create=True)
    shutil.copytree(small.files.folder, large.files.folder)
    for kind in CLIP_KINDS:
        artifact = small.artifact(kind)
        copies = zip(range(clips), cycle(artifact.entries.values()))
        entries = [replace(entry, name=f"clip_{number}") for number, entry in copies]
        parents = [large.artifact(parent) for parent in PARENTS.get(kind, ())]
        large.publish(kind, entries, parents, artifact.header.settings, artifact.header.seed)


def measure(folder: Path, command: str) -> str:
    """Seconds of the command, of its call and of CPU, and the megabytes of the largest process."""
    (folder / "call.json").write_text("0")
    start, program = time.monotonic(), [sys.executable, "-c", CLOCKED, *command.split()]
    with (folder / "log").open("w") as log:
        _, status, usage = os.wait4(subprocess.Popen(program, cwd=folder, stdout=log, stderr=log).pid, 0)
    seconds, call = time.monotonic() - start, json.loads((folder / "call.json").read_text())
    shutil.rmtree(folder / "out", ignore_errors=True)
    failure = (folder / "log").read_text()[-300:] if status else ""
    return f"{seconds:8.2f} {call:8.2f} {usage.ru_utime + usage.ru_stime:8.2f} {usage.ru_maxrss / 1024:8.0f} {failure}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clips", type=int, nargs="+", default=[1, 36, 6000])
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS)
    arguments = parser.parse_args()
    os.environ.pop("HOIREFINE_WORKSPACE", None)
    for clips in arguments.clips:
        with tempfile.TemporaryDirectory() as scratch:
            enlarge(Workspace(arguments.workspace), Path(scratch, "hoirefine-data"), clips)
            for name, text in SETTINGS.items():
                Path(scratch, name).write_text(text)
            print(f"{f'{clips} clips':20}", *(f"{title:>8}" for title in ("command", "call", "CPU", "MB")))
            for name in arguments.only:
                print(f"{name:20}", measure(Path(scratch), COMMANDS[name]), flush=True)


if __name__ == "__main__":
    main()
