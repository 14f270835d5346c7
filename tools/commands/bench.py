"""`headway bench`."""

import importlib
import math
from pathlib import Path
from typing import Annotated, Any

import typer

from ...store.errors import HeadwayError
from .common import Json, Threads, show

app = typer.Typer()

_MODULES = {
    "sim": "simulator",
    "env": "simulator",
    "classic": "simulator",
    "teachers": "simulator",
    "pixels": "pixels",
    "colony": "colony",
    "colony_ppo": "colony_ppo",
    "corpus": "learning",
    "learning": "learning",
    "render": "render",
    "startup": "startup",
    "onnx": "exported",
    "ranks": "scaling",
    "size": "size",
    "size_env": "size",
    "size_colony": "size",
    "sb3": "sb3",
    "grpc": "serving",
    "cold": "startup",
    "result": "result",
    "result_envs": "result",
    "result_colony": "result",
    "peer": "peer",
    "gpu": "gpu",
}
_FROM_OUTSIDE = ("cold", "result", "result_envs", "result_colony")
"""These drive an install by its command line. For any other part, an install runs its own bench."""
_SLOW = ("onnx", "ranks", "size", "size_env", "size_colony", "sb3", "grpc", *_FROM_OUTSIDE, "peer", "gpu")


def _print(part: str, figures: dict[str, float]) -> None:
    if figures:
        show({f"{part}.{name}": f"{x:,.{0 if abs(x) >= 100 else 2}f}" for name, x in figures.items()}, False)


@app.command()
def bench(
    parts: Annotated[
        list[str] | None,
        typer.Argument(help=f"Any of {', '.join(_MODULES)}. By default, not {', '.join(_SLOW)}."),
    ] = None,
    scale: Annotated[float, typer.Option(min=0.001, max=100, help="Multiplies the amount of work.")] = 1.0,
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="VENV", help="Measure the Headway in this virtual environment too, and compare."
        ),
    ] = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Measure speed and memory, on the metro in London unless a part says. Run it on a quiet machine."""
    from ...eval.config import EvalConfig
    from ...store.settings import merged, unknown
    from ..bench.installs import Install, times_as_fast

    chosen = [part.lower() for part in parts] if parts else [part for part in _MODULES if part not in _SLOW]
    for part in chosen:
        if part not in _MODULES:
            raise HeadwayError(unknown("part", part, _MODULES))
    if math.isnan(scale):
        raise HeadwayError("--scale is not a number; give one such as 0.1")
    threads = EvalConfig.parse(merged({}, {"threads": threads}), "flags").threads

    if against and not parts:
        raise HeadwayError("--against needs the parts to compare; name some, such as: cold env")
    other = against and Install.at(against)

    def measure(part: str, install: "Install | None" = None) -> Any:
        if install and part not in _FROM_OUTSIDE:
            return install.result(["bench", part, "--threads", threads, "--scale", scale])[part]
        own = getattr(importlib.import_module(f"...bench.{_MODULES[part]}", __name__), f"measure_{part}")
        if part in _FROM_OUTSIDE:
            return own(threads, scale, install or Install())
        return own() if part == "render" else own(threads, scale)

    results: dict[str, dict[str, float]] = {}
    for part in chosen:
        theirs = measure(part, other) if other else None  # first, as it may have no such part
        found = {part: measure(part)}
        if theirs is not None:
            found |= {f"{part}_against": theirs, f"{part}_times_as_fast": times_as_fast(found[part], theirs)}
        results |= found
        for name in () if as_json else found:
            _print(name, found[name])
    if as_json:
        show({"threads": threads, "scale": scale, **results}, True)
