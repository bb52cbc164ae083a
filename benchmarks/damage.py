"""Flip a byte in every kind of stored file, fill the disk, move the workspace, and run two commands at once.

    python benchmarks/damage.py [FOLDER] [--seed 0] [--g1 g1.xml] [--only NAME ...]

Each time, `verify` must name just what was damaged, and the same commands again must end as undisturbed ones do.
FOLDER keeps the tiny workspaces for next time, and can be that of faults.py.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from trials import DISTILL, INGEST, TEACH, Trial, stages, wait

from hoirefine.stages.batch import Batch
from hoirefine.stages.demo import add_captures
from hoirefine.store.checkpoints import Checkpoints
from hoirefine.store.decisions import decide
from hoirefine.store.workspace import Workspace
from hoirefine.synthetic.faults import teleported_object
from hoirefine.synthetic.recording import long_recording

Made = dict[str, Trial]


def flipped(
    trial: Trial, paths: Sequence[Path], commands: Sequence[str], wanted: object, rng: random.Random
) -> Iterator[str]:
    for path in paths:
        content = bytearray(path.read_bytes())
        content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        path.write_bytes(content)
    print(f"  flipped {len(paths)} files")
    if wrong := {Path(damage["file"]) for damage in trial.damage()} ^ set(paths):
        yield f"verify is wrong about {sorted(wrong)}"
    yield from ends_as(trial.run(*commands), wanted)


def ends_as(trial: Trial, wanted: object) -> Iterator[str]:
    yield from ["The result differs"] if trial.result() != wanted else []
    yield from (damage["problem"] for damage in trial.damage())


def records(trial: Trial, having: bytes) -> list[Path]:
    return sorted(path for path in Workspace(trial.workspace).index.paths() if having in path.read_bytes())


def every_kind(made: Made, rng: random.Random) -> Iterator[str]:
    trial = made["distilled"].copy("trial")
    opened, root = Workspace(trial.workspace), trial.workspace
    clip, other = rng.sample(list(opened.artifact("refined").entries.values()), 2)
    lessons = [opened.artifact(kind, [kind]).entries[other.id].lesson for kind in ("teachers", "student")]
    assert lessons[0] and lessons[1]
    decide(opened, clip.id, clip.attempts[0].rollout, True)
    commands = f"{INGEST} --masses ../heavy.csv", TEACH, "filter", DISTILL, "export mujoco out"
    wanted = trial.run(*commands).result()
    parts = records(trial, b'{"file":')[0].read_text().split('"')[-2]
    files = [*clip.files, parts, lessons[0].guide, lessons[0].weights, lessons[1].weights]
    paths = [opened.files.path(file) for file in files if file]
    paths += [
        opened.manifest_path(rng.choice(opened.names(kind))) for kind in ("raw", "refined", "teachers", "student")
    ]
    paths += [rng.choice(records(trial, having)) for having in (b'{"entries"', b'"kept"', b'{"seconds"', b'{"weights"')]
    paths += [Checkpoints(run).paths()[0] for run in root.glob("runs/teacher*")]
    yield from flipped(trial, [*paths, root / "workspace.json", root / "decisions.json"], commands, wanted, rng)


def stretches(made: Made, rng: random.Random) -> Iterator[str]:
    trial, capture = made["empty"].copy("trial"), teleported_object(long_recording(5), slice(120, 150))
    wait(trial.fork(lambda: add_captures(Batch(Workspace(create=True), 1, progress=False), [capture])))
    wanted, files = trial.run("refine --effort fast", "export smplx out").result(), Workspace(trial.workspace).files
    named = records(trial, b'"parent":')[0].read_text()
    own = {file for entry in Workspace(trial.workspace).artifact("refined").entries.values() for file in entry.files}
    paths = [files.path(name) for name in files.names() if name in named and name not in own]
    yield from flipped(trial, paths, ["export smplx out"], wanted, rng)


def body(mjcf: Path, made: Made, rng: random.Random) -> Iterator[str]:
    command = f"refine --effort fast --clips sub1_box_000 --body g1 --body-file '{mjcf}'"
    opened = Workspace((trial := made["refined"].copy("trial").run(command)).workspace)
    path = opened.files.path(opened.header(opened.names("refined")[-1]).body_file or "")
    yield from flipped(trial, [path], [command], trial.result(), rng)


def stopped(trial: Trial, child: int, saying: str) -> Iterator[str]:
    status, said = wait(child), trial.log.read_text()
    if status != 1 or saying not in said or "Traceback" in said:
        yield f"It ended with {status}: {said[-1500:]}"


def full_disk(made: Made, rng: random.Random) -> Iterator[str]:
    """A limit on the size of files makes a write fail half-way."""
    for stage, command, then, most in (
        ("empty", f"{INGEST} --masses ../light.csv", "raw", 20_000),
        ("raw", "contacts", "contacts", 1500),
        ("taught", DISTILL, "distilled", 100_000),
    ):
        trial, limit = made[stage].copy("trial"), rng.randrange(most // 2, most)
        child = trial.start(command, partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit)))
        yield from stopped(trial, child, "run the same command again")
        yield from ends_as(trial.run(command), made[then].result())


def moved_in_training(made: Made, rng: random.Random) -> Iterator[str]:
    trial, elsewhere = made["again"].copy("trial"), made["empty"].copy("elsewhere")
    child = trial.start(TEACH)
    while not any(trial.workspace.glob("runs/*/checkpoint*")):
        time.sleep(0.01)
    trial.workspace.rename(elsewhere.workspace)
    yield from stopped(trial, child, "was moved")
    yield from ["The old place was made again"] if trial.workspace.exists() else []
    yield from ends_as(elsewhere.run(TEACH, "filter"), made["taught"].result())


def two_at_once(made: Made, rng: random.Random) -> Iterator[str]:
    for stage, command in (("again", "export smplx out"), ("refined", "filter"), ("taught", DISTILL)):
        wanted = (made["distilled"] if command == DISTILL else made[stage].copy("trial").run(command)).result()
        trial = made[stage].copy("trial")
        if any(map(wait, [trial.start(command) for _ in range(2)])):
            yield f"One `{command}` failed: {trial.log.read_text()[-1500:]}"
        yield from ends_as(trial, wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--g1", type=Path)
    parser.add_argument("--only", nargs="+")
    arguments, failures = parser.parse_args(), 0
    cases: dict[str, Callable[[Made, random.Random], Iterator[str]]] = {
        case.__name__: case for case in (every_kind, stretches, full_disk, moved_in_training, two_at_once)
    }
    cases |= {"body": partial(body, arguments.g1.absolute())} if arguments.g1 else {}
    with tempfile.TemporaryDirectory() as scratch:
        made = stages((arguments.folder or Path(scratch)).absolute())
        for name in arguments.only or cases:
            problems = list(cases[name](made, random.Random(arguments.seed)))
            failures += len(problems)
            print(f"{name:20} {'; '.join(problems) or 'sound'}")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
