"""Many games with bounds checks and every invariant on.

Numba reads `NUMBA_BOUNDSCHECK` when it is imported, so `headway soak` runs this in a new process.
"""

import faulthandler
import itertools
import sys
import time
from collections import Counter
from typing import Any

import numpy as np

from ...sim.metro.actions.space import WAIT
from ...sim.metro.city import city_names
from ...sim.metro.games import Games
from ...sim.metro.invariants import broken
from ...sim.metro.settings import GameSettings
from ...sim.seeds import game_seeds
from ...store.errors import HeadwayError
from ...store.progress import Progress
from ...teacher.metro.players import TEACHERS

_SHARE_OF_RANDOM_EDITS = {"random": 0, "greedy": 0, "planner": 0.1}
_GAMES_AT_ONCE = {"random": 256, "greedy": 64, "planner": 8}
_DIFFICULTIES = (1, 3, 10)  # easy games grow large networks
_HANG_SECONDS = 600  # for one step, which may have to compile


def _faults(games: Games, rows: np.ndarray, actions: np.ndarray) -> list[str]:
    """Take one step."""
    seen, before = games.observe(rows), games.states["time_ms"][rows]
    games.step(actions, rows)
    states = games.snapshot(rows)
    laws = {
        "observations are finite": all(np.isfinite(array).all() for array in seen.values()),
        "the mask allows each action": seen["action_mask"][np.arange(len(rows)), actions].all(),
        "the engine allows each action": not states["illegal_actions"].any(),
        "`wait` passes time": ((states["time_ms"] > before) | games.finished[rows])[actions == WAIT].all(),
    }
    return broken(states) + [words for words, holds in laws.items() if not holds]


def play_checked(name: str, settings: GameSettings, seeds: range) -> np.ndarray:
    """Play a game from each seed with the teacher `name`, and check the invariants after every step.

    It returns the final states, or raises a `HeadwayError` that names the first fault.
    """
    games, rng = Games(settings, seeds), np.random.default_rng(seeds.start)
    where = (
        f"{name}, {settings.city.name}, difficulty {settings.difficulty:g}, seeds {seeds[0]} to {seeds[-1]}"
    )
    while len(rows := np.flatnonzero(~games.finished)):
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True, file=sys.__stderr__ or 2)
        try:
            actions = TEACHERS[name].act(games, rows)
            noisy = rng.random(len(rows)) < _SHARE_OF_RANDOM_EDITS[name]
            actions[noisy] = TEACHERS["random"].act(games, rows[noisy])
            faults = _faults(games, rows, actions)
        except IndexError:
            faults = ["indices are in bounds"]
        finally:
            faulthandler.cancel_dump_traceback_later()
        if faults:
            raise HeadwayError(f"the soak broke the law that {faults[0]} ({where}); please report it")
    return games.states


def soak(minutes: float, seed: int) -> dict[str, Any]:
    """Play checked games for `minutes`, and return counts of what was played.

    The teacher that has had the least time plays next, in its next city and difficulty.
    """
    places = [{"city": city} for city in city_names()] + [{"rules": "classic"}]
    settings = [
        GameSettings.model_validate(place | {"difficulty": difficulty})
        for difficulty in _DIFFICULTIES
        for place in places
    ]
    turns = {name: itertools.cycle(settings) for name in _GAMES_AT_ONCE}
    for name in turns:  # compiles, off the clock
        play_checked(name, GameSettings(max_seconds=30), range(1))
    seconds, games = dict.fromkeys(turns, 0.0), Counter(dict.fromkeys(turns, 0))
    events = decisions = stations = stops = trains = 0
    with Progress("soak", round(60 * minutes)) as progress:
        while (elapsed := sum(seconds.values())) < 60 * minutes:
            name, started = min(seconds, key=seconds.__getitem__), time.perf_counter()
            seeds = game_seeds("corpus", games.total(), _GAMES_AT_ONCE[name], seed)
            states = play_checked(name, next(turns[name]), seeds)
            seconds[name] += time.perf_counter() - started
            games[name] += len(seeds)
            events, decisions = (
                events + int(states["events"].sum()),
                decisions + int(states["decisions"].sum()),
            )
            stations = max(stations, int(states["station_count"].max()))
            stops = max(stops, int(states["lines"]["length"].sum(1).max()))
            trains = max(trains, int(states["lines"]["trains"].sum(1).max()))
            progress.advance(round(sum(seconds.values())) - round(elapsed), f"{games.total():,} games")
    return {
        "games": games,
        "seconds": {name: round(each) for name, each in seconds.items()},
        "events": events,
        "decisions": decisions,
        "largest": {"stations": stations, "stops": stops, "trains": trains},
    }
