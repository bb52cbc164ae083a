"""The commands `distill` and `evaluate`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

import hoirefine
from hoirefine.stages.wording import count, duration

from .options import Clips, Config, Jobs, Json, Preset, Seed, Workspace
from .output import MOST_ROWS, bare, faults, finish, say, some, table

if TYPE_CHECKING:
    from hoirefine.learning.scoring import Score
    from hoirefine.stages.distill import DistillSummary
    from hoirefine.stages.evaluate import Evaluation, Section
    from hoirefine.stages.policy import PolicyFiles

Sim = Annotated[
    Literal["auto", "mujoco", "warp", "isaacgym"], Option(help="What to train in. auto is Warp if there is a GPU.")
]
IsaacPython = Annotated[Path | None, Option(metavar="PATH", help="The Python 3.8 that has Isaac Gym.")]
COUNTS = {"score": "every attempt", "best_of_many": "best of many, as published"}

app = typer.Typer()


@app.command()
def distill(
    workspace: Workspace = None,
    body: Annotated[
        str | None, Option(metavar="NAME", help="human, g1, or a robot's TOML map. Default: that of the last refine.")
    ] = None,
    body_file: Annotated[
        Path | None, Option(metavar="FILE.xml", help="The robot's MJCF, unless the workspace has it.")
    ] = None,
    minutes: Annotated[float | None, Option(metavar="M", help="The whole budget. Default: 60.")] = None,
    network: Annotated[Literal["transformer", "mlp"] | None, Option(help="Default: transformer.")] = None,
    split: Annotated[
        str | None, Option(metavar="paper|publisher|FILE", help="The test clips. Default: the paper's, if any.")
    ] = None,
    test_subject: Annotated[list[str] | None, Option(metavar="NAME", help="Hold this subject out. Repeatable.")] = None,
    preset: Preset = "default",
    sim: Sim = "auto",
    isaac_python: IsaacPython = None,
    clips: Clips = None,
    config: Config = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Train one student for all kept clips, from their teachers."""
    report = hoirefine.distill(
        workspace=workspace,
        body=body,
        body_file=body_file,
        minutes=minutes,
        network=network,
        split=split,
        test_subjects=test_subject or (),
        preset=preset,
        sim=sim,
        isaac_python=isaac_python,
        clips=clips,
        config=config,
        seed=seed,
        jobs=jobs,
    )
    finish(report, _distilled, json)


@app.command()
def evaluate(
    what: Annotated[Literal["teachers", "student"], Argument(help="Which controllers.")],
    workspace: Workspace = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="PATH", help="A student's file, or its workspace. Default: the latest here.")
    ] = None,
    mass_scale: Annotated[float, Option(metavar="K", help="Make the student's objects K times as heavy.")] = 1.0,
    randomise: Annotated[
        bool, Option("--randomise", help="Draw each attempt's masses, friction, gains and delay as --config says.")
    ] = False,
    export: Annotated[
        Path | None, Option(metavar="OUT", file_okay=False, help="Write each clip's first attempt for MuJoCo.")
    ] = None,
    preset: Preset = "default",
    clips: Clips = None,
    config: Config = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Measure success, duration and errors over many noisy attempts at each clip."""
    report = hoirefine.evaluate(
        what,
        workspace=workspace,
        checkpoint=checkpoint,
        mass_scale=mass_scale,
        randomise=randomise,
        export=export,
        preset=preset,
        clips=clips,
        config=config,
        seed=seed,
        jobs=jobs,
    )
    finish(report, _evaluated, json)


def policy_files(report: "PolicyFiles") -> None:
    say(f"Wrote {report.onnx}, its description {report.description.name}, and {report.weights.name}.", "bold")


def _distilled(report: "DistillSummary") -> None:
    if report.held_out:
        say(f"Held out: {some([bare(clip) for clip in report.held_out])}.")
    for cause, clips in Counter(report.unused.values()).most_common(MOST_ROWS):
        say(f"Not trained on {count(clips, 'clip')}: {cause.rstrip('.')}.")
    say(f"{report.samples:,} samples in {duration(report.seconds)}. Its best check had {report.success:.0%} success.")
    say(f"Weights: {report.weights}")
    say(
        f"{report.artifact}: {count(len(report.trained_on), 'clip')}. Measure it with `hoirefine evaluate student`.",
        "bold",
    )


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _cells(score: "Score") -> list[str]:
    errors = ("" if error is None else f"{100 * error:.1f}" for error in (score.e_h, score.e_o))
    return [f"{score.success:.1%}", f"{score.frames:.1f}", f"{score.seconds:.2f}", *errors]


def _section(section: "Section", headline: str) -> None:
    headings, overall = ("Success", "Frames", "Seconds", "E_h cm", "E_o cm"), section.overall
    say(f"{section.name.capitalize()}: {count(len(section.clips), 'clip')}, {COUNTS[headline]}", "bold")
    rows = [
        (bare(clip), f"{result.frames:.0f}", *_cells(getattr(result, headline)), _share(result.passing))
        for clip, result in section.clips.items()
    ]
    table(("Clip", "Length", *headings, "Pass filter"), rows[:MOST_ROWS], numbers=True)
    if len(rows) > MOST_ROWS:
        say(f"... and {len(rows) - MOST_ROWS} more, which --json lists.")
    totals = [(COUNTS["score"], *_cells(overall.score), _share(overall.passing))]
    others = {COUNTS["best_of_many"]: overall.best_of_many} | overall.baselines
    totals += [(name, *_cells(score), "") for name, score in others.items()]
    table((f"Overall, of {overall.frames:.1f} frames", *headings, "Pass filter"), totals, numbers=True)
    faults(section.faults, {})


def _evaluated(report: "Evaluation") -> None:
    for section in report.sections:
        _section(section, report.headline)
    say(report.protocol + (f" Objects are {report.mass_scale:g} times as heavy." if report.mass_scale != 1 else ""))
    if report.body != "human":
        say(f"The body is {report.body}.")
    if ranges := report.randomised:
        drawn = (f"{name} {low:g} to {high:g}" for name, (low, high) in vars(ranges).items())
        say(f"Each attempt draws: {', '.join(drawn)} s. The filter judges only the true scene.")
    if report.exported:
        say(f"Each clip's first attempt is in {report.exported}.")
