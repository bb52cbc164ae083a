"""The `hoirefine` command. Stages are imported when they run, so that `--help` is quick."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import hoirefine
from hoirefine.errors import ConfigError, HoirefineError

from . import inspection, learning, summaries, viewing
from .options import BodyModels, Clips, Config, From, Jobs, Json, Preset, Ray, Seed, Workspace
from .output import complain, finish


class Interrupted(BaseException):
    """Ctrl-C. Typer would end on a `KeyboardInterrupt` without a word."""


app = typer.Typer(
    help="Repair motion capture of people handling objects, so that a simulator can play it. Start with: demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"hoirefine {version('hoirefine')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    workspace: Annotated[Path, Option("--workspace", "-w", metavar="DIR", help="Where the results go.")] = Path(
        "hoirefine-demo"
    ),
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Generate a few faulty captures, and run every stage on them."""
    report = hoirefine.demo(workspace=workspace, seed=seed, jobs=jobs)
    finish(report, summaries.demo, json, ok=report.exported.done > 0)


@app.command()
def ingest(
    source: Annotated[str, Argument(help="omomo, behave, hodome, imhd, himo, interact, intermimic or arrays.")],
    folder: Annotated[Path, Argument(help="Where the source's files are.")] = Path(),
    objects: Annotated[Path | None, Option(metavar="DIR", help="Meshes. Default: where the source has them.")] = None,
    masses: Annotated[Path | None, Option(metavar="FILE.csv", help="object,mass_kg. Default: estimates.")] = None,
    body_models: BodyModels = None,
    approximate_body: Annotated[
        bool, Option("--approximate-body", help="Where a body model is missing, fit a body. Marks those clips.")
    ] = False,
    fps: Annotated[float | None, Option(metavar="HZ", help="The files' frame rate. Default: the source's.")] = None,
    workspace: Workspace = None,
    clips: Clips = None,
    jobs: Jobs = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Add captures to the workspace."""
    report = hoirefine.ingest(
        source,
        folder,
        objects=objects,
        masses=masses,
        body_models=body_models,
        approximate_body=approximate_body,
        fps=fps,
        workspace=workspace,
        clips=clips,
        jobs=jobs,
        ray=ray,
    )
    finish(report, summaries.ingest, json, ok=report.done > 0)


@app.command()
def contacts(
    workspace: Workspace = None,
    from_: From = None,
    clips: Clips = None,
    config: Config = None,
    jobs: Jobs = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Infer which body parts should touch which object."""
    report = hoirefine.contacts(workspace=workspace, from_=from_, clips=clips, config=config, jobs=jobs, ray=ray)
    finish(report, summaries.contacts, json, ok=report.done > 0)


@app.command()
def refine(
    workspace: Workspace = None,
    effort: Annotated[Literal["fast", "default", "thorough"] | None, Option(help="Trade time for quality.")] = None,
    sample: Annotated[int | None, Option(min=1, metavar="N", help="Try a spread of N clips.")] = None,
    treat_rigid: Annotated[
        list[str] | None, Option(metavar="NAME", help="Plan clips with this soft object too. Repeatable.")
    ] = None,
    body: Annotated[str, Option(metavar="NAME", help="human, g1, or the path of a robot's TOML map.")] = "human",
    body_file: Annotated[
        Path | None, Option(metavar="FILE.xml", help="The robot's MJCF. The workspace remembers it.")
    ] = None,
    teachers: Annotated[int, Option(min=0, metavar="N", help="Then train at most N teachers, by subject.")] = 0,
    minutes: Annotated[
        float | None, Option(metavar="M", help="Bound their training. Default: until they pass or stall.")
    ] = None,
    hands: Annotated[Literal["reduced", "full"] | None, Option(help="full simulates every finger axis.")] = None,
    preset: Preset = "default",
    student: Annotated[
        Path | None, Option(metavar="PATH", help="Try this student first, and plan only where it fails.")
    ] = None,
    sim: learning.Sim = "auto",
    isaac_python: learning.IsaacPython = None,
    from_: From = None,
    clips: Clips = None,
    config: Config = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Find controls with which the simulator plays each clip."""
    report = hoirefine.refine(
        workspace=workspace,
        effort=effort,
        sample=sample,
        treat_rigid=treat_rigid or (),
        body=body,
        body_file=body_file,
        teachers=teachers,
        minutes=minutes,
        hands=hands,
        preset=preset,
        student=student,
        sim=sim,
        isaac_python=isaac_python,
        from_=from_,
        clips=clips,
        config=config,
        seed=seed,
        jobs=jobs,
        ray=ray,
    )
    finish(report, summaries.refine, json, ok=report.judged > 0)


@app.command("filter")
def filter_(
    workspace: Workspace = None,
    from_: From = None,
    clips: Clips = None,
    config: Config = None,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Keep the clips that pass, and say why each other one does not."""
    report = hoirefine.filter(workspace=workspace, from_=from_, clips=clips, config=config, jobs=jobs)
    finish(report, summaries.filtered, json, ok=report.clips > len(report.pending))


@app.command()
def export(
    format: Annotated[
        str,
        Argument(
            help="mujoco (replays), intermimic (its trainer's files), smplx (InterAct's) or policy (the student)."
        ),
    ],
    out: Annotated[Path, Argument(help="The folder to write in.", file_okay=False)],
    body_models: BodyModels = None,
    workspace: Workspace = None,
    from_: From = None,
    clips: Clips = None,
    config: Config = None,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Write the kept clips for other tools. With --from, failed or unrefined ones too, marked as such."""
    if format == "policy":
        if clips or config or jobs or body_models:
            raise ConfigError("--clips, --config, --jobs and --body-models are for clips. A policy takes only --from.")
        finish(hoirefine.export_policy(out, workspace=workspace, from_=from_), learning.policy_files, json)
    report = hoirefine.export(
        format, out, body_models=body_models, workspace=workspace, from_=from_, clips=clips, config=config, jobs=jobs
    )
    finish(report, summaries.export, json, ok=bool(report.exported))


app.add_typer(learning.app)
app.add_typer(viewing.app)


@app.command()
def status(workspace: Workspace = None, json: Json = False) -> None:
    """List the artifacts, the rejected clips and what is pending."""
    finish(hoirefine.status(workspace=workspace), inspection.status, json)


@app.command()
def show(
    clip: Annotated[str, Argument(help="Its name, or source/name.")],
    workspace: Workspace = None,
    from_: From = None,
    json: Json = False,
) -> None:
    """Describe one clip: its objects, contacts, rollouts and verdict."""
    finish(hoirefine.show(clip, workspace=workspace, from_=from_), inspection.show, json)


@app.command()
def verify(workspace: Workspace = None, jobs: Jobs = None, json: Json = False) -> None:
    """Check all stored files, and restore those that have a copy."""
    report = hoirefine.verify(workspace=workspace, jobs=jobs)
    finish(report, inspection.verify, json, ok=not report.damage)


@app.command()
def prune(
    workspace: Workspace = None,
    keep: Annotated[
        list[str] | None, Option(metavar="ARTIFACT", help="Keep this one too, such as student@1. Repeatable.")
    ] = None,
    caches: Annotated[
        bool, Option("--caches", help="Also stopped runs, checkpoints, curves and all else that no artifact names.")
    ] = False,
    delete: Annotated[bool, Option("--delete", help="Do it. Without this, nothing changes.")] = False,
    json: Json = False,
) -> None:
    """Say which old artifacts can go and how much space that frees."""
    finish(hoirefine.prune(workspace=workspace, keep=keep or (), caches=caches, delete=delete), inspection.prune, json)


@app.command()
def doctor(
    sim: Annotated[
        str | None, Option(metavar="NAME", help="Check the physics of mujoco, warp, isaacgym or auto instead.")
    ] = None,
    isaac_python: Annotated[Path | None, Option(metavar="PATH", help="The Python 3.8 that has Isaac Gym.")] = None,
    workspace: Workspace = None,
    json: Json = False,
) -> None:
    """Check that this machine can run hoirefine."""
    report = hoirefine.doctor(workspace=workspace, sim=sim, isaac_python=isaac_python)
    finish(report, inspection.doctor, json, ok=report.ok)


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C would cut short the ending of the workers
    raise Interrupted


def main() -> None:
    signal.signal(signal.SIGINT, _interrupt)
    try:
        app()
    except Interrupted:
        complain("Stopped. Finished clips are safe: run the same command again to resume.")
        sys.exit(130)
    except (HoirefineError, OSError) as error:
        complain(f"Error: {error}")
        sys.exit(2 if isinstance(error, ConfigError) else 1)
