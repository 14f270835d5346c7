"""Setting a world up, from Python. Each function takes one record, such as `new_world()` gives."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ....store.errors import HeadwayError
from . import things
from .names import CAPACITY, FIRST_SLOT, MAX_BODY, MAX_ROOMS, NONE, ROOM_TILES, SIDE, SWAMP, WALL, Kind, Side
from .rules import (
    BUILD_COST,
    DECAY_TICKS,
    EXTENSION_CAPACITY,
    HELD_SOURCE,
    HITS,
    KEEPER_SOURCE,
    NEUTRAL_SOURCE,
    RAMPART_HITS,
    STORE_CAPACITY,
    SWAMP_ROAD_FACTOR,
    WALL_ROAD_FACTOR,
)
from .state import BODY, WORLD

Record = Any
"""One element of a structured array: a view that kernels take, and that Python reads by key."""

_ROOM_NAME = re.compile(r"([WE])(0|[1-9][0-9]{0,2})([NS])(0|[1-9][0-9]{0,2})")
_SIDES = {(0, -1): Side.NORTH, (1, 0): Side.EAST, (0, 1): Side.SOUTH, (-1, 0): Side.WEST}


def room_position(name: str) -> tuple[int, int]:
    """Where a room such as W7N3 is in the world, with x to the east and y to the south."""
    match = _ROOM_NAME.fullmatch(name)
    if not match:
        raise HeadwayError(f"{name!r} is not a room's name; write one such as W7N3")
    x, y = int(match[2]), int(match[4])
    return x if match[1] == "E" else -x - 1, y if match[3] == "S" else -y - 1


def name_at(x: int, y: int) -> str:
    """The name of the room at a place in the world."""
    return (f"E{x}" if x >= 0 else f"W{-x - 1}") + (f"S{y}" if y >= 0 else f"N{-y - 1}")


def room_name(w: Record, room: int) -> str:
    """Return the name of one of a world's rooms, such as W7N3."""
    return name_at(int(w["rooms"]["world_x"][room]), int(w["rooms"]["world_y"][room]))


def clear(w: Record, time: int = 1, gcl: int = 0) -> None:
    """Make a record a world with no rooms."""
    for name in WORLD.names or ():
        w[name] = 0
    w["time"], w["gcl"], w["ends"] = time, gcl, FIRST_SLOT
    w["thing_at"] = w["creep_at"] = w["entering"] = NONE
    w["ground"] = WALL
    for name in ("neighbours", "controller", "agenda", "agenda_end"):
        w["rooms"][name] = NONE


def new_world(time: int = 1, gcl: int = 0) -> Record:
    """Return a world with no rooms. `gcl` is the player's control points."""
    w = np.zeros(1, WORLD)[0]
    clear(w, time, gcl)
    return w


def add_room(w: Record, name: str, terrain: ArrayLike) -> int:
    """Add a room of 50 x 50 terrain digits, by row. Its name says which rooms it borders on."""
    room, rooms = int(w["room_count"]), w["rooms"]
    if room == MAX_ROOMS:
        raise HeadwayError(f"a colony has at most {MAX_ROOMS} rooms; leave {name} or another out")
    x, y = room_position(name)
    rooms["world_x"][room], rooms["world_y"][room] = x, y
    for other in range(room):
        dx, dy = int(rooms["world_x"][other]) - x, int(rooms["world_y"][other]) - y
        if (dx, dy) in _SIDES:
            rooms["neighbours"][room, _SIDES[dx, dy]] = other
            rooms["neighbours"][other, _SIDES[-dx, -dy]] = room
    w["ground"][room * ROOM_TILES : (room + 1) * ROOM_TILES] = np.ravel(terrain)
    w["room_count"] += 1
    return room


def tile_at(w: Record, room: int, x: int, y: int) -> int:
    """Return a tile's number, after checking that it is in one of the world's rooms."""
    if not (0 <= room < w["room_count"] and 0 <= x < SIDE and 0 <= y < SIDE):
        raise HeadwayError(f"({x}, {y}) is not in a room; x and y run from 0 to {SIDE - 1}")
    return int(room) * ROOM_TILES + int(y) * SIDE + int(x)


