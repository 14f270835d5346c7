"""The teachers as `Player`s."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..sim.games import Games
from ..sim.player import Player
from ..store.errors import HeadwayError
from ..store.settings import unknown
from .greedy import choose_greedily
from .planner import RANKING, plan_games
from .random_play import choose_at_random


class Ranked(NamedTuple):
    """(games, places), best first. An unused place has action -1. A higher score is better."""

    actions: np.ndarray
    scores: np.ndarray


@runtime_checkable
class Ranker(Player, Protocol):
    """A player that can give its best few actions. It plays the first."""

    def rank(self, games: Games, rows: np.ndarray) -> Ranked: ...


@dataclass(frozen=True)
class _Script:
    choose: Callable[[Any, Any, Any], None]

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        self.choose(games.states, games.checked(rows), actions)
        return actions


class _Planner:
    def rank(self, games: Games, rows: np.ndarray) -> Ranked:
        rankings: Any = np.empty(len(rows), RANKING)
        plan_games(games.states, games.checked(rows), rankings)
        return Ranked(rankings["actions"], rankings["scores"])

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        return self.rank(games, rows).actions[:, 0].astype(np.int64)


TEACHERS: dict[str, Player] = {
    "random": _Script(choose_at_random),
    "greedy": _Script(choose_greedily),
    "planner": _Planner(),
}


def load_teacher(name: str) -> Player:
    if name.lower() not in TEACHERS:
        raise HeadwayError(unknown("teacher", name, TEACHERS))
    return TEACHERS[name.lower()]
