"""The whole of one world, as a fixed-size record. A snapshot is a copy of it.

Fields under "the engine's own" are its bookkeeping. A world that mirrors the official engine does not keep
them up, so a player must not read them.
"""

from typing import Annotated

from ...compiled.records import I8, I16, I32, I64, Array, Flag, dtype_of
from .names import (
    INTENTS,
    KINDS,
    MAX_ACTORS,
    MAX_BODY,
    MAX_CREEPS,
    MAX_NEW,
    MAX_ROOMS,
    MAX_SITES,
    MAX_SPAWNS,
    PARTS,
    SLOTS,
    TILES,
    Side,
)


class Thing:
    """Any object in a room. Its slot and its serial together name it for as long as it exists."""

    serial: I32  # counts up from 1 in the order of creation; 0 marks a free slot
    kind: I8
    room: I8
    x: I8
    y: I8
    tile: I16
    next_here: I16  # the next creep on this tile, or for any other thing the next that is no creep
    energy: I32
    capacity: I32
    hits: I32
    hits_max: I32
    due: I32  # the time of death, of the end of spawning, of regeneration or of decay; 0 for none
    progress: I32  # of a site, towards `progress_total`
    progress_total: I32
    builds: I8  # the kind that a site becomes
    off: Flag  # a spawn or extension beyond the level's limit
    hatching: I8  # the creep inside a spawn, or NONE

    # The engine's own
    unset: I8  # a `Store`: whether the official document has no entry for energy
    awake: Flag  # it is on its room's agenda
    turning_off: Flag  # what `off` becomes when this tick ends
    earlier: I16  # its neighbours on the agenda
    later: I16


class Body:
    """The parts of a creep, in order."""

    size: I8
    parts: Annotated[Array[I8], MAX_BODY]


class Creep:
    """What only creeps have. `World.creeps[slot]` goes with `World.things[slot]`."""

    fatigue: I32
    spawning: Flag
    counts: Annotated[Array[I8], PARTS]  # by `Part`
    body: Body

    # The engine's own
    heading: I16  # the tile that it asked to enter on this tick
    rival: I8  # the creep that asked for the same tile before it
    moving: Flag  # it has won that tile


class Orders:
    """What one actor has asked for on the coming tick."""

    asked: I16  # a bit for each `Intent`
    done: I16  # the engine's own: the bits that took effect when this actor last asked for anything
    targets: Annotated[Array[I16], INTENTS]  # slots; for `MOVE`, the direction
    amounts: Annotated[Array[I32], 3]  # for `DROP`, `TRANSFER` and `WITHDRAW`


class SiteOrder:
    """A construction site that is asked for on the coming tick."""

    tile: I16
    builds: I8


class Room:
    """One room, with the state of its controller."""

    world_x: I32  # W0 is -1 and E0 is 0
    world_y: I32  # N0 is -1 and S0 is 0
    neighbours: Annotated[Array[I8], len(Side)]  # rooms, or NONE
    controller: I16  # a slot, or NONE
    level: I32  # the room is owned when this is above 0
    progress: I32
    downgrade_time: I32  # 0 for none
    reserved_until: I32  # 0 for none
    spawn_energy: I32  # in the spawns and extensions that are on
    spawn_capacity: I32
    counts: Annotated[Array[I16], KINDS]
    site_counts: Annotated[Array[I16], KINDS]  # by the kind that they become
    layout: I32  # goes up whenever a road, a solid thing or a solid site comes or goes

    # The engine's own
    listed: Flag  # it is counted in `World.owned_rooms`
    limits_changed: Flag  # spawns and extensions may need switching on or off
    upgraded: I32  # energy, on this tick
    agenda: I16  # the oldest of the things that need their own tick
    agenda_end: I16  # the youngest of them
    queued: I16
    queue: Annotated[Array[I16], MAX_ACTORS + 1]  # actors, in the order in which they first asked


class Totals:
    """Sums of energy since the start. The score is `harvested + progress`."""

    harvested: I64
    progress: I64
    construction: I64  # spent on building and repairs
    creeps: I64  # spent on spawning


class World:
    """Up to four rooms and all that is in them."""

    time: I32  # the tick that comes next
    room_count: I32
    gcl: I64  # points
    owned_rooms: I32
    last_serial: I32
    overflows: I32  # things that were lost because every slot of their kind was taken
    totals: Totals
    counts: Annotated[Array[I16], KINDS]
    ends: Annotated[Array[I16], KINDS]  # one past the last slot in use
    rooms: Annotated[Array[Room], MAX_ROOMS]
    things: Annotated[Array[Thing], SLOTS + MAX_NEW]
    creeps: Annotated[Array[Creep], MAX_CREEPS]
    ground: Annotated[Array[I8], TILES]  # bits: WALL, SWAMP, ROAD, SOLID and SOLID_SITE
    thing_at: Annotated[Array[I16], TILES]  # the oldest thing there that is no creep, or NONE
    creep_at: Annotated[Array[I8], TILES]  # a creep there, or NONE; on an edge there can be several

    # The intents for the coming tick
    orders: Annotated[Array[Orders], MAX_ACTORS]
    bodies: Annotated[Array[Body], MAX_SPAWNS]  # by a spawn's slot less FIRST_SPAWN
    sites_asked: I32
    site_orders: Annotated[Array[SiteOrder], MAX_SITES]

    # The engine's own
    horizon: I32  # every timer that fires before this time is on an agenda
    new_things: I32  # how many of the slots past SLOTS are in use
    first_insert: I32  # `inserts` before this belong to rooms that have had their tick
    next_insert: I32
    last_insert: I32
    inserts: Annotated[Array[I16], MAX_NEW]  # new things, in the order in which they will be stored
    mover_count: I32
    movers: Annotated[Array[I8], MAX_CREEPS]
    leaver_count: I32
    leavers: Annotated[Array[I8], MAX_CREEPS]  # creeps that ended the tick on an edge
    entering: Annotated[Array[I8], TILES]  # the last creep to ask for a tile, and later its winner


WORLD = dtype_of(World)
BODY = dtype_of(Body)
