"""Collecting and one epoch of cloning, for a game's usual corpus and for one ten times its size."""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from ...corpus.collector import collect
from ...corpus.config import CollectConfig
from ...pretrain.trainer import pretrain
from ..run_config import run_config

_TIMES = 10
_COLONY_GAMES, _POLE_GAMES = 40, 120
_WHOLE_GAMES = 0.05
"""Below this scale there are two colonies, and their games are short."""


def _seconds_and_megabytes(
    threads: int, games: int, game: dict[str, Any], teacher: Any
) -> tuple[float, float]:
    import resource  # not on Windows, where only this part should fail

    def collect_and_clone(games: int, out: Path) -> None:
        stages = {"collect": {"games": max(2, games)}, "pretrain": {"validation_games": 1, "epochs": 1}}
        config = run_config("quick", None, {"threads": threads, "device": "cpu", "game": game, **stages})
        pretrain(collect(teacher, config.collect, out), config.pretrain, out / "clone")

    with tempfile.TemporaryDirectory() as folder:
        collect_and_clone(2, Path(folder) / "warm-up")
        started = time.perf_counter()
        collect_and_clone(games, Path(folder))
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1 << (20 if sys.platform == "darwin" else 10))


def _compare(threads: int, usual_games: float, game: dict[str, Any], teacher: Any) -> dict[str, float]:
    """Each size has a new process, so that it has a peak of its own."""
    results = []
    for games in (round(usual_games), round(_TIMES * usual_games)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            results.append(pool.submit(_seconds_and_megabytes, threads, games, game, teacher).result())
    (small_seconds, small_peak), (large_seconds, large_peak) = results
    return {
        "small_seconds": small_seconds,
        "large_seconds": large_seconds,
        "time_ratio": large_seconds / small_seconds,
        "small_peak_megabytes": small_peak,
        "large_peak_megabytes": large_peak,
        "memory_ratio": large_peak / small_peak,
    }


def measure_size(threads: int, scale: float) -> dict[str, float]:
    """Measure the metro, with the default number of `planner`'s games and then ten times as many."""
    return _compare(threads, CollectConfig.model_fields["games"].default * scale, {}, "planner")


def measure_size_colony(threads: int, scale: float) -> dict[str, float]:
    """Measure the colony, with 40 of `planner`'s games and then 400."""
    ticks = {"ticks": 500} if scale < _WHOLE_GAMES else {}
    return _compare(threads, _COLONY_GAMES * scale, {"rules": "colony", **ticks}, "planner")


def measure_size_env(threads: int, scale: float) -> dict[str, float]:
    """Measure CartPole, with 60,000 of a script's decisions and then 600,000."""
    return _compare(threads, _POLE_GAMES * scale, {"env": "CartPole-v1"}, balance)


def balance(observation: Any) -> int:
    """Keep CartPole's pole up for all 500 steps."""
    position, speed, angle, spin = observation
    return int(0.1 * position + 0.5 * speed + 10 * angle + 2 * spin > 0)
