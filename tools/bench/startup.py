"""How long commands take from a new process, with the kernels cached."""

import functools
import subprocess
import sys

from .timing import rate

_COMMANDS = {"help_seconds": ["--help"], "eval_seconds": ["eval", "greedy", "--games", "10"]}


def _launch(args: list[str]) -> float:
    subprocess.run([sys.executable, "-m", "headway.tools", *args], check=True, capture_output=True)
    return 1


def measure_startup(threads: int, scale: float) -> dict[str, float]:
    """Measure the seconds that `--help` and a short `eval` take, each in a new process."""
    return {name: 1 / rate(functools.partial(_launch, args)) for name, args in _COMMANDS.items()}
