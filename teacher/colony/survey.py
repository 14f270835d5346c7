"""What `planner` works out about a colony before it gives any order."""

from enum import IntEnum
from typing import Annotated

from ...sim.colony.actions.census import Census, life_left, seats_at, take_census, walk_to
from ...sim.colony.actions.routes import AROUND, BLOCKED, range_between
from ...sim.colony.actions.state import Game
from ...sim.colony.engine.names import CAPACITY, DIRECTIONS, NONE, Kind, Part
from ...sim.colony.engine.rules import (
    EXTENSION_CAPACITY,
    HELD_SOURCE,
    NEUTRAL_SOURCE,
    PART_COST,
    REGENERATION_TICKS,
    SPAWN_CAPACITY,
    SPAWN_TICKS_PER_PART,
    STRUCTURE_LIMIT,
)
from ...sim.colony.engine.state import World
from ...sim.colony.engine.tiles import find, slots
from ...sim.compiled.jit import kernel
from ...sim.compiled.records import I32, Array, Flag, dtype_of
from .placing import DEPOT_RANGE

CLAIMER_PRICE = int(PART_COST[Part.CLAIM] + PART_COST[Part.MOVE])
LEVEL_2_ENERGY, LEVEL_3_ENERGY = (
    int(SPAWN_CAPACITY + STRUCTURE_LIMIT[Kind.EXTENSION, level] * EXTENSION_CAPACITY[level])
    for level in (2, 3)
)
"""What a spawn can spend with all of that level's extensions."""
_SPAWN_QUEUE_TICKS = 30
"""A replacement is ordered this much early, as the spawn may be busy or short of energy."""
_NEAR = 6
_MOST_PARTS = 420
"""One spawn keeps 500 parts alive at best. Sources that would need more than this are left alone."""


class Role(IntEnum):
    """What a creep is for, which its body tells."""

    NONE = 0
    MINER = 1  # it drops what it harvests
    HAULER = 2
    WORKER = 3  # it is slow, and upgrades or builds beside the depot
    BUILDER = 4  # a quicker one, for work elsewhere
    CLAIMER = 5


class Mine:
    """A source that is worth working."""

    slot: I32
    from_spawn: I32
    from_controller: I32
    seats: I32
    rate: I32  # the energy a tick that it yields, or will once its room is reserved
    miners: I32  # those that are not about to die
    work: I32  # their WORK parts
    weakest: I32  # the fewest that one of them has


class Survey:
    """The colony as `planner` sees it. Counts leave out the creeps that are due to be replaced."""

    census: Census
    spawn: I32  # slots, or NONE
    depot: I32  # the container by the controller, or its site
    supply: I32  # the pile or container there that has energy
    stock: I32  # how much is there
    backlog: I32  # what lies waiting for haulers
    reserving: Flag  # it can afford claimers
    mine_count: I32
    mines: Annotated[Array[Mine], int(CAPACITY[Kind.SOURCE])]  # nearest to the spawn first
    walks: Annotated[Array[I32], int(CAPACITY[Kind.SOURCE])]  # scratch space for sorting them
    counts: Annotated[Array[I32], len(Role)]
    carry: I32  # on haulers
    work: I32  # on workers and builders


SURVEY = dtype_of(Survey)


@kernel
def role_of(w: World, creep: int) -> int:
    """Return a creep's `Role`, which is NONE for a free slot or a body that is of no use."""
    parts = w.creeps[creep].counts
    if not w.things[creep].serial or parts[Part.MOVE] == 0:
        return Role.NONE
    if parts[Part.CLAIM]:
        return Role.CLAIMER
    if parts[Part.WORK] and parts[Part.CARRY]:
        return Role.BUILDER if parts[Part.MOVE] > parts[Part.WORK] else Role.WORKER
    return Role.MINER if parts[Part.WORK] else Role.HAULER if parts[Part.CARRY] else Role.NONE


