"""A batch of games, stepped together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...store.errors import HeadwayError
from ..threads import run_all, slices
from .actions.moves import step_games
from .engine.batch import begin_games, redraw_futures
from .engine.growth import open_spare_start
from .engine.names import Ending
from .engine.state import GAME
from .observe.observation import Observation, observe
from .settings import GameSettings, checked_game
from .snapshots import blank_states, raw, take

Indices = Sequence[int] | np.ndarray


def one_each(values: Indices, rows: np.ndarray) -> np.ndarray:
    """Return a whole number for each of `rows`, as kernels take them."""
    if len(rows) and (kind := np.asarray(values).dtype).kind not in "iu":
        raise ValueError(f"expected whole numbers, got values of type {kind}")
    array = np.require(values, np.int64, ["C", "W"])
    if array.shape != rows.shape:
        raise ValueError(f"expected one value for each of {len(rows)} games, got shape {array.shape}")
    return array


class Games:
    """A batch of games under one `GameSettings`, each at a pause and ready for a decision.

    Methods work on `rows`, which are distinct indices into the batch, or on every game without them.
    `states`, `checked`, `snapshot` and `restore` deal in the engine's own records, and are not public.
    """

    def __init__(self, settings: GameSettings, seeds: Indices, threads: int = 1) -> None:
        self.settings, self.threads = checked_game(settings), threads
        self.states = np.zeros(len(seeds), GAME)
        self._blank = blank_states(self.settings)
        self._all = np.arange(len(seeds))
        self.notes: dict[int, dict[object, Any]] = {}
        """By row, the memories of scripts. They last until that game is restarted or restored."""
        self._check_room()
        self.restart(seeds)

    def _check_room(self) -> None:
        """Refuse a city now, and not in the middle of a job, unless every seed can start in it."""
        if self.settings.rules == "city" and not open_spare_start(take(self._blank)[0]):
            raise self._no_room()

    def _no_room(self) -> HeadwayError:
        return HeadwayError(
            f"{self.settings.city.name} has no room for three stations on one bank near its centre; "
            "move `centre` onto wider land or raise `spread`"
        )

    def __len__(self) -> int:
        return len(self.states)

    def checked(self, rows: Indices | None) -> np.ndarray:
        """Return `rows` as an array of valid indices. Kernels do not check bounds, so this does."""
        if rows is None:
            return self._all
        if len(rows) and (kind := np.asarray(rows).dtype).kind not in "iu":
            raise ValueError(f"expected the indices of games, got values of type {kind}")
        return self._all[np.asarray(rows, np.intp)]

    def _forget(self, rows: np.ndarray) -> None:
        for row in rows.tolist() if self.notes else ():
            self.notes.pop(row, None)

    def restart(self, seeds: Indices, rows: Indices | None = None) -> None:
        """Start a new game in each of `rows`, from one seed each."""
        rows = self.checked(rows)
        seeds = one_each(seeds, rows)
        self._forget(rows)
        raw(self.states)[rows] = raw(self._blank)
        if not begin_games(self.states, rows, seeds):
            raise self._no_room()

    def step(self, actions: Indices, rows: Indices | None = None) -> np.ndarray:
        """Play one action's index in each game, and return the deliveries that followed."""
        chosen = self.checked(rows)
        indices, rewards = one_each(actions, chosen), np.empty(len(chosen), np.int64)
        run_all(
            lambda part: step_games(self.states, chosen[part], indices[part], rewards[part]),
            slices(len(chosen), self.threads),
            self.threads,
        )
        return rewards

    def observe(self, rows: Indices | None = None) -> Observation:
        """Return the games' observations, as fresh arrays with one row for each game."""
        return observe(self.states, self.checked(rows))

    def snapshot(self, rows: Indices | None = None) -> np.ndarray:
        """Return a copy of the games' states."""
        return take(self.states, self.checked(rows))

    def restore(self, snapshots: np.ndarray, seeds: Indices, rows: Indices | None = None) -> None:
        """Carry on from snapshots, each with a new future drawn from its seed."""
        rows = self.checked(rows)
        seeds = one_each(seeds, rows)
        self._forget(rows)
        raw(self.states)[rows] = raw(snapshots)
        redraw_futures(self.states, rows, seeds)

    @property
    def scores(self) -> np.ndarray:
        """The passengers that each game has delivered so far."""
        return self.states["delivered"].astype(np.int64)

    @property
    def lost(self) -> np.ndarray:
        """Whether each game has been lost."""
        return np.asarray(self.states["ending"] != Ending.PLAYING.value)

    @property
    def finished(self) -> np.ndarray:
        """Whether each game has been lost or has reached its time limit."""
        return np.asarray(self.lost | (self.states["time_ms"] >= self.states["rules"]["limit_ms"]))
