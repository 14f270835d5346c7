"""Cached routes. A field holds each tile's cost of walking to one place, and a creep walks down it.

A field depends only on the walls, roads and buildings, never on what was cached before. So the cache is no
part of a snapshot, and a restored game plays on exactly as the original did.
"""

from typing import Annotated

import numpy as np

from ...compiled.jit import kernel
from ...compiled.records import I8, I16, I32, Array, dtype_of
from ..engine.names import (
    DIRECTIONS,
    DX,
    DY,
    MAX_CREEPS,
    MAX_ROOMS,
    NONE,
    ROAD,
    ROOM_TILES,
    SIDE,
    SOLID_SITE,
    SWAMP,
    TILES,
    Side,
)
from ..engine.rules import PLAIN_FATIGUE, ROAD_FATIGUE, SWAMP_FATIGUE
from ..engine.state import World
from ..engine.tiles import is_edge, passable

BLOCKED = 32_767
"""A field's value where no creep can stand. A tile that the search has not come to is negative."""
AROUND = (DY * SIDE + DX).astype(np.int64)
"""What a step in each direction adds to a tile's number."""
WAYS = np.array([1, 3, 5, 7, 2, 4, 6, 8], np.int64)
"""The directions in order of preference. A diagonal step costs no more, but it makes a straight trip a V."""

_FIELDS = 48
_EDGE = 16  # is taken off an unvisited edge tile's value, so that the search can tell it by that alone
_BUCKETS = 16  # a power of two, and more than the dearest step
_HEADROOM = 12  # a search goes this far past the tile that it was asked about
_RANGES = 4
_, _Y, _X = np.indices((MAX_ROOMS, SIDE, SIDE), np.int8).reshape(3, TILES)
_BY_EDGE = (np.minimum(_X, _Y) <= 1) | (np.maximum(_X, _Y) >= SIDE - 2)
_OFFSETS = tuple(AROUND[1:].tolist())
_TILE_BITS = (1 << 14) - 1  # masking a tile with these tells the compiler that it is not negative


class Field:
    """For each tile, the cost of stepping onto it and walking on to within a range of some tile."""

    values: Annotated[Array[I16], TILES]


class Walker:
    """One creep's part in the traffic of the tick in hand."""

    stance: I8
    range: I8
    place: I16  # it works, or wants to be, within `range` of this tile
    going: I16  # the tile that it was told to enter, or NONE
    field: I8  # where its field was last found, which saves a search


class Routes:
    """One game's cache of fields, and the executor's scratch space. All zeros is an empty cache."""

    known: I32  # how many tiles `blank` covers
    layouts: Annotated[Array[I32], MAX_ROOMS]
    blank: Annotated[Array[I16], TILES]  # a field before its search: BLOCKED, or minus the cost of a step
    keys: Annotated[Array[I32], _FIELDS]  # 0 for an unused field
    reaches: Annotated[Array[I32], _FIELDS]  # every value up to this one is filled in
    used: Annotated[Array[I32], _FIELDS]  # the time at which it last was
    fields: Annotated[Array[Field], _FIELDS]
    heads: Annotated[Array[I16], _BUCKETS]  # the search's queue: a list of tiles for each coming cost
    links: Annotated[Array[I16], TILES]
    walkers: Annotated[Array[Walker], MAX_CREEPS]
    ruins: I32  # how many there may be after this tick
    claims: I32
    booked: Annotated[Array[I8], TILES]  # 1 where a creep was told to go on this tick


ROUTES = dtype_of(Routes)


