"""The colony's teachers as `Player`s, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...sim.colony.actions.space import ACTION_DTYPE, FACTORS, MAX_UNITS
from ...sim.colony.envs import ColonyEnvs, Player
from ...store.errors import HeadwayError
from .greedy import choose_greedily
from .planner import choose_by_plan
from .random_play import choose_at_random


@dataclass(frozen=True)
class _Script:
    origin: str
    """The name that a corpus records."""
    choose: Callable[[Any, Any, Any], None]

    def act(self, games: ColonyEnvs, rows: np.ndarray) -> np.ndarray:
        actions = np.zeros((len(rows), MAX_UNITS, FACTORS), ACTION_DTYPE)
        self.choose(games.states, games.checked(rows), actions)
        return actions


TEACHERS: dict[str, Player] = {
    "random": _Script("random", choose_at_random),
    "greedy": _Script("greedy", choose_greedily),
    "planner": _Script("planner", choose_by_plan),
}


def load_teacher(name: str) -> Player:
    """Return the teacher of this name."""
    if name not in TEACHERS:
        raise HeadwayError(f"{name} does not play the colony; choose from {', '.join(TEACHERS)}")
    return TEACHERS[name]
