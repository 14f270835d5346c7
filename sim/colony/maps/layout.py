"""How a map's rooms join, what can be reached in them, and where a spawn and an outpost fit.

`Grids` has each room's tiles by its name, with the home room first.
"""

from collections.abc import Iterator

import numpy as np

from .tiles import (
    CONTROLLER,
    HEADINGS,
    OUTPOST,
    PLAIN,
    SIDE,
    SOURCE,
    SPAWN,
    Heading,
    count_around,
    flood,
    inside,
    line,
    marked,
    name_beside,
    opposite,
    range_to,
    walkable,
)

Grids = dict[str, np.ndarray]

_OUTPOST_DEPTH = 2
"""The outpost lies this far in from an exit."""
_SPAWN_MARGIN = 4
_SPAWN_CLEARANCE = 3
"""A spawn that is placed for the user keeps this range from the sources, and more from the controller."""


def borders(grids: Grids) -> Iterator[tuple[str, Heading, str]]:
    """Yield each room, heading and neighbour for which the map has both rooms."""
    for name in grids:
        for heading in HEADINGS:
            if (neighbour := name_beside(name, heading)) in grids:
                yield name, heading, neighbour


def reachable(grids: Grids) -> Grids:
    """Flag, in each room, the inner tiles that a creep can walk to from the spawn."""
    starts = {name: grid == SPAWN for name, grid in grids.items()}
    for _ in range(SIDE):  # each round crosses one more border
        reached = {name: flood(walkable(grid), starts[name]) for name, grid in grids.items()}
        before = sum(flags.sum() for flags in starts.values())
        for name, heading, neighbour in borders(grids):
            exits = walkable(grids[name]) & (count_around(reached[name]) > 0)
            starts[neighbour][line(opposite(heading))] |= exits[line(heading)]
        if sum(flags.sum() for flags in starts.values()) == before:
            break
    return reached


def first_fault(grids: Grids) -> str | None:
    """Say why a map with a spawn cannot be played, if it cannot."""
    for name, heading, neighbour in borders(grids):
        here, there = (
            walkable(grids[name])[line(heading)],
            walkable(grids[neighbour])[line(opposite(heading))],
        )
        if (here != there).any():
            at = f"{'y' if heading[0] else 'x'} = {np.argmax(here != there)}"
            return f"the exits of {name} and {neighbour} differ at {at}; make both tiles open, or both walls"
    for name, reached in reachable(grids).items():
        if not reached.any():
            return f"no creep can walk from the spawn into {name}; open a way, or leave the room out"
        beside = count_around(reached) > 0
        for sign, word in ((SOURCE, "source"), (CONTROLLER, "controller"), (OUTPOST, "outpost")):
            for x, y in marked(grids[name], sign):
                if not beside[y, x]:
                    return f"no creep can reach the {word} at ({x}, {y}) in {name}; open a way to it"
    return None


def spawn_places(home: np.ndarray) -> np.ndarray:
    """Flag the plain tiles of a room on which a spawn would be in nobody's way."""
    roomy = (home == PLAIN) & (count_around(walkable(home)) == 9) & inside(_SPAWN_MARGIN)
    clear = range_to(home == SOURCE).min(0) >= _SPAWN_CLEARANCE
    clear &= range_to(home == CONTROLLER).min(0) >= 2 * _SPAWN_CLEARANCE
    return np.asarray(roomy & clear & flood(walkable(home), home == CONTROLLER))


def _mark_lowest(home: np.ndarray, sign: int, places: np.ndarray, costs: np.ndarray) -> bool:
    if places.any():
        home[places] = np.where(np.arange(places.sum()) == costs[places].argmin(), sign, home[places])
    return bool(places.any())


def place_spawn(home: np.ndarray) -> bool:
    """Put the spawn where it is nearest to the sources and the controller. Return whether it found room."""
    ranges = range_to((home == SOURCE) | (home == CONTROLLER))
    return _mark_lowest(home, SPAWN, spawn_places(home), ranges.sum(0))


def place_outpost(grids: Grids) -> bool:
    """Put the outpost near the middle of an exit to another room, or with none far from the spawn."""
    name, home = next(iter(grids.items()))
    places = (home == PLAIN) & flood(walkable(home), home == SPAWN) & inside(_OUTPOST_DEPTH)
    exits = np.zeros_like(places)
    for heading in [heading for room, heading, _ in borders(grids) if room == name][:1]:
        exits[line(heading)] = walkable(home)[line(heading)]
    if not exits.any():
        return _mark_lowest(home, OUTPOST, places, -range_to(home == SPAWN)[0])
    ranges = range_to(exits)
    return _mark_lowest(home, OUTPOST, places, SIDE * ranges.min(0) + ranges.max(0))
