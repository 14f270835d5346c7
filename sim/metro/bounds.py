"""The range of each count and index in a state. Kernels check no bounds, so readers do."""

from collections.abc import Mapping

import numpy as np

from .engine.names import (
    CLASSIC_LINES,
    CLASSIC_QUEUE,
    CLASSIC_SEATS,
    CLASSIC_STATIONS,
    MAX_LINES,
    MAX_QUEUE,
    MAX_STATIONS,
    MAX_TRAINS,
    NONE,
    SHAPES,
    Phase,
    Upgrade,
)

_RANGES = {
    "offers": (0, max(Upgrade)),
    "line_count": (1, MAX_LINES),
    "station_count": (1, MAX_STATIONS),
    "train_slots": (0, MAX_TRAINS),
    "stations.shape": (0, SHAPES - 1),
    "stations.waiting": (0, MAX_QUEUE),
    "stations.queue": (0, SHAPES - 1),
    "lines.length": (0, MAX_STATIONS),
    "lines.trains": (0, MAX_TRAINS),
    "trains.phase": (0, max(Phase)),
    "trains.direction": (0, 1),
}
_CLASSIC_RANGES = _RANGES | {
    "line_count": (1, CLASSIC_LINES),
    "station_count": (1, CLASSIC_STATIONS),
    "train_slots": (0, CLASSIC_LINES),
    "stations.waiting": (0, CLASSIC_QUEUE),
    "lines.length": (0, CLASSIC_STATIONS),
    "trains.load": (0, CLASSIC_SEATS),
    "classic.services.wanted": (0, SHAPES - 1),
    "classic.services.length": (0, CLASSIC_STATIONS),
    "classic.services.stops": (0, CLASSIC_STATIONS - 1),
}
_COUNTED_BY = {
    "lines.stops": "station_count",
    "lines.place": "station_count",
    "trains.origin": "station_count",
    "trains.stop": "station_count",
    "trains.line": "line_count",
}


def out_of_bounds(columns: Mapping[str, np.ndarray], *, classic: bool) -> str | None:
    """Return the name of a column that would lead a kernel astray, if any. Each has a row for each game."""
    for name, (low, high) in (_CLASSIC_RANGES if classic else _RANGES).items():
        if not low <= columns[name].min() <= columns[name].max() <= high:
            return name
    for name, count in _COUNTED_BY.items():
        indices = columns[name].reshape(len(columns[count]), -1)
        if indices.min() < NONE or (indices.max(1) >= columns[count]).any():
            return name
    return None
