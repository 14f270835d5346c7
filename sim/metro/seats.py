"""The metro's games as a user's script meets them: one at a time."""

from typing import Any, NamedTuple

import numpy as np

from ...store.errors import HeadwayError
from ..seats import Seat
from .actions.space import ACTIONS, Action
from .games import Games


class OneGame(NamedTuple):
    """What a script is given as its `env`: the batch, and its own game's place in that."""

    games: Games
    row: int


def seats_of(games: Games, rows: np.ndarray) -> list[Seat]:
    """Return the games at `rows`."""
    observation = games.observe(rows)
    return [
        Seat(
            {key: array[place] for key, array in observation.items()},
            {"env": OneGame(games, row)},
            games.notes.setdefault(row, {}),
        )
        for place, row in enumerate(games.checked(rows).tolist())
    ]


def _index(choice: Any, who: str) -> int:
    if isinstance(choice, Action):
        try:
            return choice.to_index()
        except (HeadwayError, TypeError):
            raise HeadwayError(
                f"{who} gave {choice!r}; give just the factors that the verb uses, each in range"
            ) from None
    if isinstance(choice, int | np.integer) and not isinstance(choice, bool) and 0 <= choice < ACTIONS:
        return int(choice)
    raise HeadwayError(f"{who} gave {choice!r:.60}; return an Action, or an index from 0 to {ACTIONS - 1}")


def as_actions(choices: list[Any], who: str) -> np.ndarray:
    """Return the indices of a script's answers, or raise an error for the user that names `who`."""
    return np.array([_index(choice, who) for choice in choices], np.int64)
