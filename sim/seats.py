"""What a game offers a user's script, which plays one game at a time."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np


class Seat(NamedTuple):
    """One game, as a script meets it."""

    observation: Any
    extras: dict[str, Any]
    """What a script may also ask for, by naming a parameter after it. Every game has an `env`."""
    notes: dict[object, Any]
    """Players keep their memories here. It is empty when an episode begins."""


@runtime_checkable
class Seats(Protocol):
    """A batch of games that scripts can play."""

    def seats(self, rows: np.ndarray) -> list[Seat]:
        """Return the games at `rows`."""
        ...

    def as_actions(self, choices: list[Any], who: str) -> np.ndarray:
        """Turn a script's answers into an array, or raise an error for the user that names `who`."""
        ...
