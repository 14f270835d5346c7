"""Random legal actions, which a run is measured against."""

import numpy as np

from ...sim.gym.games import Games
from ...sim.gym.restore import random_actions


class RandomPlayer:
    """Draws uniformly from the legal actions, or between a continuous action's bounds."""

    origin = "random"

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """Return an action for each of the envs at `rows`."""
        return random_actions(games, rows)
