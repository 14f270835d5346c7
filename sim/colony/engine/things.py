"""Adding and removing things, with the counts and sums that follow from them."""

from ...compiled.jit import entry, kernel
from .agenda import sleep, wake
from .names import CAPACITY, FIRST_SLOT, NONE, PARTS, Kind, Part, Store
from .rules import CARRY_CAPACITY, PART_HITS
from .state import Body, Thing, World
from .tiles import ground_bits, lift, lift_creep, locate, put_down, put_down_creep, slots


@kernel
def has_space(w: World, kind: int) -> bool:
    """Return whether the record has a free slot for a thing of this kind."""
    return bool(w.counts[kind] < CAPACITY[kind])


@kernel
def feeds_spawns(thing: Thing) -> bool:
    """Return whether a thing's energy can pay for creeps."""
    return (thing.kind == Kind.SPAWN or thing.kind == Kind.EXTENSION) and not thing.off


@kernel
def give(w: World, thing: Thing, energy: int) -> None:
    """Add energy to a thing, or take it away if the amount is negative."""
    thing.energy += energy
    if feeds_spawns(thing):
        w.rooms[thing.room].spawn_energy += energy


@entry
def sum_spawn_energy(w: World, room: int) -> None:
    """Work a room's `spawn_energy` and `spawn_capacity` out afresh."""
    energy = capacity = 0
    for kind in (Kind.SPAWN.value, Kind.EXTENSION.value):
        for slot in slots(w, kind):
            thing = w.things[slot]
            if thing.serial != 0 and thing.room == room and not thing.off:
                energy += thing.energy
                capacity += thing.capacity
    w.rooms[room].spawn_energy, w.rooms[room].spawn_capacity = energy, capacity


@kernel
def count_in_room(w: World, thing: Thing, change: int) -> None:
    """Add `change` to its room's counts of a thing's kind."""
    room = w.rooms[thing.room]
    room.counts[thing.kind] += change
    if thing.kind == Kind.SITE:
        room.site_counts[thing.builds] += change


@kernel
def blank(thing: Thing, kind: int, tile: int, builds: int) -> None:
    """Fill a slot with a thing that has nothing but its kind and its place."""
    thing.kind, thing.builds = kind, builds
    locate(thing, tile)
    thing.energy = thing.capacity = thing.hits = thing.hits_max = 0
    thing.due = thing.progress = thing.progress_total = 0
    thing.off = thing.turning_off = thing.awake = False
    thing.hatching, thing.unset = NONE, Store.SET


@kernel
def _note_change(w: World, thing: Thing, change: int) -> None:
    w.counts[thing.kind] += change
    count_in_room(w, thing, change)
    if ground_bits(thing) != 0:
        w.rooms[thing.room].layout += 1
    if thing.kind == Kind.SPAWN or thing.kind == Kind.EXTENSION:
        w.rooms[thing.room].limits_changed = True


@entry
def add(w: World, kind: int, tile: int, builds: int) -> int:
    """Put a blank thing in the lowest free slot of its kind. With none free, count an overflow: NONE."""
    if not has_space(w, kind):
        w.overflows += 1
        return NONE
    slot = int(FIRST_SLOT[kind])
    while w.things[slot].serial != 0:
        slot += 1
    w.ends[kind] = max(w.ends[kind], slot + 1)
    thing = w.things[slot]
    blank(thing, kind, tile, builds)
    w.last_serial += 1
    thing.serial = w.last_serial
    if kind == Kind.CREEP:
        put_down_creep(w, slot)
    else:
        put_down(w, slot)
    _note_change(w, thing, 1)
    wake(w, slot)
    return slot


@entry
def remove(w: World, slot: int) -> None:
    """Take a thing out of the world, and free its slot."""
    thing = w.things[slot]
    sleep(w, slot)
    if thing.kind == Kind.CREEP:
        lift_creep(w, slot)
    else:
        lift(w, slot)
    _note_change(w, thing, -1)
    thing.serial = 0
    while w.ends[thing.kind] > FIRST_SLOT[thing.kind] and w.things[w.ends[thing.kind] - 1].serial == 0:
        w.ends[thing.kind] -= 1
    if feeds_spawns(thing):
        sum_spawn_energy(w, thing.room)


@entry
def embody(w: World, slot: int, body: Body) -> None:
    """Give a blank creep its parts."""
    thing, creep = w.things[slot], w.creeps[slot]
    for part in range(PARTS):
        creep.counts[part] = 0
    creep.body.size = body.size
    for index in range(body.size):
        creep.body.parts[index] = body.parts[index]
        creep.counts[body.parts[index]] += 1
    creep.fatigue, creep.spawning, creep.moving = 0, False, False
    thing.capacity = CARRY_CAPACITY * creep.counts[Part.CARRY]
    thing.hits = thing.hits_max = PART_HITS * body.size


@entry
def relocate(w: World, slot: int, tile: int) -> None:
    """Put a creep on any tile of any room."""
    creep = w.things[slot]
    sleep(w, slot)
    lift_creep(w, slot)
    count_in_room(w, creep, -1)
    locate(creep, tile)
    count_in_room(w, creep, 1)
    put_down_creep(w, slot)
    wake(w, slot)
