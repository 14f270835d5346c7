"""States as data: blank ones, copies, plain columns and hashes."""

from collections.abc import Mapping

import numpy as np

from ...store.hashing import hash_arrays
from ..compiled.records import columns
from .engine.names import NEVER
from .engine.state import GAME
from .settings import GameSettings, checked_game

_BYTES = np.dtype((np.void, GAME.itemsize))
_CACHES = ("signs",)
_PLAYER_BOOKS = ("edits", "decisions", "illegal_actions", "signals", "rules.limit_ms")
_NOT_VISIBLE = ("rules.", "city.", "future.", *_CACHES)


def raw(states: np.ndarray) -> np.ndarray:
    """Return a view of states as opaque blocks, which NumPy copies far faster than nested fields."""
    return states.view(_BYTES)


def take(states: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Return a copy of some states."""
    taken = raw(states)[rows]
    return (taken.copy() if isinstance(rows, slice) else taken).view(GAME)


def join(parts: list[np.ndarray]) -> np.ndarray:
    """Concatenate arrays of states."""
    return np.concatenate([raw(part) for part in parts]).view(GAME)


def blank_states(settings: GameSettings) -> np.ndarray:
    """Validate the settings, and return a batch of one state that holds only the rules and the city."""
    settings, state = checked_game(settings), np.zeros(1, GAME)
    rules = columns(state["rules"])
    for name, value in settings.rule_values().items():
        rules[name][...] = value
    state["rules"]["limit_ms"] = settings.max_seconds * 1000 if settings.max_seconds else NEVER

    city, water = state["city"], settings.city.water()
    for name in ("tunnels", "max_lines", "station_capacity", "seats", "spread"):
        city[name] = getattr(settings.city, name)
    city["centre_x"], city["centre_y"] = settings.city.centre
    city["waters"] = len(water)
    city["water_ends"][0, : len(water)] = np.cumsum([len(polygon) for polygon in water])
    points = np.array([point for polygon in water for point in polygon]).reshape(-1, 2)
    city["water_x"][0, : len(points)], city["water_y"][0, : len(points)] = points.T
    return state


def _columns_in_use(states: np.ndarray) -> dict[str, np.ndarray]:
    """A `city` game does without the records that only `classic` fills."""
    classic = states["rules"]["classic"]["on"].any()
    return {name: view for name, view in columns(states).items() if classic or "classic." not in name}


def visible_columns(states: np.ndarray) -> dict[str, np.ndarray]:
    """Return views of all that a player can see or work out, apart from the rules and the city."""
    return {name: view for name, view in _columns_in_use(states).items() if not name.startswith(_NOT_VISIBLE)}


def from_visible(
    settings: GameSettings, visible: Mapping[str, np.ndarray], room: np.ndarray | None = None
) -> np.ndarray:
    """Return states that can be observed, and played on once `Games.restore` has drawn them a future.

    With `room`, they are the start of that array.
    """
    count = len(visible["time_ms"])
    states = np.empty(count, GAME) if room is None else room[:count]
    raw(states)[:] = raw(blank_states(settings))
    for name, view in visible_columns(states).items():
        view[...] = visible[name]
    return states


def state_sha256(states: np.ndarray) -> str:
    """Return a hash of the games themselves, the same whether a program or a person made the moves."""
    ignored = (*_CACHES, *_PLAYER_BOOKS)
    return hash_arrays(
        {name: view for name, view in _columns_in_use(states).items() if not name.startswith(ignored)}
    )
