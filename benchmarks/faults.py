"""Kill every writing command at random moments, and check what it leaves and what the next run makes of it.

    python benchmarks/faults.py [FOLDER] [--seed 0] [--only NAME ...]

A command is killed at a random time (alone, with its workers, by Ctrl-C, or only a worker), or just before a random
one of its own writes. After each kill: `verify` is clean, no exported clip is half written yet looks whole, and the
next run redoes no finished result and ends as an undisturbed one does. FOLDER keeps the tiny workspaces for next time.
"""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from trials import DISTILL, EXPORTS, INGEST, TEACH, Trial, stages, tree, wait

from hoirefine.stages.batch import Batch
from hoirefine.stages.demo import add_captures
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.recording import long_recording

WITH_WORKERS = ("the command", "a worker", "all", "Ctrl-C", "a write", "a worker")
ALONE = ("a write", "a write", "a write", "the command", "a write", "Ctrl-C")
# The stage that it starts from, the command, and how often and how it is killed.
CASES = {
    "ingest": ("empty", f"{INGEST} --masses ../light.csv", 10, ALONE),
    "contacts": ("raw", "contacts", 8, ALONE),
    "filter": ("refined", "filter", 8, ALONE),
    **{name: (name, f"export {name} out", 8, ALONE) for name in EXPORTS},
    "report": ("again", "report out/report.html", 4, ALONE),
    "prune": ("distilled", "prune --delete", 10, ALONE),
    "refine": ("raw", "refine", 12, WITH_WORKERS),
    "policy": ("distilled", "export policy out", 4, ALONE),
    "evaluate": ("taught", "evaluate teachers --clips sub1_box_000 --export out", 4, ALONE),
    "distill": ("taught", DISTILL, 5, WITH_WORKERS),
    "teachers": ("again", TEACH, 6, WITH_WORKERS),
    "long": ("long", "refine --effort fast", 3, WITH_WORKERS),
    "demo": ("empty", "demo -w w", 2, WITH_WORKERS),
}
MARKS_A_WHOLE_CLIP = ("rollout.npz", "human.npz", "student.onnx", "student.safetensors")


def at_each_write(act: Callable[[int], object]) -> None:
    """Before this process renames or deletes a file that is there."""
    seen = Counter[str]()

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("os.rename", "os.remove") and Path(arguments[0]).exists():
            seen["writes"] += 1
            act(seen["writes"])

    sys.addaudithook(hook)


def kill(trial: Trial, command: str, how: str, seconds: float, write: int) -> bool:
    """Whether the blow landed before the command ended."""
    if how == "a write":
        child = trial.start(command, lambda: at_each_write(lambda n: n == write and os.killpg(0, signal.SIGKILL)))
        return wait(child) == -signal.SIGKILL
    child = psutil.Process(trial.start(command))
    time.sleep(seconds)
    while not (workers := _workers(child)) and how == "a worker" and child.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.05)
    with suppress(ProcessLookupError, psutil.NoSuchProcess):
        if how in ("all", "Ctrl-C"):
            os.killpg(child.pid, signal.SIGKILL if how == "all" else signal.SIGINT)
        for victim in {"the command": [child], "a worker": workers[:1]}.get(how, []):
            victim.kill()
    status = wait(child.pid)
    if how == "a worker" and status:
        raise RuntimeError(f"A worker's death stopped the command: {trial.log.read_text()[-500:]}")
    deadline = time.monotonic() + 60
    while any(map(_is_alive, workers)):
        if time.monotonic() > deadline:
            raise RuntimeError("A worker outlived its command.")
        time.sleep(0.05)
    return bool(workers if how == "a worker" else status)


