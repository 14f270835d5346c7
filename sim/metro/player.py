"""What it takes to be a player."""

from typing import TYPE_CHECKING, Protocol, TypeGuard

import numpy as np

from .games import Games

if TYPE_CHECKING:
    from .pixels.game import PixelPlayer


def plays_pixels(player: object) -> "TypeGuard[PixelPlayer]":
    """Without loading the drawing code."""
    return hasattr(player, "sit_at")


class Player(Protocol):
    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """An action's index for each of the games at `rows`.

        The choice depends on that game alone: not on the others, nor on earlier calls. Several threads
        may call at once, with different games.
        """
        ...
