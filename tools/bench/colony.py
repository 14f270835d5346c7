"""Whole colony games, and the official engine's speed on the same games."""

import logging
import time
from collections.abc import Iterator

import numpy as np

from ...sim.colony.envs import ColonyEnvs
from ...sim.colony.official.envs import OfficialEnvs
from ...sim.colony.settings import ColonySettings
from ...sim.colony.task import ColonyTask
from ...sim.protocol import Seeds
from ...sim.seeds import game_seeds
from ...store.errors import HeadwayError
from ...teacher.colony.players import TEACHERS
from .timing import rate

_GAMES = 10
_STRETCHES = 40
_STRETCH_STEPS = 10
_WARM_UP_STEPS = 100
"""Node compiles the code that runs often, and is not timed until it has."""
_ONLY = np.arange(1)


def _play(envs: ColonyEnvs, steps: int) -> int:
    """Let `planner` take this many steps in every game of a batch, and return the ticks that passed."""
    rows = np.arange(len(envs.states))
    before = envs.clock(rows).sum()
    for _ in range(steps):
        envs.step(rows, envs.ask(TEACHERS["planner"], rows))
    return int(envs.clock(rows).sum() - before)


def _whole_games(task: ColonyTask, seeds: Seeds) -> float:
    """Play games from making their maps to their ends, in the batches that `eval` uses."""
    batches = (
        seeds[first : first + task.games_at_once] for first in range(0, len(seeds), task.games_at_once)
    )
    return sum(_play(task.envs(batch), task.typical_steps) for batch in batches)


def _moments(task: ColonyTask, seeds: Seeds, count: int) -> Iterator[np.ndarray]:
    """Yield snapshots at evenly spaced times from a game's start to its end, taking the games in turn."""
    envs, played = task.envs(seeds), 0
    for index in range(count):
        due = round((index + 0.5) / count * (task.typical_steps - _STRETCH_STEPS))
        _play(envs, due - played)
        played = due
        yield envs.snapshot(_ONLY + index % len(seeds))


def _official_rates(official: OfficialEnvs, moments: list[np.ndarray], scale: float) -> dict[str, float]:
    """Play on from each moment. The player, the executor and the pipe to Node are not timed.

    A `tick` is the engine's cleaning of the intents, a fresh copy of each room, and its `processor`.
    """
    official.restore(_ONLY, moments[len(moments) // 2], None)
    _play(official, max(1, round(_WARM_UP_STEPS * min(1, scale))))
    official.engine.cpu_seconds.clear()
    ticks = 0
    for moment in moments:
        official.restore(_ONLY, moment, None)
        ticks += _play(official, _STRETCH_STEPS)
    return {part: ticks / seconds for part, seconds in official.engine.cpu_seconds.items()}


def measure_colony(threads: int, scale: float) -> dict[str, float]:
    """Time whole `planner` games on one core, and the official engine on stretches from all through them."""
    task = ColonyTask(ColonySettings())
    seeds = game_seeds("validation", 0, max(1, round(_GAMES * scale)))
    ours = rate(lambda: _whole_games(task, seeds), time.process_time)
    try:
        official = OfficialEnvs(task.game, seeds[:1])
    except HeadwayError as error:
        logging.getLogger("headway").warning("The official engine is not timed: %s", error)
        return {"ticks_per_cpu_second": ours}
    with official.engine:
        moments = list(_moments(task, seeds, max(1, round(_STRETCHES * scale))))
        theirs = _official_rates(official, moments, scale)
    return {
        "ticks_per_cpu_second": ours,
        "official_ticks_per_cpu_second": theirs["tick"],
        "times_official": ours / theirs["tick"],
        "times_official_processor_alone": ours / theirs["processor"],
    }
