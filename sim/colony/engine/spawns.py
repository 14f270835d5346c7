"""Spawning, and which structures a room's level keeps switched on."""

from ...compiled.jit import kernel
from .agenda import fires
from .inserts import insert
from .names import DIRECTIONS, DX, DY, FIRST_SPAWN, NONE, SIDE, SLOTS, Kind
from .rules import PART_COST, SPAWN_CAPACITY, SPAWN_TICKS_PER_PART, STRUCTURE_LIMIT
from .state import Body, Thing, World
from .things import give, relocate, sum_spawn_energy
from .tiles import distance, find, passable, slots


@kernel
def body_cost(body: Body) -> int:
    """Return the energy that a body takes to spawn."""
    cost = 0
    for index in range(body.size):
        cost += PART_COST[body.parts[index]]
    return cost


@kernel
def _is_nearer(a: Thing, b: Thing, centre: Thing) -> bool:
    """Ties go to the older."""
    gap = distance(a, centre) - distance(b, centre)
    return gap < 0 or (gap == 0 and a.serial < b.serial)


@kernel
def _count_nearer(w: World, thing: Thing, candidates: range) -> int:
    controller = w.things[w.rooms[thing.room].controller]
    count = 0
    for slot in candidates:
        other = w.things[slot]
        count += other.serial != 0 and other.kind == thing.kind and _is_nearer(other, thing, controller)
    return count


@kernel
def is_active(w: World, slot: int) -> bool:
    """Whether a structure is within its level's limit. Those nearest to the controller are."""
    thing = w.things[slot]
    room = w.rooms[thing.room]
    limit = int(STRUCTURE_LIMIT[thing.kind, room.level])
    if room.counts[thing.kind] <= limit or limit == 0 or thing.kind == Kind.STORAGE:
        return limit > 0
    new = range(SLOTS, SLOTS + w.new_things)
    return _count_nearer(w, thing, slots(w, thing.kind)) + _count_nearer(w, thing, new) < limit


@kernel
def plan_switching(w: World, room: int) -> None:
    """Decide which spawns and extensions are off. It takes effect only with `switch`, after this tick."""
    for kind in (Kind.SPAWN.value, Kind.EXTENSION.value):
        for slot in slots(w, kind):
            if w.things[slot].serial != 0 and w.things[slot].room == room:
                w.things[slot].turning_off = not is_active(w, slot)


@kernel
def switch(w: World, room: int) -> None:
    """Turn a room's spawns and extensions on or off, as `plan_switching` decided."""
    for kind in (Kind.SPAWN.value, Kind.EXTENSION.value):
        for slot in slots(w, kind):
            if w.things[slot].room == room:
                w.things[slot].off = w.things[slot].turning_off
    sum_spawn_energy(w, room)


@kernel
def _draw_from(w: World, spawn: Thing, kind: int, cost: int) -> int:
    """Empty a room's spawns or extensions, nearest to `spawn` first, and return what is still owed."""
    while cost > 0:
        nearest = NONE
        for slot in slots(w, kind):
            store = w.things[slot]
            if store.energy == 0 or store.serial == 0 or store.room != spawn.room or store.off:
                continue
            if nearest == NONE or _is_nearer(store, w.things[nearest], spawn):
                nearest = slot
        if nearest == NONE:
            break
        paid = min(cost, w.things[nearest].energy)
        give(w, w.things[nearest], -paid)
        cost -= paid
    return cost


@kernel
def start_spawning(w: World, slot: int) -> bool:
    """Pay for the body that a spawn was asked for, from spawns first and then from extensions."""
    spawn, body = w.things[slot], w.bodies[slot - FIRST_SPAWN]
    cost = body_cost(body)
    if spawn.due != 0 or cost > w.rooms[spawn.room].spawn_energy or not is_active(w, slot):
        return False
    _draw_from(w, spawn, Kind.EXTENSION, _draw_from(w, spawn, Kind.SPAWN, cost))
    w.totals.creeps += cost
    spawn.due = w.time + SPAWN_TICKS_PER_PART * body.size
    insert(w, Kind.CREEP, spawn.tile, 0).hatching = slot
    return True


@kernel
def _hatch(w: World, spawn: Thing, creep: int) -> bool:
    """Let a creep out onto the first free tile, clockwise from the top. One being entered is taken."""
    for direction in range(1, DIRECTIONS + 1):
        tile = spawn.tile + DY[direction] * SIDE + DX[direction]
        if passable(w.ground[tile]) and w.creep_at[tile] == NONE and w.entering[tile] == NONE:
            if creep != NONE:
                relocate(w, creep, tile)
                w.creeps[creep].spawning = False
            return True
    return False


@kernel
def tick_spawn(w: World, slot: int, room_energy: int) -> None:
    """`room_energy` is what the room's spawns and extensions held after this tick's intents."""
    spawn = w.things[slot]
    if spawn.due != 0 and fires(w, spawn.due):
        if _hatch(w, spawn, spawn.hatching):
            spawn.due, spawn.hatching = 0, NONE
        else:
            spawn.due = w.time + 1
    if room_energy < SPAWN_CAPACITY and spawn.energy < SPAWN_CAPACITY and is_active(w, slot):
        give(w, spawn, 1)


@kernel
def tick_unborn(w: World, slot: int) -> bool:
    """Return whether the creep still has a spawn. One that its spawn has forgotten lets itself out."""
    spawn = find(w, w.things[slot].tile, Kind.SPAWN)
    if spawn != NONE and w.things[spawn].hatching != slot:
        _hatch(w, w.things[spawn], slot)
    return spawn != NONE
