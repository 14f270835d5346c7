"""What time does to each kind of thing, on its own tick."""

from ...compiled.jit import kernel
from .agenda import fires, fires_soon, sleep
from .construction import terrain_factor
from .inserts import cancel_pile, fill_container, insert, spill
from .movement import step
from .names import NONE, Kind, Part, Store
from .rules import (
    CLAIM_LIFETIME,
    CORPSE_RATE,
    DECAY_HITS,
    DECAY_TICKS,
    EXTENSION_CAPACITY,
    HELD_SOURCE,
    KEEPER_SOURCE,
    LIFETIME,
    NEUTRAL_SOURCE,
    OWNED_CONTAINER_DECAY_TICKS,
    PART_COST,
    PILE_DECAY,
    RAMPART_HITS,
    REGENERATION_TICKS,
    REST_PER_MOVE,
    STORE_CAPACITY,
    STRUCTURE_LIMIT,
    TOMBSTONE_TICKS_PER_PART,
)
from .spawns import tick_unborn
from .state import Creep, Room, Thing, World
from .things import remove, sum_spawn_energy
from .tiles import is_edge


@kernel
def lifetime(creep: Creep) -> int:
    """Return the ticks that a creep lives for once it has left its spawn."""
    return CLAIM_LIFETIME if creep.counts[Part.CLAIM] > 0 else LIFETIME


@kernel
def _die(w: World, slot: int) -> None:
    """The load, and a trace of the body's cost, go to a container underfoot and then to a tombstone."""
    thing, creep = w.things[slot], w.creeps[slot]
    rate, salvage = CORPSE_RATE * (thing.due - w.time) / lifetime(creep), 0.0
    for index in range(creep.body.size):
        salvage += PART_COST[creep.body.parts[index]] * rate
    tombstone = insert(w, Kind.TOMBSTONE, thing.tile, 0)
    tombstone.energy = fill_container(w, thing.tile, thing.energy + max(0, int(salvage)))
    tombstone.unset = Store.UNSET if tombstone.energy == 0 else Store.SET
    tombstone.due = w.time + TOMBSTONE_TICKS_PER_PART * creep.body.size
    remove(w, slot)


@kernel
def tick_creep(w: World, slot: int) -> None:
    """Let a creep take the step that it has won, age, and rest."""
    thing, creep = w.things[slot], w.creeps[slot]
    if creep.spawning:
        if not tick_unborn(w, slot):
            remove(w, slot)
    else:
        if creep.moving:
            step(w, slot)
        if is_edge(thing.x, thing.y):
            w.leavers[w.leaver_count] = slot
            w.leaver_count += 1
        if thing.due == 0:
            thing.due = w.time + lifetime(creep)
        if fires(w, thing.due):
            _die(w, slot)
    creep.fatigue = max(0, creep.fatigue - REST_PER_MOVE * creep.counts[Part.MOVE])


@kernel
def source_capacity(room: Room) -> int:
    """Return what a source in this room holds when it is full."""
    if room.controller == NONE:
        return KEEPER_SOURCE
    return HELD_SOURCE if room.level > 0 or room.reserved_until != 0 else NEUTRAL_SOURCE


@kernel
def tick_source(w: World, source: Thing) -> None:
    """The first harvest starts the timer. A larger capacity adds no energy, and a neutral one cuts it."""
    if source.energy < source.capacity:
        if source.due == 0:
            source.due = w.time + REGENERATION_TICKS
        if fires(w, source.due):
            source.energy, source.due = source.capacity, 0
    capacity = source_capacity(w.rooms[source.room])
    if capacity == NEUTRAL_SOURCE and source.capacity != capacity:
        source.energy = min(source.energy, capacity)
    source.capacity = capacity


@kernel
def decay_pile(pile: Thing) -> bool:
    """Return whether it is gone."""
    pile.energy -= (pile.energy + PILE_DECAY - 1) // PILE_DECAY
    return pile.energy <= 0


@kernel
def decay_new_piles(w: World) -> None:
    """Piles that this tick's intents have made take their turn before anything else in the room."""
    for index in range(w.first_insert, w.last_insert):
        thing = w.things[w.inserts[index]]
        if thing.kind == Kind.PILE and decay_pile(thing):
            cancel_pile(w, index)


@kernel
def _follow_level(w: World, thing: Thing) -> None:
    room = w.rooms[thing.room]
    if room.controller == NONE:
        return
    if thing.kind == Kind.EXTENSION:
        thing.capacity = EXTENSION_CAPACITY[room.level]
        sum_spawn_energy(w, thing.room)
    elif thing.kind == Kind.STORAGE:
        thing.capacity = STORE_CAPACITY[Kind.STORAGE] if STRUCTURE_LIMIT[Kind.STORAGE, room.level] else 0
    elif thing.kind == Kind.RAMPART:
        thing.hits_max = RAMPART_HITS[room.level]


@kernel
def _decay(w: World, slot: int) -> None:
    """A structure loses hits. With none left it spills its energy and goes, as a tombstone or a ruin does."""
    thing = w.things[slot]
    thing.hits -= DECAY_HITS[thing.kind] * terrain_factor(w, thing.tile, thing.kind)
    if thing.hits <= 0:
        spill(w, thing.tile, thing.energy)
        remove(w, slot)
    elif thing.kind == Kind.CONTAINER and w.rooms[thing.room].level > 0:
        thing.due = w.time + OWNED_CONTAINER_DECAY_TICKS
    else:
        thing.due = w.time + DECAY_TICKS[thing.kind]


@kernel
def tick_sleeper(w: World, slot: int) -> None:
    """The tick of a thing that is on the agenda only now and then."""
    thing = w.things[slot]
    _follow_level(w, thing)
    if thing.unset == Store.TOUCHED:
        thing.unset = Store.NULL
    decays = Kind.CONTAINER <= thing.kind <= Kind.RUIN
    if decays and fires(w, thing.due):
        _decay(w, slot)
    if not (decays and fires_soon(w, thing)):
        sleep(w, slot)
