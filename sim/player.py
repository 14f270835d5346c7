"""What it takes to be a player."""

from typing import Protocol

import numpy as np

from .games import Games


class Player(Protocol):
    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """An action's index for each of the games at `rows`.

        The choice depends on that game alone: not on the others, nor on earlier calls. Several threads
        may call at once, with different games.
        """
        ...
