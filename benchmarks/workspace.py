"""Time the commands that read a large workspace.

    python benchmarks/workspace.py WORKSPACE [--clips 6000]

WORKSPACE has been refined and filtered. Its clips are listed again under new names, in a temporary copy, until there
are enough. They share their files, which is kind to the disk cache but spares no reading, checking or judging.
"""

import argparse
import resource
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

HOIREFINE = str(Path(sys.executable).with_name("hoirefine"))


def enlarge(small: Workspace, path: Path, clips: int) -> None:
    large = Workspace(path, create=True)
    shutil.copytree(small.files.folder, large.files.folder)
    for kind in CLIP_KINDS:
        artifact = small.artifact(kind)
        copies = zip(range(clips), cycle(artifact.entries.values()))
        entries = [replace(entry, name=f"clip_{number}") for number, entry in copies]
        parents = [large.artifact(parent) for parent in PARENTS.get(kind, ())]
        large.publish(kind, entries, parents, artifact.header.settings, artifact.header.seed)


def measure(label: str, *command: str | Path, repeats: int = 5) -> None:
    def once() -> tuple[float, float]:
        start, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, capture_output=True)
        return time.monotonic() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used

    wall, cpu = min(once() for _ in range(repeats))
    print(f"{label:32} {wall:7.2f} s, {cpu:7.2f} s of CPU (best of {repeats})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clips", type=int, default=6000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path, config = Path(scratch, "workspace"), Path(scratch, "strict.toml")
        enlarge(Workspace(arguments.workspace), path, arguments.clips)
        config.write_text("[filter]\nmean_object_error = 0.03\n")
        measure("--help", HOIREFINE, "--help")
        measure("status", HOIREFINE, "status", "-w", path)
        measure("show", HOIREFINE, "show", "clip_0", "-w", path)
        measure("hoirefine.load", sys.executable, "-c", f"import hoirefine; hoirefine.load('clip_0', {str(path)!r})")
        measure("filter, new thresholds", HOIREFINE, "filter", "--config", config, "-w", path, repeats=1)
        measure("filter, the same again", HOIREFINE, "filter", "--config", config, "-w", path, repeats=1)


if __name__ == "__main__":
    main()
