"""The commands that look for damage and faults."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Json, show

app = typer.Typer()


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