@kernel
def _across(w: World, tile: int) -> int:
    """Return where a creep on an edge tile is put, or NONE if the map ends there."""
    x, y = int(_X[tile]), int(_Y[tile])
    if x == 0 or x == SIDE - 1:
        side, x = Side.WEST if x == 0 else Side.EAST, SIDE - 1 - x
    else:
        side, y = Side.NORTH if y == 0 else Side.SOUTH, SIDE - 1 - y
    room = w.rooms[tile // ROOM_TILES].neighbours[side]
    return NONE if room == NONE else room * ROOM_TILES + y * SIDE + x


@kernel
def on_edge(tile: int) -> bool:
    """Return whether a tile is on the rim of its room."""
    return is_edge(_X[tile], _Y[tile])


@kernel
def range_between(a: int, b: int) -> int:
    """Return the range between two tiles, where a diagonal step counts 1. Across rooms it is `BLOCKED`."""
    a, b = a & _TILE_BITS, b & _TILE_BITS
    apart = max(abs(a % SIDE - b % SIDE), abs(a // SIDE - b // SIDE))
    return apart if a // ROOM_TILES == b // ROOM_TILES else BLOCKED


@kernel
def step_cost(w: World, tile: int) -> int:
    """Return the fatigue for each unit of weight of entering a tile, or 0 if no creep should."""
    ground = w.ground[tile]
    if not passable(ground) or ground & SOLID_SITE or (on_edge(tile) and _across(w, tile) == NONE):
        return 0
    return ROAD_FATIGUE if ground & ROAD else SWAMP_FATIGUE if ground & SWAMP else PLAIN_FATIGUE


@kernel
def is_inland(routes: Routes, tile: int) -> bool:
    """Return whether a creep can stay on a tile: it is open, and not on an edge."""
    return -_EDGE < routes.blank[tile] < 0


@kernel
def refresh(routes: Routes, w: World) -> None:
    """Forget the fields if the cost of any tile has changed."""
    changed = False
    for room in range(w.room_count):
        if routes.known and routes.layouts[room] == w.rooms[room].layout:
            continue
        routes.layouts[room] = w.rooms[room].layout
        for tile in range(room * ROOM_TILES, (room + 1) * ROOM_TILES):
            cost = step_cost(w, tile)
            value = -cost - _EDGE * on_edge(tile) if cost else BLOCKED
            changed |= value != routes.blank[tile]
            routes.blank[tile] = value
    if changed or not routes.known:
        routes.keys[:] = 0
        routes.used[:] = 0
    routes.known = w.room_count * ROOM_TILES


@kernel
def _enqueue(routes: Routes, field: Field, tile: int, value: int) -> None:
    bucket = value & (_BUCKETS - 1)
    field.values[tile], routes.links[tile], routes.heads[bucket] = value, routes.heads[bucket], tile


@kernel
def _expand(routes: Routes, field: Field, tile: int, level: int) -> None:
    """Reach the tiles from which one step leads onto `tile`. Costs go by tile, so a first visit is best."""
    for offset in _OFFSETS:
        near = (tile + offset) & _TILE_BITS
        if field.values[near] < 0:
            _enqueue(routes, field, near, level - field.values[near])


@kernel
def _expand_by_edge(routes: Routes, field: Field, w: World, tile: int, level: int) -> None:
    """Do as `_expand` does, on or beside an edge. A creep comes onto an edge by entering the one across."""
    for offset in _OFFSETS:
        near = tile + offset
        if not 0 <= near < routes.known:
            continue
        if is_inland(routes, near):
            if field.values[near] < 0:
                _enqueue(routes, field, near, level - field.values[near])
        elif routes.blank[near] != BLOCKED and is_inland(routes, tile):
            door = _across(w, near)
            if field.values[door] < 0:
                _enqueue(routes, field, door, level - field.values[door] - _EDGE)


@kernel
def begin_search(routes: Routes, field: Field, place: int, span: int) -> None:
    """Empty a field, and give it the tiles within `span` of `place`."""
    for tile in range(routes.known):
        field.values[tile] = routes.blank[tile]
    routes.heads[:] = NONE
    x, y = int(_X[place]), int(_Y[place])
    for dy in range(max(-span, -y), min(span + 1, SIDE - y)):
        for dx in range(max(-span, -x), min(span + 1, SIDE - x)):
            goal = place + dy * SIDE + dx
            if is_inland(routes, goal):
                _enqueue(routes, field, goal, -routes.blank[goal])


@kernel
def _resume_search(routes: Routes, field: Field, reach: int) -> None:
    """Queue again the tiles that a search had come to, but not gone on from, when it stopped at `reach`."""
    routes.heads[:] = NONE
    for tile in range(routes.known):
        if (field.values[tile] - reach - 1) & 0xFFFF < SWAMP_FATIGUE:  # one comparison for both bounds
            _enqueue(routes, field, tile, field.values[tile])


@kernel
def spread(routes: Routes, field: Field, w: World, level: int, until: int) -> int:
    """Search on from `level` to a little past the tile `until`, or to the end. Return the level reached."""
    last_found = level
    while level - last_found <= SWAMP_FATIGUE and level < BLOCKED - 2 * _BUCKETS:
        level += 1
        tile, routes.heads[level % _BUCKETS] = routes.heads[level % _BUCKETS], NONE
        while tile != NONE:
            if _BY_EDGE[tile]:
                _expand_by_edge(routes, field, w, tile, level)
            else:
                _expand(routes, field, tile, level)
            tile, last_found = routes.links[tile], level
        if until != NONE and 0 <= field.values[until] < level - _HEADROOM:
            return level
    return BLOCKED


@kernel
def _find_field(routes: Routes, key: int) -> int:
    """Return the index of the field with a key. If there is none, the one used longest ago is emptied."""
    oldest = 0
    for index in range(_FIELDS):
        if routes.keys[index] == key:
            return index
        if routes.used[index] < routes.used[oldest]:
            oldest = index
    routes.keys[oldest], routes.reaches[oldest] = key, NONE
    return oldest


@kernel
def _extend(routes: Routes, w: World, walker: Walker, tile: int) -> None:
    field, reach = routes.fields[walker.field], routes.reaches[walker.field]
    if reach == NONE:
        begin_search(routes, field, walker.place, walker.range)
    else:
        _resume_search(routes, field, reach)
    routes.reaches[walker.field] = spread(routes, field, w, max(reach, 0), tile)


@kernel
def field_for(routes: Routes, w: World, walker: Walker, tile: int) -> Field:
    """Return the field to a walker's place, filled in far enough to choose a step from `tile`."""
    key = 1 + walker.place * _RANGES + walker.range
    if routes.keys[walker.field] != key:
        walker.field = _find_field(routes, key)
    field, reach = routes.fields[walker.field], routes.reaches[walker.field]
    routes.used[walker.field] = w.time
    if reach != BLOCKED and not 0 <= field.values[tile] <= reach:
        _extend(routes, w, walker, tile)
    return field


@kernel
def lowest_way(field: Field, tile: int) -> int:
    """Return the direction in which a field is lowest beside an inland tile. A tie goes by `WAYS`.

    The processor could not guess the outcome of a comparison here, so the direction rides in the low bits
    of a minimum. Read as unsigned, a tile that the search has not come to is higher than any other.
    """
    least = 1 << 20
    for index in range(DIRECTIONS):
        least = min(least, (field.values[(tile + AROUND[WAYS[index]]) & _TILE_BITS] & 0xFFFF) << 3 | index)
    return int(WAYS[least & 7])
