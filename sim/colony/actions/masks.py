"""The masks, which ask `legal.py` about every value of every factor."""

from ...compiled.jit import kernel
from ...compiled.records import Array
from ..engine.construction import tile_takes
from ..engine.names import DIRECTIONS, ROOM_TILES, Kind
from ..engine.rules import PART_COST
from ..engine.state import World
from .legal import may_repair_from, may_start, may_target, may_walk, spawn_budget
from .space import BUILDINGS, Verb
from .state import Game

_CHEAPEST_PART = int(PART_COST.min())


@kernel
def _is_about(w: World, actor: int) -> bool:
    return w.things[actor].kind == Kind.CREEP and not w.creeps[actor].spawning


@kernel
def mask_targets(g: Game, actor: int, verbs_at: Array[int]) -> int:
    """Write, for each entity, a bit for each verb that an actor may aim at it. Return their union."""
    w, union = g.world, 0
    for row in range(g.roster.entities):
        slot, bits = g.roster.slots[row], 0
        if _is_about(w, actor):
            for verb in range(Verb.HARVEST.value, Verb.DISMANTLE.value + 1):
                bits |= int(may_target(w, actor, verb, slot)) << verb
        elif w.things[actor].kind == Kind.TOWER:
            bits = int(may_repair_from(w, actor, slot)) << Verb.REPAIR
        verbs_at[row] = bits
        union |= bits
    return union


@kernel
def mask_directions(w: World, actor: int) -> int:
    """Return a bit for each direction in which an actor may walk."""
    bits = 0
    for direction in range(DIRECTIONS if _is_about(w, actor) else 0):
        bits |= int(may_walk(w, actor, direction + 1)) << direction
    return bits


@kernel
def budget_of(w: World, actor: int) -> int:
    """Return the most that an actor's body may cost, or 0 if it is no spawn or can afford no part."""
    budget = spawn_budget(w, actor) if w.things[actor].kind == Kind.SPAWN else 0
    return budget if budget >= _CHEAPEST_PART else 0


@kernel
def mask_sites(w: World, room: int, buildings_at: Array[int]) -> int:
    """Write, for each tile of a room, a bit for each of `BUILDINGS` that may go there. Return their union."""
    union = 0
    for place in range(ROOM_TILES):
        buildings_at[place] = 0
    for building in range(len(BUILDINGS)):
        for place in range(ROOM_TILES if may_start(w, room, BUILDINGS[building]) else 0):
            bit = int(tile_takes(w, room * ROOM_TILES + place, BUILDINGS[building])) << building
            buildings_at[place] = buildings_at[place] | bit
            union |= bit
    return union


@kernel
def mask_verbs(aimed: int, directions: int, budget: int, buildings: int) -> int:
    """Return a bit for each legal verb, given what the other masks returned for the unit."""
    bits = 1 << Verb.NONE | aimed | int(directions != 0) << Verb.MOVE
    return bits | int(budget != 0) << Verb.SPAWN | int(buildings != 0) << Verb.CONSTRUCT
