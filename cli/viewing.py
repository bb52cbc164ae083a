"""The commands `view` and `report`."""

import typer

app = typer.Typer()
