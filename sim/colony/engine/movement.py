"""Steps, the contest for a tile, fatigue, and crossing into the next room."""

from ...compiled.jit import kernel
from .agenda import fires_soon, wake
from .inserts import is_new
from .names import DIRECTIONS, DX, DY, NONE, ROAD, SIDE, SOLID, SWAMP, Intent, Kind, Part, Side
from .rules import CARRY_CAPACITY, PLAIN_FATIGUE, ROAD_FATIGUE, SWAMP_FATIGUE
from .state import World
from .things import relocate
from .tiles import find, is_edge, lift_creep, passable, put_down_creep, tile_of

_SWAP_PRESSURE = 100


@kernel
def weight(w: World, slot: int) -> int:
    """Every part weighs 1, except MOVE parts and empty CARRY parts."""
    creep = w.creeps[slot]
    loaded = (w.things[slot].energy + CARRY_CAPACITY - 1) // CARRY_CAPACITY
    return creep.body.size - creep.counts[Part.MOVE] - creep.counts[Part.CARRY] + loaded


@kernel
def ask_to_step(w: World, slot: int, direction: int) -> None:
    """Enter the contest for a tile. Only a solid thing rules that out; walls and fatigue count later."""
    if not 1 <= direction <= DIRECTIONS:
        return
    thing, creep = w.things[slot], w.creeps[slot]
    x, y = thing.x + DX[direction], thing.y + DY[direction]
    tile = tile_of(thing.room, x, y)
    if 0 <= x < SIDE and 0 <= y < SIDE and not w.ground[tile] & SOLID:
        creep.heading, creep.rival = tile, w.entering[tile]
        w.entering[tile] = slot
        w.movers[w.mover_count] = slot
        w.mover_count += 1


@kernel
def _pressure(w: World, slot: int) -> int:
    """How many creeps want this one's tile. A swap outranks any number."""
    count, behind = 0, w.entering[w.things[slot].tile]
    while behind != NONE:
        if w.things[behind].tile == w.creeps[slot].heading:
            return _SWAP_PRESSURE
        count, behind = count + 1, w.creeps[behind].rival
    return count


@kernel
def _winner(w: World, last: int) -> int:
    """Rivals rank by pressure, then by MOVE parts for their weight, then by who asked first."""
    winner, best = last, (-1, 0.0)
    slot = last
    while slot != NONE:
        rank = (_pressure(w, slot), w.creeps[slot].counts[Part.MOVE] / max(weight(w, slot), 1))
        if rank >= best:
            winner, best = slot, rank
        slot = w.creeps[slot].rival
    return winner


@kernel
def _can_step(w: World, slot: int) -> bool:
    creep = w.creeps[slot]
    if creep.fatigue > 0 or creep.counts[Part.MOVE] == 0 or not passable(w.ground[creep.heading]):
        return False
    standing = w.creep_at[creep.heading]
    while standing != NONE and w.creeps[standing].moving:
        standing = w.things[standing].next_here
    return standing == NONE


@kernel
def _hold_back(w: World, slot: int) -> None:
    """Cancel a creep's step, and so those of the queue behind it."""
    while slot != NONE:
        w.creeps[slot].moving = False
        w.entering[w.creeps[slot].heading] = NONE
        slot = w.entering[w.things[slot].tile]


@kernel
def settle_steps(w: World) -> None:
    """Pick one winner for each tile, and only then check it. If it cannot step, nobody enters."""
    for index in range(w.mover_count):
        slot = w.movers[index]
        if w.entering[w.creeps[slot].heading] == slot:
            w.creeps[slot if w.creeps[slot].rival == NONE else _winner(w, slot)].moving = True
    for index in range(w.mover_count):
        slot = w.movers[index]
        if w.creeps[slot].moving:
            w.entering[w.creeps[slot].heading] = slot
    for index in range(w.mover_count):
        slot = w.movers[index]
        if w.creeps[slot].moving and not _can_step(w, slot):
            _hold_back(w, slot)


@kernel
def forget_steps(w: World) -> None:
    """Clear the contests for tiles, once a room has had its tick."""
    for index in range(w.mover_count):
        creep = w.creeps[w.movers[index]]
        w.entering[creep.heading], creep.moving = NONE, False
    w.mover_count = 0


@kernel
def step_fatigue(ground: int) -> int:
    """What entering a tile with these bits adds for each unit of weight."""
    if ground & ROAD:
        return ROAD_FATIGUE
    return SWAMP_FATIGUE if ground & SWAMP else PLAIN_FATIGUE


@kernel
def _wear_road(w: World, tile: int, parts: int) -> None:
    road = find(w, tile, Kind.ROAD)
    if not is_new(road):
        w.things[road].due -= parts
        if fires_soon(w, w.things[road]):
            wake(w, road)


@kernel
def step(w: World, slot: int) -> None:
    """Move a creep to the tile that it has won. Stepping onto an edge from inside is not tiring."""
    thing, creep = w.things[slot], w.creeps[slot]
    direction, ground = w.orders[slot].targets[Intent.MOVE], w.ground[creep.heading]
    was_inside = not is_edge(thing.x, thing.y)
    lift_creep(w, slot)
    thing.tile, thing.x, thing.y = creep.heading, thing.x + DX[direction], thing.y + DY[direction]
    put_down_creep(w, slot)
    if ground & ROAD:
        _wear_road(w, thing.tile, creep.body.size)
    if not (was_inside and is_edge(thing.x, thing.y)):
        creep.fatigue += weight(w, slot) * step_fatigue(ground)
    w.orders[slot].done |= 1 << Intent.MOVE.value


@kernel
def across(w: World, room: int, x: int, y: int) -> int:
    """The tile on the opposite edge of the next room, or NONE where there is no room."""
    if x == 0:
        side, x = Side.WEST, SIDE - 1
    elif y == 0:
        side, y = Side.NORTH, SIDE - 1
    elif x == SIDE - 1:
        side, x = Side.EAST, 0
    else:
        side, y = Side.SOUTH, 0
    neighbour = w.rooms[room].neighbours[side]
    return NONE if neighbour == NONE else tile_of(neighbour, x, y)


@kernel
def cross_edges(w: World) -> None:
    """Creeps that end a tick on an edge change rooms, whatever stands on the other side."""
    for index in range(w.leaver_count):
        creep = w.things[w.leavers[index]]
        tile = across(w, creep.room, creep.x, creep.y)
        if creep.serial != 0 and tile != NONE:
            relocate(w, w.leavers[index], tile)
    w.leaver_count = 0
