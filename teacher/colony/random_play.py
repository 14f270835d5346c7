"""`random`: each unit draws a legal verb, and then a legal value of each factor that the verb uses."""

from typing import Annotated

import numpy as np

from ...sim.colony.actions.masks import budget_of, mask_directions, mask_sites, mask_targets, mask_verbs
from ...sim.colony.actions.orders import Action
from ...sim.colony.actions.space import AMOUNTS, MAX_ENTITIES, MAX_UNITS, USES, Factor, Verb
from ...sim.colony.actions.state import Game
from ...sim.colony.engine.names import MAX_BODY, PARTS, ROOM_TILES, SIDE, Kind
from ...sim.colony.engine.rules import PART_COST
from ...sim.compiled.jit import entry, kernel
from ...sim.compiled.records import I16, U64, Array, dtype_of, local
from .telling import Actions

# The constants of SplitMix64 (Steele, Lea and Flood, 2014).
_STEP, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


class _Draw:
    """One unit's random stream, and its masks of targets or of tiles."""

    stream: U64
    masks: Annotated[Array[I16], max(ROOM_TILES, MAX_ENTITIES)]


_DRAW = dtype_of(_Draw)


@kernel
def _below(draw: _Draw, count: int) -> int:
    draw.stream += _STEP  # type: ignore[assignment]
    bits = np.uint64(draw.stream)
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))) % count


@kernel
def _any_bit(draw: _Draw, bits: int) -> int:
    chosen = seen = 0
    for bit in range(len(USES)):
        if bits >> bit & 1:
            seen += 1
            chosen = bit if _below(draw, seen) == 0 else chosen
    return chosen


@kernel
def _any_with_bit(draw: _Draw, length: int, bit: int) -> int:
    """Draw one of the first `length` masks that has a bit set."""
    count = 0
    for index in range(length):
        count += draw.masks[index] >> bit & 1
    skip = _below(draw, count)
    for index in range(length):
        skip -= draw.masks[index] >> bit & 1
        if skip < 0:
            return index
    return 0


@kernel
def _draw_body(draw: _Draw, budget: int, action: Action) -> None:
    """Add random parts up to a random size, passing over those that are too dear."""
    for _ in range(1 + _below(draw, MAX_BODY)):
        affordable = 0
        for part in range(PARTS):
            affordable |= int(PART_COST[part] <= budget) << part
        if affordable:
            part = _any_bit(draw, affordable)
            action[Factor.COUNTS + part] += 1
            budget -= PART_COST[part]
    for part in range(PARTS):
        action[Factor.RANKS + part] = _below(draw, PARTS)


@kernel
def _choose(g: Game, unit: int, action: Action) -> None:
    w, actor = g.world, g.roster.slots[unit]
    draw: _Draw = local(_DRAW)
    draw.stream = g.seed
    draw.stream = _below(draw, 1 << 62) + w.time * MAX_UNITS + unit
    is_room = w.things[actor].kind == Kind.CONTROLLER
    buildings = mask_sites(w, w.things[actor].room, draw.masks) if is_room else 0
    aimed = 0 if is_room else mask_targets(g, actor, draw.masks)
    directions, budget = mask_directions(w, actor), budget_of(w, actor)
    action[Factor.VERB] = verb = _any_bit(draw, mask_verbs(aimed, directions, budget, buildings))
    if USES[verb, Factor.TARGET]:
        action[Factor.TARGET] = _any_with_bit(draw, g.roster.entities, verb)
    if USES[verb, Factor.AMOUNT]:
        action[Factor.AMOUNT] = _below(draw, len(AMOUNTS))
    if verb == Verb.MOVE:
        action[Factor.DIRECTION] = _any_bit(draw, directions)
    elif verb == Verb.SPAWN:
        _draw_body(draw, budget, action)
    elif verb == Verb.CONSTRUCT:
        action[Factor.BUILDING] = building = _any_bit(draw, buildings)
        action[Factor.Y], action[Factor.X] = divmod(_any_with_bit(draw, ROOM_TILES, building), SIDE)


@entry
def choose_at_random(games: Array[Game], rows: Array[int], actions: Actions) -> None:
    """Write legal actions for the game at `rows[i]` into `actions[i]`. Its seed and its time decide them."""
    for i in range(len(rows)):
        for unit in range(games[rows[i]].roster.units):
            _choose(games[rows[i]], unit, actions[i, unit])
