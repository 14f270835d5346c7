"""A room as a 50 x 50 array of characters, and the geometry that maps need. Arrays are indexed [y, x]."""

import re
from typing import Any

import numpy as np

SIDE = 50
PLAIN, SWAMP, WALL, SOURCE, CONTROLLER, SPAWN, OUTPOST = b".~#SCPO"
LEGEND = ". plain, ~ swamp, # wall, S source, C controller, P spawn, O outpost"
SIGNS = ".~#SCPO"

Heading = tuple[int, int]
HEADINGS: tuple[Heading, ...] = ((0, -1), (1, 0), (0, 1), (-1, 0))
"""North, east, south and west, as steps in x and y."""

ROOM_NAME = re.compile(r"([WE])(\d{1,3})([NS])(\d{1,3})", re.IGNORECASE | re.ASCII)


def place_of(name: str) -> tuple[int, int]:
    """Return a room's column and row in the world. E0S0 is at (0, 0), and W0N0 at (-1, -1)."""
    found = ROOM_NAME.fullmatch(name.upper())
    assert found, name
    across, x, down, y = found.groups()
    return int(x) if across == "E" else -1 - int(x), int(y) if down == "S" else -1 - int(y)


def name_at(x: int, y: int) -> str:
    """Undo `place_of`."""
    return (f"E{x}" if x >= 0 else f"W{-1 - x}") + (f"S{y}" if y >= 0 else f"N{-1 - y}")


def name_beside(name: str, heading: Heading) -> str:
    """Return the name of the next room in one of the `HEADINGS`."""
    x, y = place_of(name)
    return name_at(x + heading[0], y + heading[1])


def line(heading: Heading, depth: int = 0) -> Any:
    """Return the index of the row or column that lies `depth` tiles in from one side of a room."""
    at = depth if sum(heading) < 0 else SIDE - 1 - depth
    return np.s_[:, at] if heading[0] else np.s_[at, :]


def opposite(heading: Heading) -> Heading:
    """Return the heading that leads back."""
    return -heading[0], -heading[1]


def inside(margin: int) -> np.ndarray:
    """Flag the tiles that are at least `margin` tiles in from every side."""
    flags = np.zeros((SIDE, SIDE), np.bool_)
    flags[margin:-margin, margin:-margin] = True
    return flags


def walkable(grid: np.ndarray) -> np.ndarray:
    """Flag the tiles on which a creep can stand."""
    return np.asarray((grid == PLAIN) | (grid == SWAMP) | (grid == OUTPOST))


def count_around(values: np.ndarray, radius: int = 1) -> np.ndarray:
    """Add up the values in the square around each tile, itself included."""
    sums = values.astype(np.int32)
    for _ in range(2):  # down the columns, and then along the rows
        alone = sums.copy()
        for shift in range(1, radius + 1):
            sums[shift:] += alone[:-shift]
            sums[:-shift] += alone[shift:]
        sums = sums.T.copy()
    return sums


def range_to(flags: np.ndarray) -> np.ndarray:
    """Return each tile's range to each flagged tile, as (flagged, 50, 50). A diagonal step counts 1."""
    y, x = np.array(np.divmod(np.flatnonzero(flags), SIDE), np.int16)
    steps = np.arange(SIDE, dtype=np.int16)
    return np.asarray(np.maximum(abs(steps[:, None] - y[:, None, None]), abs(steps - x[:, None, None])))


def flood(open_tiles: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Flag the open tiles inside a room that a creep can walk to from beside a `start` tile, or from one.

    The room is held as the bits of one integer, so that a step in all directions is a few shifts.
    """

    def as_bits(flags: np.ndarray) -> int:
        return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")

    allowed = open_tiles & inside(1)
    passable, reached, before = as_bits(allowed), as_bits(allowed & (count_around(start) > 0)), 0
    while reached != before:
        before, wide = reached, reached | reached << 1 | reached >> 1
        reached = (wide | wide << SIDE | wide >> SIDE) & passable
    packed = np.frombuffer(reached.to_bytes(SIDE * SIDE // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=SIDE * SIDE, bitorder="little").reshape(SIDE, SIDE).astype(np.bool_)


def as_grid(text: str) -> np.ndarray:
    """Turn 50 lines of 50 characters into an array."""
    return np.frombuffer(text.replace("\n", "").encode(), np.uint8).reshape(SIDE, SIDE).copy()


def as_text(grid: np.ndarray) -> str:
    """Undo `as_grid`."""
    return "\n".join(row.tobytes().decode() for row in grid)


def marked(grid: np.ndarray, sign: int) -> list[tuple[int, int]]:
    """List the (x, y) of each tile with this sign, in reading order."""
    return [(place % SIDE, place // SIDE) for place in np.flatnonzero(grid == sign).tolist()]
