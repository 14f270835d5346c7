"""The masks, which ask `legal.py` about each value of each factor."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...compiled.jit import kernel
from ...compiled.records import Array
from ..engine.construction import tile_takes
from ..engine.names import DIRECTIONS, NONE, ROOM_TILES, SIDE, WALL, Kind
from ..engine.rules import PART_COST
from ..engine.state import World
from ..engine.tiles import is_edge
from .legal import may_repair_from, may_start, may_target, may_walk, spawn_budget
from .space import BUILDINGS, Verb
from .state import Game

_CHEAPEST_PART = int(PART_COST.min())
_ON_A_WALL = 1 << BUILDINGS.tolist().index(Kind.ROAD)
_UPKEEP = (Verb.REPAIR, Verb.DISMANTLE)
_TARGETS = {
    (Kind.CREEP,): (Verb.TRANSFER, Verb.DROP),
    (Kind.SPAWN, Kind.TOWER, Kind.EXTENSION, Kind.STORAGE): (Verb.WITHDRAW, Verb.TRANSFER, *_UPKEEP),
    (Kind.CONTAINER,): (Verb.WITHDRAW, Verb.TRANSFER, Verb.DROP, *_UPKEEP),
    (Kind.ROAD, Kind.RAMPART): _UPKEEP,
    (Kind.TOMBSTONE, Kind.RUIN): (Verb.WITHDRAW,),
    (Kind.PILE,): (Verb.PICKUP, Verb.DROP),
    (Kind.SITE,): (Verb.BUILD, Verb.DROP),
    (Kind.SOURCE,): (Verb.HARVEST,),
    (Kind.CONTROLLER,): (Verb.UPGRADE, Verb.CLAIM, Verb.RESERVE),
}
_VERBS_AT = np.array(
    [sum(1 << verb for kinds, verbs in _TARGETS.items() for verb in verbs if kind in kinds) for kind in Kind]
)
"""For each kind, a bit for each verb that can ever be aimed at it. The others need not be asked about."""


@kernel
def _is_about(w: World, actor: int) -> bool:
    return w.things[actor].kind == Kind.CREEP and not w.creeps[actor].spawning


@kernel
def mask_targets(g: Game, actor: int, verbs_at: Array[int]) -> int:
    """Write, for each entity, a bit for each verb that an actor may aim at it. Return their union."""
    w, union = g.world, 0
    if _is_about(w, actor):
        for row in range(g.roster.entities):
            slot, bits = g.roster.slots[row], 0
            verbs = _VERBS_AT[w.things[slot].kind]
            while verbs != 0:
                verb = trailing_zeros(verbs)
                verbs &= verbs - 1
                bits |= int(may_target(w, actor, verb, slot)) << verb
            verbs_at[row] = bits
            union |= bits
    else:
        for row in range(g.roster.entities):
            repairs = w.things[actor].kind == Kind.TOWER and may_repair_from(w, actor, g.roster.slots[row])
            verbs_at[row] = int(repairs) << Verb.REPAIR
            union |= verbs_at[row]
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
    allowed = union = 0
    for building in range(len(BUILDINGS)):
        allowed |= int(may_start(w, room, BUILDINGS[building])) << building
    for y in range(SIDE):
        for x in range(SIDE):
            tile, bits = room * ROOM_TILES + y * SIDE + x, allowed
            if is_edge(x, y):
                bits = 0
            elif w.ground[tile] & WALL and w.thing_at[tile] == NONE:
                bits &= _ON_A_WALL
            elif w.thing_at[tile] != NONE or min(x, y) == 1 or max(x, y) == SIDE - 2:  # perhaps by an exit
                for building in range(len(BUILDINGS)):
                    if bits >> building & 1 and not tile_takes(w, tile, BUILDINGS[building]):
                        bits ^= 1 << building
            buildings_at[y * SIDE + x] = bits
            union |= bits
    return union


@kernel
def mask_verbs(aimed: int, directions: int, budget: int, buildings: int) -> int:
    """Return a bit for each legal verb, given what the other masks returned for the unit."""
    bits = 1 << Verb.NONE | aimed | int(directions != 0) << Verb.MOVE
    return bits | int(budget != 0) << Verb.SPAWN | int(buildings != 0) << Verb.CONSTRUCT
