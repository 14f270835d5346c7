"""`planner` as a player that can also give its best few actions."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...sim.metro.games import Games
from ...sim.metro.player import Ranked
from .planner import RANKING, plan_games
from .recall import RECALL

_RECALLS = WeakKeyDictionary[Games, np.ndarray]()


class Planner:
    """A `Ranker` that scores edits with the flow model."""

    def rank(self, games: Games, rows: np.ndarray) -> Ranked:
        """Return the best few actions and their scores for each of the games at `rows`, best first."""
        rankings: Any = np.empty(len(rows), RANKING)
        recalls: Any = _RECALLS.get(games, ())
        if len(recalls) != len(games):
            recalls = _RECALLS[games] = np.zeros(len(games), RECALL)
        plan_games(games.states, recalls, games.checked(rows), rankings)
        return Ranked(rankings["actions"], rankings["scores"])

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """Return the best action for each of the games at `rows`."""
        return self.rank(games, rows).actions[:, 0].astype(np.int64)
