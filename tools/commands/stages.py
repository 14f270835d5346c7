"""The pipeline's commands."""

import typer

app = typer.Typer()
