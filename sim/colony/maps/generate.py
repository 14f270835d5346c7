"""Maps from a seed. They are playable by construction, since every open tile is joined to its room's hub.

Only whole numbers and the raw bits of PCG64 are used, so a seed gives the same map everywhere.
"""

import numpy as np

from .layout import Grids, place_outpost, spawn_places
from .tiles import (
    CONTROLLER,
    HEADINGS,
    PLAIN,
    SIDE,
    SOURCE,
    SPAWN,
    SWAMP,
    WALL,
    Heading,
    count_around,
    flood,
    inside,
    line,
    name_beside,
    opposite,
    range_to,
    walkable,
)

HOME = "W5N5"
_WALL_PERCENT, _SWAMP_PERCENT = (18, 42), (0, 16)
_EXIT_WIDTH, _EXIT_DEPTH, _CORNER = (4, 22), 3, 3
_HUB = (15, 34)
_SOURCE_SEATS, _CONTROLLER_SEATS = (1, 5), (3, 6)
_LANDMARK_MARGIN = 3
_SOURCE_GAP, _CONTROLLER_GAP = 3, 7
"""The least range from a source to another source, and to the controller."""
_SPAWN_RANGE = (3, 16)
"""The spawn is within a range of some source that is drawn from these."""

_Exits = dict[Heading, np.ndarray]


class _Dice:
    def __init__(self, seed: int) -> None:
        self._bits = np.random.PCG64(seed)

    def between(self, lowest: int, highest: int) -> int:
        return lowest + int(self._bits.random_raw()) % (highest - lowest + 1)

    def blobs(self, percent: int, lift: np.ndarray | int = 0) -> np.ndarray:
        """Flag this share of a room, in rounded patches. `lift` makes some tiles likelier."""
        noise = (self._bits.random_raw((SIDE, SIDE)) % 201).astype(np.int64) - 100
        height = count_around(count_around(noise + lift, self.between(1, 3)), self.between(1, 2))
        return np.asarray(height > np.sort(height, axis=None)[-1 - percent * SIDE * SIDE // 100])

    def mark(self, grid: np.ndarray, sign: int, places: np.ndarray) -> bool:
        """Put a sign on one of the places, and return whether there was any."""
        if len(found := np.flatnonzero(places)):
            grid.flat[found[self.between(0, len(found) - 1)]] = sign
        return bool(len(found))

    def exit(self) -> np.ndarray:
        """Flag one or two runs of tiles along a side."""
        flags = np.zeros(SIDE, np.bool_)
        for _ in range(self.between(1, 2)):
            width = self.between(*_EXIT_WIDTH)
            first = self.between(_CORNER, SIDE - _CORNER - width)
            flags[first : first + width] = True
        return flags


def _dig(rock: np.ndarray, start: np.ndarray, hub: tuple[int, int], dice: _Dice) -> None:
    """Open a wandering passage from the `start` tiles towards the hub, until the two are joined."""
    joined, places = flood(~rock, _range_to_hub(hub) == 0), np.flatnonzero(start)
    y, x = divmod(int(places[len(places) // 2]), SIDE)
    while not joined[y, x]:
        rock[y - 1 : y + 2, x - 1 : x + 2] = False
        if dice.between(1, abs(hub[0] - x) + abs(hub[1] - y)) <= abs(hub[0] - x):
            x += 1 if hub[0] > x else -1
        else:
            y += 1 if hub[1] > y else -1


def _range_to_hub(hub: tuple[int, int]) -> np.ndarray:
    """Return each tile's range to the tile at `hub`."""
    steps = np.arange(SIDE, dtype=np.int8)
    return np.asarray(np.maximum(abs(steps[:, None] - hub[1]), abs(steps - hub[0])))


def _terrain(exits: _Exits, dice: _Dice) -> np.ndarray:
    rock = dice.blobs(dice.between(*_WALL_PERCENT), 25 * ~inside(3)) | ~inside(1)
    hub = dice.between(*_HUB), dice.between(*_HUB)
    rock[_range_to_hub(hub) <= 1] = False
    for heading, flags in exits.items():
        for depth in range(_EXIT_DEPTH):
            rock[line(heading, depth)] &= ~flags
        for run in np.split(np.flatnonzero(flags), np.flatnonzero(np.diff(np.flatnonzero(flags)) > 1) + 1):
            mouth = np.zeros_like(rock)
            mouth[line(heading, _EXIT_DEPTH - 1)][run] = True
            _dig(rock, mouth, hub, dice)
    rock |= inside(1) & ~flood(~rock, _range_to_hub(hub) == 0)
    swamp = dice.blobs(dice.between(*_SWAMP_PERCENT)) & inside(1)
    return np.where(rock, WALL, np.where(swamp, SWAMP, PLAIN)).astype(np.uint8)


def _landmarks(grid: np.ndarray, sources: int, dice: _Dice) -> bool:
    """Set the controller and the sources into the rock, and return whether all found a place."""
    seats = count_around(walkable(grid))
    rock = (grid == WALL) & inside(_LANDMARK_MARGIN)
    if not dice.mark(
        grid, CONTROLLER, rock & (seats >= _CONTROLLER_SEATS[0]) & (seats <= _CONTROLLER_SEATS[1])
    ):
        return False
    places = rock & (seats >= _SOURCE_SEATS[0]) & (seats <= _SOURCE_SEATS[1])
    places &= range_to(grid == CONTROLLER)[0] >= _CONTROLLER_GAP
    for _ in range(sources):
        if not dice.mark(grid, SOURCE, places):
            return False
        places &= range_to(grid == SOURCE).min(0) >= _SOURCE_GAP
    return True


def _room(exits: _Exits, sources: int, dice: _Dice, *, home: bool) -> np.ndarray:
    """Draw rooms until one has a place for everything, which the first nearly always has."""
    while True:
        grid = _terrain(exits, dice)
        if not _landmarks(grid, sources, dice):
            continue
        near = range_to(grid == SOURCE).min(0) <= dice.between(*_SPAWN_RANGE)
        if not home or dice.mark(grid, SPAWN, spawn_places(grid) & near):
            return grid


def generate(seed: int, rooms: int, sources: int) -> Grids:
    """Return a home room and `rooms` - 1 of its neighbours, each with a controller and `sources` sources."""
    dice, headings = _Dice(seed), list(HEADINGS)
    joined = [headings.pop(dice.between(0, len(headings) - 1)) for _ in range(rooms - 1)]
    shared = {heading: dice.exit() for heading in joined}

    def dead_ends(taken: list[Heading]) -> _Exits:
        """Real rooms also have exits that lead off the map."""
        return {heading: dice.exit() for heading in HEADINGS if heading not in taken and dice.between(0, 1)}

    grids = {HOME: _room(shared | dead_ends(joined), sources, dice, home=True)}
    for heading in joined:
        exits = {opposite(heading): shared[heading]} | dead_ends([opposite(heading)])
        grids[name_beside(HOME, heading)] = _room(exits, sources, dice, home=False)
    place_outpost(grids)
    return grids