def add_blank(w: Record, kind: int, tile: int, builds: int = 0) -> int:
    """Add a thing with nothing but its kind and its place, and return its slot."""
    if w["counts"][kind] == CAPACITY[kind]:
        raise HeadwayError(
            f"a colony holds at most {CAPACITY[kind]} of the kind {Kind(kind).name.lower()}; use fewer"
        )
    slot = things.add(w, int(kind), int(tile), int(builds))
    if kind == Kind.CONTROLLER:
        w["rooms"]["controller"][tile // ROOM_TILES] = slot
    return slot


def add_controller(w: Record, room: int, x: int, y: int, level: int = 0) -> int:
    """An owned controller starts its downgrade timer on the first tick."""
    slot = add_blank(w, Kind.CONTROLLER, tile_at(w, room, x, y))
    w["rooms"]["level"][room], w["rooms"]["listed"][room] = level, level > 0
    w["owned_rooms"] += level > 0
    return slot


def add_source(w: Record, room: int, x: int, y: int) -> int:
    """Add a full source. Its size depends on the controller, so add that first."""
    slot = add_blank(w, Kind.SOURCE, tile_at(w, room, x, y))
    size = HELD_SOURCE if w["rooms"]["level"][room] > 0 else NEUTRAL_SOURCE
    source = w["things"][slot]
    source["energy"] = source["capacity"] = KEEPER_SOURCE if w["rooms"]["controller"][room] == NONE else size
    return slot


def _terrain_factor(w: Record, tile: int, kind: int) -> int:
    ground = w["ground"][tile] if kind == Kind.ROAD else 0
    return (SWAMP_ROAD_FACTOR if ground & SWAMP else 1) * (WALL_ROAD_FACTOR if ground & WALL else 1)


def add_structure(w: Record, kind: int, room: int, x: int, y: int, energy: int = 0) -> int:
    """Add a structure with the hits and the timer of one that is newly built."""
    tile, level = tile_at(w, room, x, y), w["rooms"]["level"][room]
    slot = add_blank(w, kind, tile)
    thing = w["things"][slot]
    thing["hits"] = HITS[kind] * _terrain_factor(w, tile, kind)
    thing["hits_max"] = RAMPART_HITS[level] if kind == Kind.RAMPART else thing["hits"]
    thing["capacity"] = EXTENSION_CAPACITY[level] if kind == Kind.EXTENSION else STORE_CAPACITY[kind]
    thing["due"] = w["time"] + DECAY_TICKS[kind] if DECAY_TICKS[kind] else 0
    thing["energy"] = energy
    things.sum_spawn_energy(w, int(room))
    return slot


def add_site(w: Record, kind: int, room: int, x: int, y: int, progress: int = 0) -> int:
    """Add a construction site of a kind of structure."""
    tile = tile_at(w, room, x, y)
    slot = add_blank(w, Kind.SITE, tile, kind)
    w["things"]["progress"][slot] = progress
    w["things"]["progress_total"][slot] = BUILD_COST[kind] * _terrain_factor(w, tile, kind)
    return slot


def body_of(parts: Sequence[int]) -> Record:
    """Return a list of `Part`s as the record that kernels take."""
    if not 1 <= len(parts) <= MAX_BODY:
        raise HeadwayError(f"a body has {len(parts)} parts; give it from 1 to {MAX_BODY}")
    body = np.zeros(1, BODY)[0]
    body["size"], body["parts"][: len(parts)] = len(parts), parts
    return body


def add_creep(w: Record, room: int, x: int, y: int, parts: Sequence[int], energy: int = 0) -> int:
    """Add a creep whose life starts on the first tick."""
    body = body_of(parts)
    slot = add_blank(w, Kind.CREEP, tile_at(w, room, x, y))
    things.embody(w, slot, body)
    w["things"]["energy"][slot] = energy
    return slot
