"""Observations: named arrays, padded with zeros, for a batch of B games with room for L lines and S stations.

| Name            | Shape         | Holds                                                       |
|-----------------|---------------|-------------------------------------------------------------|
| game            | B, F          | features; `features.py` names them all                      |
| stations        | B, S, F       |                                                             |
| lines           | B, L, F       |                                                             |
| links           | B, L, S, F    | the link on which a line leaves a station                   |
| pairs           | B, L, S, F    | every drawn line with every open station                    |
| ..._ahead       | as above      | game, stations, lines and pairs again, from `timetable.py`  |
| link_ends       | B, L, S       | the station that the link reaches, or -1 for no link        |
| station_present | B, S          |                                                             |
| line_present    | B, L          |                                                             |
| action_mask     | B, actions    | the legal actions, as `actions.space.cropped_actions` lists |
"""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...threads import run_all, slices
from ..actions.space import action_count
from ..engine.names import MAX_LINES, MAX_STATIONS
from .describe import describe_games
from .features import AHEAD, FEATURES, ROWS
from .notes import SURVEYS

Observation = dict[str, np.ndarray]
Allocator = Callable[[Any, Any], np.ndarray]
"""Called as `np.empty` is."""
ROWS_WORTH_A_THREAD = 8


class Observer:
    """Observes games into buffers of one size, which every call overwrites.

    Without the `timetable`, it is faster and leaves out the arrays whose names end in `_ahead`.
    """

    def __init__(
        self,
        count: int,
        lines: int = MAX_LINES,
        stations: int = MAX_STATIONS,
        empty: Allocator = np.empty,
        *,
        timetable: bool = True,
    ) -> None:
        by_pair = (lines, stations)
        shapes = {"game": (), "stations": (stations,), "lines": (lines,), "links": by_pair, "pairs": by_pair}
        sizes = {name: (count, *shape) for name, shape in shapes.items()}
        sizes |= {name: (count * timetable, *shapes[of]) for of, name in AHEAD.items()}
        numbers = {name: empty((*size, len(FEATURES[name])), np.float32) for name, size in sizes.items()}
        records = {name: np.ndarray(sizes[name], ROWS[name], numbers[name]) for name in shapes}
        ahead = {name: np.ndarray(sizes[name], ROWS[name], numbers[name]) for name in AHEAD.values()}
        rest = {
            "link_ends": empty((count, lines, stations), np.int8),
            "station_present": empty((count, stations), np.bool_),
            "line_present": empty((count, lines), np.bool_),
            "action_mask": empty((count, action_count(lines, stations)), np.bool_),
        }
        flat = {
            name: array.reshape(len(array), math.prod(array.shape[1:])) for name, array in numbers.items()
        }
        self.arrays: Observation = {name: numbers[name] for name in records} | rest
        self.arrays |= {name: numbers[name] for name in ahead if timetable}
        self._buffers: tuple[tuple[np.ndarray, ...], ...] = (
            (*records.values(), *rest.values()),
            tuple(flat[name] for name in records if name != "game"),
            tuple(ahead.values()),
            tuple(flat[name] for name in ahead),
        )

    def __getstate__(self) -> Observation:
        """A copy of a view is no view, so a copy makes its own buffers."""
        return self.arrays

    def __setstate__(self, arrays: Observation) -> None:
        Observer.__init__(self, *arrays["link_ends"].shape, timetable=AHEAD["game"] in arrays)
        for name, array in arrays.items():
            self.arrays[name][...] = array

    def fill(
        self,
        states: np.ndarray,
        rows: np.ndarray,
        threads: int = 1,
        kept: np.ndarray | None = None,
        prepare: Callable[[slice], None] | None = None,
    ) -> Observation:
        """Observe `states[rows]`, which must fit the buffers.

        A caller that observes the same games step after step saves work by passing `room_for_surveys`.
        Each thread calls `prepare` on its own part of `rows` and observes that part, while those games are
        in its cache. Then it helps with any other part that has been prepared.
        """
        ready: list[tuple[np.ndarray, int]] = []

        def fill_part(part: slice) -> None:
            if prepare:
                prepare(part)
            ready.append(own := (np.array([part.start], np.int64), part.stop))
            surveys = room_for_surveys(1) if kept is None else kept
            for counter, stop in itertools.chain([own], ready):
                if counter[0] < stop:
                    describe_games(states, rows[:stop], counter, surveys, self._buffers)

        run_all(fill_part, slices(len(rows), min(threads, len(rows) // ROWS_WORTH_A_THREAD)), threads)
        return self.arrays


def room_for_surveys(count: int) -> np.ndarray:
    """Return where `Observer.fill` may keep what it has worked out about this many games."""
    return np.zeros(count, SURVEYS)


def observe(
    states: np.ndarray,
    rows: np.ndarray,
    *,
    crop: bool = False,
    threads: int = 1,
    empty: Allocator = np.empty,
    timetable: bool = True,
) -> Observation:
    """Observe `states[rows]` into fresh arrays. Cropping leaves only the room that the largest game needs."""
    lines, stations = MAX_LINES, MAX_STATIONS
    if crop:
        lines, stations = (int(states[name][rows].max(initial=1)) for name in ("line_count", "station_count"))
    return Observer(len(rows), lines, stations, empty, timetable=timetable).fill(states, rows, threads)
