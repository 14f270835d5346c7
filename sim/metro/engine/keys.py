"""64-bit hashes of parts of a game, by which a cache knows that its entry still holds."""

import numpy as np

from ...compiled.jit import kernel
from .chance import mix
from .state import Game, Line


@kernel
def hashed(key: int, value: int) -> int:
    """Return a hash of two numbers. It is signed, since Numba adds an unsigned one to others as a float."""
    return int(np.int64(mix(key, value)))


@kernel
def map_key(g: Game) -> int:
    """Return a hash of the rule set, and of the stations' places, shapes and water."""
    key = int(g.rules.classic.on)
    for s in range(g.station_count):
        station = g.stations[s]
        key += hashed(station.crossings, s + (station.shape << 8) + (station.x << 16) + (station.y << 40))
    return key


@kernel
def track_key(key: int, line: Line) -> int:
    """Return a hash of `key` and a line's track."""
    start = total = hashed(key, line.length + (line.loop << 8))
    for i in range(line.length):
        total += hashed(start, (i << 8) + int(line.stops[i]))
    return total
