"""Choosing tiles for buildings in the home room."""

from ...sim.colony.actions.routes import AROUND, on_edge, range_between
from ...sim.colony.actions.state import Game
from ...sim.colony.engine.construction import tile_takes
from ...sim.colony.engine.names import DIRECTIONS, NONE, ROOM_TILES, SOLID, SOLID_SITE, SWAMP, Kind
from ...sim.colony.engine.state import World
from ...sim.colony.engine.tiles import find, passable
from ...sim.compiled.jit import kernel
from ...sim.compiled.records import Array

DEPOT_RANGE = 2
"""From this range of the controller, every tile beside the depot is near enough to upgrade from."""
_EXTENSION_RANGE = 3
_SEAT_WORTH = 3
"""A further open tile beside the depot is worth this many tiles of hauling."""


@kernel
def _is_open(w: World, tile: int, direction: int) -> bool:
    return passable(w.ground[tile + AROUND[1 + (direction - 1) % DIRECTIONS]])


@kernel
def _cuts_nothing_off(w: World, tile: int) -> bool:
    """Return whether the open tiles around one all stay joined without it, and no building loses a side."""
    runs = 0
    for direction in range(1, DIRECTIONS + 1):
        near, straight = tile + AROUND[direction], direction % 2 == 1
        if w.ground[near] & (SOLID | SOLID_SITE):
            is_extension = find(w, near, Kind.EXTENSION) != NONE or w.ground[near] & SOLID_SITE != 0
            if straight or not is_extension:
                return False
        if _is_open(w, tile, direction) and not _is_open(w, tile, direction + 1):
            runs += not (straight and _is_open(w, tile, direction + 2))  # a creep can cut a corner
    return runs <= 1


@kernel
def extension_tile(g: Game, centre: int, distances: Array[int]) -> int:
    """Return a tile that is in nobody's way, a little apart from `centre` and low in `distances`, or NONE."""
    w, best, least = g.world, NONE, 0
    for tile in range(ROOM_TILES):
        apart = range_between(tile, centre)
        if apart < _EXTENSION_RANGE - 1 or distances[tile] == NONE:
            continue
        cost = 4 * abs(apart - _EXTENSION_RANGE) + distances[tile]
        if (
            (best == NONE or cost < least)
            and tile_takes(w, tile, Kind.EXTENSION)
            and _cuts_nothing_off(w, tile)
        ):
            best, least = tile, cost
    return best


@kernel
def depot_tile(g: Game) -> int:
    """Return a tile by the controller for haulers to bring energy to: roomy, and towards the spawn."""
    w, best, least = g.world, NONE, 0
    controller = w.things[w.rooms[0].controller].tile
    for tile in range(ROOM_TILES):
        if range_between(tile, controller) > DEPOT_RANGE or g.from_spawn[tile] == NONE:
            continue
        if passable(w.ground[tile]) and tile_takes(w, tile, Kind.CONTAINER):
            cost = 2 * g.from_spawn[tile]
            for direction in range(1, DIRECTIONS + 1):
                near = tile + AROUND[direction]
                if passable(w.ground[near]) and not on_edge(near):
                    cost -= _SEAT_WORTH * (1 if w.ground[near] & SWAMP else 2)
            if best == NONE or cost < least:
                best, least = tile, cost
    return best