@kernel
def ticks_a_tile(heavy_parts: int, moves: int) -> int:
    """Return how long a creep takes over a plain tile."""
    return max(-(-heavy_parts // moves), 1)


@kernel
def is_due(w: World, creep: int, tiles: int) -> bool:
    """Return whether a creep dies before a twin, if ordered later, could walk this far to relieve it."""
    body = w.creeps[creep]
    pace = ticks_a_tile(body.counts[Part.WORK] + body.counts[Part.CLAIM], body.counts[Part.MOVE])
    return life_left(w, creep) < tiles * pace + SPAWN_TICKS_PER_PART * body.body.size + _SPAWN_QUEUE_TICKS


@kernel
def walk_between(g: Game, a: int, b: int) -> int:
    """Estimate the walk between two tiles from their range and their distances to spawn and controller."""
    apart = range_between(a, b)
    if apart <= _NEAR:
        return apart
    by_spawn = walk_to(g.from_spawn, a), walk_to(g.from_spawn, b)
    by_controller = walk_to(g.from_controller, a), walk_to(g.from_controller, b)
    most = min(by_spawn[0] + by_spawn[1], by_controller[0] + by_controller[1])
    least = max(abs(by_spawn[0] - by_spawn[1]), abs(by_controller[0] - by_controller[1]))
    return min(most, max(least, apart))


@kernel
def beside(w: World, tile: int, kind: int) -> int:
    """Return a thing of this kind on a tile next to one inside a room, or NONE."""
    for direction in range(1, DIRECTIONS + 1):
        slot = find(w, tile + AROUND[direction], kind)
        if slot != NONE:
            return slot
    return NONE


@kernel
def _find_depot(g: Game, s: Survey) -> None:
    w, controller = g.world, g.world.things[g.world.rooms[0].controller].tile
    s.depot, s.supply, s.stock, s.backlog = NONE, NONE, 0, 0
    for kind in (Kind.SITE, Kind.CONTAINER):
        for slot in slots(w, kind):
            thing = w.things[slot]
            holds = thing.kind == Kind.CONTAINER or thing.builds == Kind.CONTAINER
            if thing.serial and holds and range_between(thing.tile, controller) <= DEPOT_RANGE:
                s.depot = slot
    for kind in (Kind.CONTAINER, Kind.PILE):  # a pile decays, so it is used up first
        for slot in slots(w, kind):
            thing = w.things[slot]
            if thing.serial and thing.energy and s.depot != NONE and thing.tile == w.things[s.depot].tile:
                s.supply, s.stock = slot, s.stock + thing.energy
            elif thing.serial:
                s.backlog += thing.energy


@kernel
def _list_mines(g: Game, s: Survey) -> None:
    w, sources, parts = g.world, slots(g.world, Kind.SOURCE), 0.0
    for slot in sources:
        s.walks[slot - sources.start] = walk_to(g.from_spawn, w.things[slot].tile)
    s.mine_count = 0
    for _ in sources:
        nearest = sources.start
        for slot in sources:
            nearest = slot if s.walks[slot - sources.start] < s.walks[nearest - sources.start] else nearest
        least, s.walks[nearest - sources.start] = s.walks[nearest - sources.start], BLOCKED
        mine, source = s.mines[s.mine_count], w.things[nearest]
        mine.slot, mine.from_spawn, mine.seats = nearest, least, seats_at(g, source.tile)
        mine.from_controller = walk_to(g.from_controller, source.tile)
        held = s.reserving or w.rooms[source.room].level > 0 or w.rooms[source.room].reserved_until > 0
        mine.rate = (HELD_SOURCE if held else NEUTRAL_SOURCE) // REGENERATION_TICKS
        mine.miners = mine.work = mine.weakest = 0
        needs = mine.rate * (2.2 + 0.08 * mine.from_controller)  # a miner, workers, and haulers by the tile
        if parts + needs <= _MOST_PARTS or s.mine_count == 0:
            s.mine_count, parts = s.mine_count + 1, parts + needs


@kernel
def _count_creeps(g: Game, s: Survey) -> None:
    w = g.world
    s.counts[:] = 0
    s.carry = s.work = 0
    to_controller = walk_to(g.from_spawn, w.things[w.rooms[0].controller].tile)
    for creep in slots(w, Kind.CREEP):
        role = role_of(w, creep)
        if role != Role.NONE and not is_due(w, creep, to_controller if role == Role.WORKER else 0):
            s.counts[role] += 1
            s.carry += w.creeps[creep].counts[Part.CARRY] if role == Role.HAULER else 0
            s.work += w.creeps[creep].counts[Part.WORK] if role == Role.WORKER or role == Role.BUILDER else 0


@kernel
def take_survey(g: Game, s: Survey) -> None:
    """Fill in all of a survey but the mines' miners, which `mining.py` adds."""
    w = g.world
    take_census(g, s.census)
    s.spawn, s.reserving = NONE, w.rooms[0].spawn_capacity >= CLAIMER_PRICE
    for slot in slots(w, Kind.SPAWN):
        if s.spawn == NONE and w.things[slot].serial and w.things[slot].room == 0:
            s.spawn = slot
    _find_depot(g, s)
    _list_mines(g, s)
    _count_creeps(g, s)
