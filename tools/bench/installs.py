"""An install of Headway, this one or another, driven through its command line alone."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...store.errors import HeadwayError


@dataclass(frozen=True)
class Install:
    """A Python that has Headway. By default it is this one."""

    python: Path = Path(sys.executable)
    variables: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))

    @staticmethod
    def at(path: Path) -> "Install":
        """Return the install in a virtual environment, given by its folder or its Python."""
        places = [path / "bin/python", path / "Scripts/python.exe", path]
        if not (found := [each for each in places if each.is_file() and os.access(each, os.X_OK)]):
            raise HeadwayError(f"{path} has no Python; give --against a virtual environment that has Headway")
        own_path = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        install = Install(found[0].absolute(), own_path)
        install.run(["--help"])
        return install

    def caching_in(self, folder: Path) -> "Install":
        """Return the same install, with its kernels cached in this folder."""
        return replace(self, variables={**self.variables, "NUMBA_CACHE_DIR": str(folder)})

    def command(self, arguments: Sequence[object]) -> list[str]:
        """Return the command line for `headway` with these arguments."""
        return [str(self.python), "-P", "-m", "headway.tools", *map(str, arguments)]

    def failure(self, arguments: Sequence[object], stderr: str) -> HeadwayError:
        """Return the error for a command that failed."""
        reason = ["no message", *stderr.strip().splitlines()][-1]
        return HeadwayError(f"`headway {arguments[0]}` failed under {self.python} ({reason})")

    def run(self, arguments: Sequence[object]) -> str:
        """Run a command to its end, and return what it printed."""
        job = subprocess.run(
            self.command(arguments), env=self.variables, capture_output=True, text=True, errors="replace"
        )
        if job.returncode:
            raise self.failure(arguments, job.stderr)
        return job.stdout

    def result(self, arguments: Sequence[object]) -> Any:
        """Run a command with `--json`, and return its result."""
        try:
            return json.loads(self.run([*arguments, "--json"]))
        except ValueError:
            raise self.failure(arguments, "it printed no JSON") from None


def times_as_fast(ours: Mapping[str, float], theirs: Mapping[str, float]) -> dict[str, float]:
    """Compare the times and the rates that two installs both report. Above 1, this one is the faster.

    A time to a result is left out unless both came to that result.
    """
    found = {}
    for name in (name for name in ours if ours[name] and theirs.get(name)):
        if not all(each.get(name.removesuffix("seconds") + "passed", True) for each in (ours, theirs)):
            continue
        if "_per_second" in name or "_per_cpu_second" in name:
            found[name] = ours[name] / theirs[name]
        elif name.endswith("seconds") or "us_per_" in name or "ms_per_" in name:
            found[name] = theirs[name] / ours[name]
    return found
