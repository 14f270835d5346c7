"""Listing the entities and noting the events, once at the end of each step."""

import numpy as np

from ...compiled.jit import kernel
from ..engine.names import NONE, Kind
from ..engine.state import Thing
from ..engine.tiles import slots
from .space import MAX_ENTITIES, Verb
from .state import EVENT_TICKS, START_TIME, Event, Game, Plan

_UNITS = (Kind.CONTROLLER, Kind.SPAWN, Kind.TOWER, Kind.CREEP)
_STORES = (Kind.SOURCE, Kind.STORAGE, Kind.CONTAINER, Kind.EXTENSION)
_OTHERS = (Kind.SITE, Kind.PILE, Kind.TOMBSTONE, Kind.RUIN, Kind.RAMPART, Kind.ROAD)
_ORDER = np.array([kind.value for kind in (*_UNITS, *_STORES, *_OTHERS)], np.int64)
"""If the table is full, the last of these are left out."""
_SMALLEST_COLONY = 4
"""With fewer creeps than this, losing half of them is no event."""


@kernel
def _is_listed(thing: Thing) -> bool:
    """Sound roads and empty graves are of no use as targets, and a network pays for every entity."""
    if thing.kind == Kind.ROAD:
        return 2 * thing.hits <= thing.hits_max
    if thing.kind == Kind.TOMBSTONE or thing.kind == Kind.RUIN:
        return thing.energy > 0
    return True


@kernel
def plan_of(g: Game, actor: int) -> Plan:
    """Return an actor's plan, which is blank if the slot has changed hands."""
    plan = g.plans[actor]
    if plan.serial != g.world.things[actor].serial:
        plan.serial, plan.idle, plan.resumed, plan.stuck = g.world.things[actor].serial, True, False, 0
        plan.goals[0].verb = plan.goals[1].verb = Verb.NONE
        plan.current = 0
    return plan


@kernel
def take_roll(g: Game) -> None:
    """List the entities as they now stand."""
    w, roster, count = g.world, g.roster, 0
    roster.rows[:] = NONE
    for kind in _ORDER:
        for slot in slots(w, kind):
            if w.things[slot].serial and _is_listed(w.things[slot]) and count < MAX_ENTITIES:
                roster.slots[count], roster.rows[slot] = slot, count
                count += 1
                if kind <= Kind.TOWER:
                    plan_of(g, slot)
        if kind == Kind.CREEP:
            roster.units = count
    roster.entities = count


@kernel
def _harvests_abroad(g: Game) -> bool:
    w, found = g.world, False
    for slot in slots(w, Kind.SOURCE):
        found |= w.things[slot].room > 0 and w.things[slot].due > 0
    return found


@kernel
def note_events(g: Game) -> None:
    """Set a bit of `Game.events` for each `Event` of the step that has just ended."""
    w, last = g.world, g.milestones
    levels, buildings, creeps = 0, 0, w.counts[Kind.CREEP]
    for room in range(w.room_count):
        levels += w.rooms[room].level
    for kind in range(Kind.SPAWN.value, Kind.ROAD.value):
        buildings += w.counts[kind]
    remote = last.remote or _harvests_abroad(g)
    dying = last.most_creeps >= _SMALLEST_COLONY and 2 * creeps <= last.most_creeps
    g.events = 0
    if w.time > START_TIME:
        g.events |= int((w.time - START_TIME) % EVENT_TICKS < g.ask_every) << Event.CLOCK
        g.events |= int(levels > last.levels) << Event.LEVEL
        g.events |= int(buildings > last.buildings) << Event.BUILDING
        g.events |= int(remote and not last.remote) << Event.REMOTE
        g.events |= int(dying) << Event.DYING
    last.levels, last.buildings, last.remote = levels, buildings, remote
    last.most_creeps = creeps if dying else max(creeps, last.most_creeps)
