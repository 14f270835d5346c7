"""Players that see only the observation, and so can run where the simulator does not."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from .games import Games
from .observe.observation import Observation


class Decisions(NamedTuple):
    """A decider's answers for B games. A script gives only the (B,) actions."""

    actions: np.ndarray
    probabilities: np.ndarray | None = None
    """The policy's probability of each action, as (B, actions)."""
    values: np.ndarray | None = None
    """The deliveries expected still to come."""


class Decider(ABC):
    """A `Player` made from a function of the observation."""

    origin: str
    """What it is, with no path or address, for a corpus to record."""

    @abstractmethod
    def decide(self, observation: Observation) -> Decisions:
        """Choose an action for each game of `observation`, which is a batch that is not cropped."""

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """Observe the games at `rows`, and return an action's index for each."""
        return self.decide(games.observe(rows)).actions


class ExplainingDecider(Decider):
    """A `Decider` that also gives probabilities and values, which the window shows."""

    def explain(self, games: Games, row: int) -> tuple[np.ndarray, float]:
        """Return one game's (actions,) probabilities, and the deliveries expected still to come."""
        _, probabilities, values = self.decide(games.observe([row]))
        assert probabilities is not None
        assert values is not None
        return probabilities[0], float(values[0])
