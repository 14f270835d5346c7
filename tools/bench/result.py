"""Time to a result: from an empty folder and an empty kernel cache, until a run's policy is good.

`headway run` goes with its default settings. At every few updates it is suspended, the clock with it, and its
checkpoint plays validation games. So the same judge serves any install, whatever validation that does itself.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from ...store.errors import HeadwayError
from .installs import Install

_UPDATES_BETWEEN_TRIES = 5
_SECONDS_BETWEEN_LOOKS = 0.05
_EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "gym"
_ENVS = {"lander": "LunarLander-v3", "acrobot": "Acrobot-v1", "taxi": "Taxi-v4"}
_COLONY_GOAL = 33


class Race(NamedTuple):
    """A game, and what its policy must pass."""

    game: list[str]
    """The flags that name it, to `run` and to `eval`."""
    goal: str | float
    """A player, whose mean on the same games is the mark, or the mark itself."""
    games: int
    teacher: str | None = None


def _settings(scale: float) -> str:
    """At full scale, nothing here changes a weight. What follows PPO is cut short, as it is never timed."""
    settings = {"train.checkpoint_every": _UPDATES_BETWEEN_TRIES, "eval.games": 1, "record.seconds": 1}
    if scale < 1:
        sizes = {
            "collect.games": 200,
            "pretrain.validation_games": 16,
            "train.lanes": 128,
            "train.updates": 100,
        }
        settings |= {name: max(2, round(size * scale)) for name, size in sizes.items()} | {
            "pretrain.epochs": 1
        }
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())


def time_to_pass(race: Race, install: Install, threads: int, scale: float) -> dict[str, float]:
    """Run until the policy's mean is above the goal, or until PPO ends. `passed` says which it was.

    Below a scale of 1 the run is a small one, with the usual kernel cache.
    """
    if sys.platform == "win32":
        raise HeadwayError("this part suspends a process, which Windows cannot; run it on Linux or macOS")
    flags = [*race.game, "--threads", threads]

    def mean_of(player: object) -> float:
        games = ["--split", "validation", "--games", max(1, round(race.games * min(1, scale))), "--argmax"]
        return float(install.result(["eval", player, *flags, *games])["players"][0]["mean"])

    goal = mean_of(race.goal) if isinstance(race.goal, str) else race.goal
    found = {"seconds": 0.0, "passed": 0, "updates": 0, "score": 0, "goal": goal}
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile("w+", errors="replace") as log:
        folder = Path(name)
        (folder / "settings.toml").write_text(_settings(scale), "utf-8")
        arguments = ["run", *flags, "--config", folder / "settings.toml", "--out", folder / "run"]
        arguments += ["--teacher", race.teacher] if race.teacher else []
        racer = install.caching_in(folder / "cache") if scale >= 1 else install
        started = time.perf_counter()
        job = subprocess.Popen(
            racer.command(arguments), env=racer.variables, stdout=log, stderr=log, process_group=0
        )
        try:
            while not found["passed"]:
                over = job.poll() is not None or (folder / "run/eval").exists()
                newest = max(folder.glob("run/ppo/checkpoints/[0-9]*"), default=None)
                if newest and int(newest.name) > found["updates"]:
                    _signal(job, signal.SIGSTOP)
                    seconds, score = time.perf_counter() - started, mean_of(newest)
                    found |= {"seconds": seconds, "passed": int(score > goal), "score": score}
                    found["updates"], started = int(newest.name), time.perf_counter() - seconds
                    _signal(job, signal.SIGCONT)
                elif job.returncode:
                    log.seek(0)
                    raise install.failure(arguments, log.read())
                elif over:
                    break
                else:
                    time.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            _signal(job, signal.SIGKILL)
            job.wait()
    return found


def _signal(job: subprocess.Popen[bytes], number: int) -> None:
    """Signal a run together with its helpers."""
    if job.poll() is None:
        os.killpg(job.pid, number)


def measure_result(threads: int, scale: float, install: Install) -> dict[str, float]:
    """Time the metro's run until it passes `planner` on 100 games."""
    return time_to_pass(Race([], "planner", 100), install, threads, scale)


def measure_result_colony(threads: int, scale: float, install: Install) -> dict[str, float]:
    """Time the colony's run until it passes 33 a tick on ten games, two from each start."""
    ticks = ["--ticks", str(max(200, round(20_000 * scale)))] if scale < 1 else []
    game = ["--rules", "colony", "--start", "all", *ticks]
    return time_to_pass(Race(game, _COLONY_GOAL, 10), install, threads, scale)


def measure_result_envs(threads: int, scale: float, install: Install) -> dict[str, float]:
    """Time a run on each of three Gymnasium envs, until it passes its example script on 100 episodes."""
    if not _EXAMPLES.is_dir():
        raise HeadwayError(
            "this part needs the checkout's examples; install it with: pip install --editable ."
        )
    found: dict[str, float] = {}
    for name, env in _ENVS.items():
        teacher = f"{_EXAMPLES / name}.py:act"
        figures = time_to_pass(Race(["--env", env], teacher, 100, teacher), install, threads, scale)
        found |= {f"{name}_{key}": value for key, value in figures.items()}
    return found
