"""What each unit may be told to do. The masks, the orders and the executor all ask these same questions.

A goal is legal if its raw intent would take effect once the creep stood in range. The one exception is
that a creep may be sent to an empty source, where it waits. These are the official player API's checks
too, which are stricter than the engine's, and they keep the record's capacities from being passed.
"""

from ...compiled.jit import kernel
from ..engine.construction import can_place
from ..engine.controllers import can_claim
from ..engine.names import CAPACITY, DX, DY, FIRST_SPAWN, MAX_CREEPS, MAX_SITES, NONE, SIDE, Kind, Part
from ..engine.rules import STRUCTURE_LIMIT, TOWER_SHOT_COST
from ..engine.spawns import is_active
from ..engine.state import Thing, World
from ..engine.tiles import is_edge, is_structure, slots
from .routes import step_cost
from .space import Verb

MOST_LITTER = int(CAPACITY[Kind.PILE]) // 2


@kernel
def _has_room_for_piles(w: World) -> bool:
    """Tombstones and ruins become piles. Half of the slots are held back for the loads of creeps that die."""
    return bool(w.counts[Kind.PILE] + w.counts[Kind.TOMBSTONE] + w.counts[Kind.RUIN] < MOST_LITTER)


@kernel
def is_store(w: World, slot: int) -> bool:
    """Return whether a thing is a structure in working order that holds energy."""
    kind = w.things[slot].kind
    return kind == Kind.CONTAINER or (Kind.SPAWN <= kind <= Kind.STORAGE and is_active(w, slot))


@kernel
def space_in(thing: Thing) -> int:
    """Return how much more energy a creep or a store can take."""
    return thing.capacity - thing.energy


@kernel
def _may_fetch(w: World, creep: int, verb: int, slot: int) -> bool:
    me, target = w.things[creep], w.things[slot]
    if verb == Verb.HARVEST:
        wants = space_in(me) > 0 or me.capacity == 0  # a creep with no CARRY drops all that it mines
        works = w.creeps[creep].counts[Part.WORK] > 0
        return target.kind == Kind.SOURCE and works and wants and _has_room_for_piles(w)
    if space_in(me) <= 0 or target.energy <= 0:
        return False
    if verb == Verb.PICKUP:
        return target.kind == Kind.PILE
    return target.kind == Kind.TOMBSTONE or target.kind == Kind.RUIN or is_store(w, slot)


@kernel
def _may_spend(w: World, creep: int, verb: int, slot: int) -> bool:
    target = w.things[slot]
    if w.things[creep].energy <= 0:
        return False
    if verb == Verb.TRANSFER:
        if target.kind == Kind.CREEP:
            return slot != creep and space_in(target) > 0 and not w.creeps[slot].spawning
        return space_in(target) > 0 and is_store(w, slot)
    if verb == Verb.DROP:
        planned = target.kind == Kind.SITE and target.builds == Kind.CONTAINER
        spot = slot == creep or planned or target.kind == Kind.PILE or target.kind == Kind.CONTAINER
        return spot and _has_room_for_piles(w)
    if w.creeps[creep].counts[Part.WORK] == 0:
        return False
    if verb == Verb.UPGRADE:
        return target.kind == Kind.CONTROLLER and w.rooms[target.room].level > 0
    if verb == Verb.BUILD:
        return target.kind == Kind.SITE
    return is_structure(target.kind) and target.hits < target.hits_max


@kernel
def may_target(w: World, creep: int, verb: int, slot: int) -> bool:
    """Return whether a creep that is out of its spawn may aim this verb at the thing in `slot`."""
    if verb <= Verb.PICKUP:
        return _may_fetch(w, creep, verb, slot)
    if verb <= Verb.REPAIR:
        return _may_spend(w, creep, verb, slot)
    target, parts = w.things[slot], w.creeps[creep].counts
    if verb == Verb.DISMANTLE:
        has_room = w.counts[Kind.RUIN] < CAPACITY[Kind.RUIN] and _has_room_for_piles(w)
        return parts[Part.WORK] > 0 and is_structure(target.kind) and has_room
    unowned = target.kind == Kind.CONTROLLER and w.rooms[target.room].level == 0
    return parts[Part.CLAIM] > 0 and unowned and (verb == Verb.RESERVE or can_claim(w))


@kernel
def may_repair_from(w: World, tower: int, slot: int) -> bool:
    """Return whether a tower may repair the thing in `slot`."""
    me, target = w.things[tower], w.things[slot]
    damaged = is_structure(target.kind) and target.hits < target.hits_max
    return damaged and target.room == me.room and me.energy >= TOWER_SHOT_COST and is_active(w, tower)


@kernel
def tile_ahead(me: Thing, direction: int) -> int:
    """Return the tile one step away in a direction from 1 to 8. From an edge, a step must lead inwards."""
    x, y = me.x + DX[direction], me.y + DY[direction]
    if not (0 <= x < SIDE and 0 <= y < SIDE) or (is_edge(me.x, me.y) and is_edge(x, y)):
        return NONE
    return int(me.tile + DY[direction] * SIDE + DX[direction])


@kernel
def may_walk(w: World, creep: int, direction: int) -> bool:
    """Return whether a creep may set off in a direction. A tired one waits, and others may be in its way."""
    tile = tile_ahead(w.things[creep], direction)
    return w.creeps[creep].counts[Part.MOVE] > 0 and tile != NONE and step_cost(w, tile) > 0


@kernel
def _is_free(w: World, spawn: int) -> bool:
    return w.things[spawn].serial != 0 and w.things[spawn].due == 0 and is_active(w, spawn)


@kernel
def spawn_budget(w: World, spawn: int) -> int:
    """Return the most that a spawn's next body may cost, which is 0 if it cannot spawn.

    Units choose at the same time. So only a room's first free spawn is offered its energy, and each free
    spawn counts on those before it taking a creep's slot.
    """
    room, places = w.things[spawn].room, MAX_CREEPS - w.counts[Kind.CREEP]
    for earlier in range(FIRST_SPAWN, spawn):
        if _is_free(w, earlier):
            places = 0 if w.things[earlier].room == room else places - 1
    return w.rooms[room].spawn_energy if places > 0 and _is_free(w, spawn) else 0


@kernel
def _is_in_sight(w: World, room: int) -> bool:
    """The player API knows only the rooms in which the player has something."""
    found = w.rooms[room].level > 0
    for creep in slots(w, Kind.CREEP):
        found |= w.things[creep].serial != 0 and w.things[creep].room == room
    return found


@kernel
def may_start(w: World, room: int, kind: int) -> bool:
    """Return whether a room may have another site of this kind. It counts on each earlier room adding one."""
    here, planned = w.rooms[room], w.counts[kind] + room
    for other in range(w.room_count):
        planned += w.rooms[other].site_counts[kind]
    allowed = here.counts[kind] + here.site_counts[kind] < STRUCTURE_LIMIT[kind, here.level]
    fits = planned < CAPACITY[kind] and w.counts[Kind.SITE] + room < MAX_SITES
    return bool(allowed and fits and _is_in_sight(w, room))


@kernel
def may_construct(w: World, room: int, kind: int, tile: int) -> bool:
    """Return whether a room may place a site of this kind on one of its tiles."""
    return may_start(w, room, kind) and can_place(w, tile, kind)
