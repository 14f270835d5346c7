"""What it takes to be a player."""

from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeGuard, runtime_checkable

import numpy as np

if TYPE_CHECKING:
    from .games import Games
    from .pixels.game import PixelPlayer


def plays_pixels(player: object) -> "TypeGuard[PixelPlayer]":
    """Return whether a player makes gestures from frames. This loads none of the drawing code."""
    return hasattr(player, "sit_at")


class Player(Protocol):
    """Anything that chooses actions for a batch of metro games."""

    def act(self, games: "Games", rows: np.ndarray) -> np.ndarray:
        """Return an action's index for each of the games at `rows`.

        The choice depends on that game alone: not on the others, nor on earlier calls. Several threads
        may call at once, with different games.
        """
        ...


class Ranked(NamedTuple):
    """Actions and their scores, each (games, places) and best first. An unused place has action -1."""

    actions: np.ndarray
    scores: np.ndarray


@runtime_checkable
class Ranker(Player, Protocol):
    """A teacher that can give its best few actions, which cloning turns into a soft label."""

    def rank(self, games: "Games", rows: np.ndarray) -> Ranked:
        """Return the best actions for each of the games at `rows`. The teacher would play the first."""
        ...
