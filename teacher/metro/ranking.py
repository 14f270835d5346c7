"""Teachers that can give their best few actions, which cloning turns into a soft label."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ...sim.metro.games import Games
from ...sim.metro.player import Player
from .planner import RANKING, plan_games


class Ranked(NamedTuple):
    """(games, places), best first. An unused place has action -1. A higher score is better."""

    actions: np.ndarray
    scores: np.ndarray


@runtime_checkable
class Ranker(Player, Protocol):
    """It plays the first."""

    def rank(self, games: Games, rows: np.ndarray) -> Ranked: ...


class Planner:
    def rank(self, games: Games, rows: np.ndarray) -> Ranked:
        rankings: Any = np.empty(len(rows), RANKING)
        plan_games(games.states, games.checked(rows), rankings)
        return Ranked(rankings["actions"], rankings["scores"])

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        return self.rank(games, rows).actions[:, 0].astype(np.int64)
