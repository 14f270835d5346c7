"""The engine, the vector env and the teachers."""

import functools
import time
from typing import Any

import numpy as np

from ...sim.envs.mini_metro import MiniMetroEnv
from ...sim.envs.vector import MetroVectorEnv
from ...sim.metro.games import Games
from ...sim.metro.player import Player
from ...sim.metro.settings import GameSettings
from ...sim.seeds import game_seeds
from ...sim.threads import run_all, slices
from ...teacher.metro.players import TEACHERS
from ..metro.classic_agent import ClassicAgent
from .timing import rate

_BATCH = 256
_ENVS = 64
_CLASSIC_STEPS = 37_500
_TEACHER_GAMES = {"random": 1024, "greedy": 1024, "planner": 32}


def _play(player: Player, count: int, threads: int = 1) -> float:
    """Whole games, from making their maps to their ends. Gives the game seconds."""
    seeds = game_seeds("validation", 0, count)

    def play_batch(part: slice) -> float:
        games = Games(GameSettings(), seeds[part])
        while len(rows := np.flatnonzero(~games.finished)):
            games.step(player.act(games, rows), rows)
        return float(games.states["time_ms"].sum() / 1000)

    return sum(run_all(play_batch, slices(count, max(threads, count // _BATCH)), threads))


def measure_sim(threads: int, scale: float) -> dict[str, float]:
    """Time the simulator on whole games played by `greedy`, whose own time is included."""
    play = functools.partial(_play, TEACHERS["greedy"], max(threads, round(2048 * scale)))
    one, many = rate(play), rate(lambda: play(threads))
    return {
        "game_seconds_per_cpu_second": rate(play, time.process_time),
        "game_seconds_per_second_on_all_threads": many,
        "speedup_on_all_threads": many / one,
    }


def measure_env(threads: int, scale: float) -> dict[str, float]:
    """Time the vector env on replays of `planner`'s whole games, with observations, masks and restarts."""
    count, seed = max(2, round(_ENVS * scale)), game_seeds("validation", 0, 1)[0]
    env = MetroVectorEnv(count, copy=False, threads=1)
    env.reset(seed=seed)
    script, ended, rows = [], np.zeros(count, np.bool_), np.arange(count)
    while not ended.all():
        script.append(TEACHERS["planner"].act(env.games, rows))
        ended |= env.step(script[-1])[2]

    def replay(env: MetroVectorEnv) -> float:
        env.reset(seed=seed)
        for actions in script:
            env.step(actions)
        return count * len(script)

    variants = {
        "decisions_per_second": env,
        "decisions_per_second_with_copies": MetroVectorEnv(count),
        "decisions_per_second_with_copies_on_one_thread": MetroVectorEnv(count, threads=1),
        "decisions_per_second_on_all_threads": MetroVectorEnv(count, copy=False, threads=threads),
        "decisions_per_second_without_the_timetable": MetroVectorEnv(count, threads=1, timetable=False),
    }
    return {name: rate(functools.partial(replay, variant)) for name, variant in variants.items()}


def measure_classic(threads: int, scale: float) -> dict[str, float]:
    """Time `MiniMetroEnv.step` at 16 ms, observation included, on up to ten minutes of `planner`'s play."""
    env, seed = MiniMetroEnv(dt_ms=16), game_seeds("validation", 0, 1)[0]
    agent, observation, done = ClassicAgent("planner"), env.reset(seed), False
    script: list[dict[str, Any]] = []
    while not done and len(script) < _CLASSIC_STEPS * scale:
        script.append(agent.act(observation))
        observation, _, done, _ = env.step(script[-1])

    def replay() -> float:
        env.reset(seed)
        for action in script:
            env.step(action)
        return len(script)

    return {"mini_metro_env_steps_per_second": rate(replay)}


def measure_teachers(threads: int, scale: float) -> dict[str, float]:
    """Measure how many whole games each quick teacher plays in a second of CPU time."""

    def games(name: str) -> float:
        count = max(1, round(_TEACHER_GAMES[name] * scale))
        _play(TEACHERS[name], count)
        return count

    return {
        f"{name}_games_per_cpu_second": rate(functools.partial(games, name), time.process_time)
        for name in TEACHERS
    }
