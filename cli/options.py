"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Workspace = Annotated[
    Path | None,
    Option("--workspace", "-w", metavar="DIR", help="Default: $HOIREFINE_WORKSPACE, or ./hoirefine-data."),
]
BodyModels = Annotated[
    Path | None, Option(metavar="DIR", help="SMPL-H and SMPL-X files. Default: $HOIREFINE_BODY_MODELS.")
]
Clips = Annotated[list[str] | None, Option(metavar="GLOB", help="Only the clips that match. Repeatable.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Settings, under [refine], [filter] and so on.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Cores to use. Default: all.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, or auto.")]
Json = Annotated[bool, Option("--json", help="Print one JSON summary in place of the tables.")]
From = Annotated[str | None, Option("--from", metavar="ARTIFACT", help="The input, such as refined@2.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")]
Preset = Annotated[Literal["default", "paper"], Option(help="paper has InterMimic's published settings.")]