def _workers(command: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [child for child in command.children() if "popen_loky" in " ".join(child.cmdline())]
    return []


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


def finished(trial: Trial) -> dict[Path, tuple[int, int]]:
    """When each result was written. A run's progress and its clock are meant to be written again."""
    paths = (*trial.workspace.glob("index/*/[!.]*"), *trial.workspace.glob("artifacts/*.jsonl"))
    return {p: (p.stat().st_ino, p.stat().st_mtime_ns) for p in paths if b'"seconds":' not in p.read_bytes()}


def half_written(out: Path, versions: list[Path]) -> Iterator[str]:
    """Clips that look whole, or that the index lists, and are in no export that ran to its end."""

    def visible(path: Path) -> object:
        return path.read_bytes() if path.is_file() else {k: v for k, v in tree(path).items() if k[0] != "."}

    def rows(folder: Path) -> dict[str, object]:
        return dict(json.loads((folder / "index.json").read_text())["clips"]) if any(folder.glob("index.json")) else {}

    clips = {path.parent for mark in MARKS_A_WHOLE_CLIP[:2] for path in out.rglob(mark)} | {*out.glob("motions/*.pt")}
    for clip in clips:
        same = [each for each in versions if visible(each / clip.relative_to(out)) == visible(clip)]
        if not any(rows(out).get(clip.stem) in (None, rows(each).get(clip.stem)) for each in same):
            yield f"{clip} is half written"
    if any(map(Path.exists, (out / mark for mark in MARKS_A_WHOLE_CLIP[2:]))):
        own = {name: digest for name, digest in tree(out).items() if name[0] != "."}
        yield from () if any(own.items() <= tree(each).items() for each in versions) else ["The policy is mixed"]


def problems(trial: Trial, command: str, start: Trial, calm: Trial) -> Iterator[str]:
    yield from ["It left a traceback"] if "Traceback" in trial.log.read_text() else []
    for place in ("out", "w/export"):
        yield from half_written(trial.folder / place, [start.folder / place, calm.folder / place])
    if (trial.workspace / "workspace.json").exists():
        yield from (damage["problem"] for damage in trial.copy("checked").damage())
    before = finished(trial)
    after = finished(trial.run(command))
    if redone := [path for path in before if after.get(path) != before[path] and not command.startswith("prune")]:
        yield f"{len(redone)} finished results were lost or made again"
    if (result := trial.result()) != (wanted := calm.result()):
        yield f"The result differs in {sorted(dict(result.items() ^ wanted.items()))}"
    if Workspace(trial.workspace).names() != Workspace(calm.workspace).names():
        yield f"Other artifacts were made: {Workspace(trial.workspace).names()}"
    if command.startswith("prune") and tree(trial.workspace) != tree(calm.workspace):
        yield "Other files are left"
    yield from (damage["problem"] for damage in trial.damage())


def try_case(name: str, start: Trial, seed: int) -> tuple[Counter[str], int]:
    (_, command, kills, ways), random_, calm = CASES[name], random.Random(f"{seed} {name}"), start.copy("calm")
    tally, begun = calm.folder.with_suffix(".writes"), time.monotonic()
    if wait(calm.start(command, lambda: at_each_write(lambda n: tally.write_text(str(n))))):
        raise RuntimeError(calm.log.read_text())
    seconds, writes, landed, failed = time.monotonic() - begun, int(tally.read_text()), Counter[str](), 0
    while landed.total() < kills:
        how, trial = ways[landed.total() % len(ways)], start.copy("killed")
        moment = random_.uniform(0.1, 1) * seconds, random_.randint(1, writes)
        if not kill(trial, command, how, *moment):
            seconds *= 0.7
            continue
        landed[how] += 1
        if found := list(problems(trial, command, start, calm)):
            failed += 1
            print(f"  {name}, {how}, after {moment[0]:.2f} s or at write {moment[1]}: {'; '.join(found)}")
    return landed, failed


def starting_point(name: str, made: dict[str, Trial]) -> Trial:
    """An export goes over an earlier one of other rollouts."""
    if name in EXPORTS:
        return made["again"].copy("start").run(f"export {name} out --from filtered@1")
    if name == "long":
        start = made["empty"].copy("start")
        wait(start.fork(lambda: add_captures(Batch(Workspace(create=True), 1, progress=False), [long_recording(17)])))
        return start.run("contacts")
    return made[name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments, total, failures = parser.parse_args(), Counter[str](), 0
    with tempfile.TemporaryDirectory() as scratch:
        made = stages((arguments.folder or Path(scratch)).absolute())
        for name in arguments.only:
            landed, failed = try_case(name, starting_point(CASES[name][0], made), arguments.seed)
            total, failures = total + landed, failures + failed
            print(f"{name:12} {landed.total():3} kills, {failed} with a problem")
    print(f"{total.total()} kills, {failures} with a problem: {dict(total)}")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
