"""How long commands take from a new process, with the kernels cached and without."""

import functools
import tempfile
import time
from pathlib import Path

from .installs import Install
from .timing import rate

_COMMANDS = {"help_seconds": ["--help"], "eval_seconds": ["eval", "greedy", "--games", "10"]}


def _launch(args: list[str]) -> float:
    Install().run(args)
    return 1


def measure_startup(threads: int, scale: float) -> dict[str, float]:
    """Measure the seconds that `--help` and a short `eval` take, each in a new process."""
    return {name: 1 / rate(functools.partial(_launch, args)) for name, args in _COMMANDS.items()}


def measure_cold(threads: int, scale: float, install: Install) -> dict[str, float]:
    """Time `headway eval planner best --games 1` once, with an empty kernel cache."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        install.caching_in(Path(folder)).run(["eval", "planner", "best", "--games", 1, "--threads", threads])
        return {"eval_seconds": time.perf_counter() - started}
