"""The colony's enums, and the capacities of its record."""

from enum import IntEnum

import numpy as np

NONE = -1
"""No slot, room or tile."""

SIDE = 50
ROOM_TILES = SIDE * SIDE
MAX_ROOMS = 4
TILES = MAX_ROOMS * ROOM_TILES
"""A tile's number is `room * ROOM_TILES + y * SIDE + x`."""

# The bits of `World.ground`. The first two are the terrain, as in the official digits.
WALL = 1
SWAMP = 2
ROAD = 4
SOLID = 8  # a source, a controller, or a structure that nobody can stand on
SOLID_SITE = 16  # the construction site of such a structure
TERRAIN = WALL | SWAMP


class Kind(IntEnum):
    """What a thing is. Those up to `TOWER` act, and those from `SPAWN` to `RAMPART` can be built."""

    CREEP = 0
    SPAWN = 1
    TOWER = 2
    EXTENSION = 3
    STORAGE = 4
    CONTAINER = 5
    ROAD = 6
    RAMPART = 7
    TOMBSTONE = 8
    RUIN = 9
    PILE = 10  # dropped energy
    SITE = 11
    SOURCE = 12
    CONTROLLER = 13


class Part(IntEnum):
    """A body part. The four that fight only cost energy and add weight."""

    MOVE = 0
    WORK = 1
    CARRY = 2
    ATTACK = 3
    RANGED_ATTACK = 4
    HEAL = 5
    CLAIM = 6
    TOUGH = 7


class Intent(IntEnum):
    """What an actor can ask for. One creep's intents run in this order."""

    DROP = 0
    TRANSFER = 1
    WITHDRAW = 2
    PICKUP = 3
    DISMANTLE = 4
    HARVEST = 5
    MOVE = 6
    REPAIR = 7
    BUILD = 8
    CLAIM = 9
    UPGRADE = 10
    RESERVE = 11
    SPAWN = 12


KINDS = len(Kind)
PARTS = len(Part)
INTENTS = len(Intent)

DIRECTIONS = 8
"""They are numbered from 1, clockwise from the top, as in Screeps."""
DX = np.array([0, 0, 1, 1, 1, 0, -1, -1, -1], np.int64)
DY = np.array([0, -1, -1, 0, 1, 1, 1, 0, -1], np.int64)


class Side(IntEnum):
    """An edge of a room."""

    NORTH = 0
    EAST = 1
    SOUTH = 2
    WEST = 3


MAX_BODY = 50
MAX_CREEPS = 64  # the grids hold a creep's slot in one signed byte
MAX_SITES = 100  # the limit of the official player API
_CAPACITIES = {
    Kind.CREEP: MAX_CREEPS,
    Kind.SPAWN: 12,
    Kind.TOWER: 12,
    Kind.EXTENSION: 120,
    Kind.STORAGE: 4,
    Kind.CONTAINER: 20,
    Kind.ROAD: 512,
    Kind.RAMPART: 64,
    Kind.TOMBSTONE: 96,
    Kind.RUIN: 64,
    Kind.PILE: 256,
    Kind.SITE: MAX_SITES,
    Kind.SOURCE: 16,
    Kind.CONTROLLER: MAX_ROOMS,
}
CAPACITY = np.array([_CAPACITIES[kind] for kind in Kind], np.int64)
"""How many things of each kind a world can hold."""
FIRST_SLOT = np.cumsum(CAPACITY) - CAPACITY
"""Each kind has its own run of slots in `World.things`."""

MAX_SPAWNS = _CAPACITIES[Kind.SPAWN]
FIRST_SPAWN = MAX_CREEPS
MAX_ACTORS = int(FIRST_SLOT[Kind.EXTENSION])
"""Creeps, spawns and towers have the slots below this."""
SLOTS = int(CAPACITY.sum())
MAX_NEW = 192
"""Things made during a tick wait in this many further slots until it ends."""


class Store(IntEnum):
    """A tombstone or ruin that never held energy has no number for it in the official engine."""

    SET = 0
    UNSET = 1
    TOUCHED = 2  # withdrawn from on this tick, and so `NULL` from the next
    NULL = 3  # it counts as 0, and the next withdrawal makes it `SET`
