"""The commands that look for damage and faults."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...store.errors import HeadwayError
from .common import Json, show

app = typer.Typer()
_SOAKED = ["metro", "colony"]


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(help="A corpus, a checkpoint, an evaluation, or a folder of them.")],
    parents: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Also look for parents here. May be repeated.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check an artefact's digests, and those of all that it was made from."""
    from .. import verify

    result = verify.verify(path, parents or ())
    if as_json:
        return show(result, True)
    for each in result["checked"]:
        print(f"ok         {each['kind']:<10}  {each['id'][:12]}  {each['path']}")
    for each in result["unchecked"]:
        print(
            f"unchecked  {each['role']:<10}  {each['id'][:12]}  "
            f"a parent of {each['parent_of']}; give its folder as --parents"
        )


@app.command()
def soak(
    minutes: Annotated[float, typer.Option(min=0.001, max=100_000, help="How long to play.")] = 30,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Picks the games.")] = 0,
    only: Annotated[str | None, typer.Option(help="metro or colony.", show_default="both")] = None,
    as_json: Json = False,
) -> None:
    """Play the metro and the colony in every setting, with bounds checks and every invariant on."""
    games = [only.strip().lower()] if only else _SOAKED
    if games[0] not in _SOAKED:
        raise HeadwayError(f"unknown game {games[0]!r:.40}; choose from {', '.join(_SOAKED)}")
    if math.isnan(minutes):
        raise HeadwayError("--minutes is not a number; give one such as 5")
    command = [sys.executable, "-m", "headway.tools.soak", str(minutes), str(seed), *games]
    child = subprocess.run(command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, stdout=subprocess.PIPE)
    if child.returncode:
        raise HeadwayError(f"the soak hung or crashed, with status {child.returncode}; please report it")
    result = json.loads(child.stdout)
    if "fault" in result:
        raise HeadwayError(result["fault"])
    show(result, as_json)
