"""Observations: named arrays, padded with zeros, for a batch of B games with room for L lines and S stations.

| Name            | Shape         | Holds                                                       |
|-----------------|---------------|-------------------------------------------------------------|
| game            | B, F          | features; `features.py` names them all                      |
| stations        | B, S, F       |                                                             |
| lines           | B, L, F       |                                                             |
| links           | B, L, S, F    | the link on which a line leaves a station                   |
| pairs           | B, L, S, F    | every drawn line with every open station                    |
| link_ends       | B, L, S       | the station that the link reaches, or -1 for no link        |
| station_present | B, S          |                                                             |
| line_present    | B, L          |                                                             |
| action_mask     | B, actions    | the legal actions, as `actions.space.cropped_actions` lists |
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...threads import share_out
from ..actions.space import action_count
from ..engine.names import MAX_LINES, MAX_STATIONS
from .describe import describe_games
from .features import GAME_ROW, LINE_ROW, LINK_ROW, PAIR_ROW, STATION_ROW

Observation = dict[str, np.ndarray]
Allocator = Callable[[Any, Any], np.ndarray]
"""Called as `np.empty` is."""


class Observer:
    """Observes games into buffers of one size, which every call overwrites."""

    def __init__(
        self, count: int, lines: int = MAX_LINES, stations: int = MAX_STATIONS, empty: Allocator = np.empty
    ) -> None:
        records = {
            "game": empty(count, GAME_ROW),
            "stations": empty((count, stations), STATION_ROW),
            "lines": empty((count, lines), LINE_ROW),
            "links": empty((count, lines, stations), LINK_ROW),
            "pairs": empty((count, lines, stations), PAIR_ROW),
        }
        rest = {
            "link_ends": empty((count, lines, stations), np.int8),
            "station_present": empty((count, stations), np.bool_),
            "line_present": empty((count, lines), np.bool_),
            "action_mask": empty((count, action_count(lines, stations)), np.bool_),
        }
        features = {name: array[..., None].view(np.float32) for name, array in records.items()}
        self.arrays: Observation = features | rest
        self._out = (*records.values(), *rest.values())
        padded = (array for name, array in features.items() if name != "game")
        self._padded = tuple(array.reshape(count, math.prod(array.shape[1:])) for array in padded)

    def __getstate__(self) -> Observation:
        """A copy of a view is no view, so a copy makes its own buffers."""
        return self.arrays

    def __setstate__(self, arrays: Observation) -> None:
        Observer.__init__(self, *arrays["link_ends"].shape)
        for name, array in arrays.items():
            self.arrays[name][...] = array

    def fill(self, states: np.ndarray, rows: np.ndarray, part: slice | None = None) -> Observation:
        """Observe `states[rows]`, or only `part` of those rows. The games must fit the buffers."""
        if part is None:
            describe_games(states, rows, self._out, self._padded)
        else:
            out, padded = (tuple(array[part] for array in group) for group in (self._out, self._padded))
            describe_games(states, rows[part], out, padded)
        return self.arrays


def observe(
    states: np.ndarray, rows: np.ndarray, *, crop: bool = False, threads: int = 1, empty: Allocator = np.empty
) -> Observation:
    """Observe `states[rows]` into fresh arrays. Cropping leaves only the room that the largest game needs."""
    lines, stations = MAX_LINES, MAX_STATIONS
    if crop:
        lines, stations = (int(states[name][rows].max(initial=1)) for name in ("line_count", "station_count"))
    observer = Observer(len(rows), lines, stations, empty)
    if threads == 1:
        return observer.fill(states, rows)
    share_out(lambda part: observer.fill(states, rows, part), len(rows), threads)
    return observer.arrays
