"""Writing a unit's action. Each function first asks the masks, and returns whether the order is legal."""

from typing import Any

from ...sim.colony.actions.goals import current_goal, target_of
from ...sim.colony.actions.legal import may_construct, may_target, may_walk
from ...sim.colony.actions.masks import budget_of
from ...sim.colony.actions.space import BUILDINGS, Factor, Verb
from ...sim.colony.actions.state import Game
from ...sim.colony.engine.names import DIRECTIONS, DX, DY, NONE, PARTS, ROOM_TILES, SIDE, Kind, Part
from ...sim.colony.engine.rules import PART_COST
from ...sim.compiled.jit import kernel

Actions = Any
"""One game's (units, factors) array, which starts as zeros."""


@kernel
def is_at(g: Game, creep: int, verb: int, slot: int) -> bool:
    """Return whether this is already a creep's current goal."""
    goal = current_goal(g, creep)
    if goal.verb == Verb.DROP:
        return verb == Verb.DROP and goal.tile == g.world.things[slot].tile
    return goal.verb == verb and target_of(g.world, goal) == slot


@kernel
def order(g: Game, actions: Actions, creep: int, verb: int, slot: int) -> bool:
    """Give a creep a goal, even if it has that goal already."""
    if slot == NONE or g.roster.rows[slot] == NONE or g.world.creeps[creep].spawning:
        return False
    if not may_target(g.world, creep, verb, slot):
        return False
    actions[g.roster.rows[creep], Factor.VERB] = verb
    actions[g.roster.rows[creep], Factor.TARGET] = g.roster.rows[slot]
    return True


@kernel
def keep_at(g: Game, actions: Actions, creep: int, verb: int, slot: int) -> bool:
    """Give a creep a goal, or let it carry on if it has that goal already."""
    if slot == NONE or not may_target(g.world, creep, verb, slot):
        return False
    return is_at(g, creep, verb, slot) or order(g, actions, creep, verb, slot)


@kernel
def verb_to_take(g: Game, slot: int) -> int:
    """Return the verb that takes energy from a pile or a store."""
    return (Verb.PICKUP if slot != NONE and g.world.things[slot].kind == Kind.PILE else Verb.WITHDRAW).value


@kernel
def dismiss(g: Game, actions: Actions, creep: int, away_from: int) -> None:
    """Make a creep forget its goals, by walking it away from a tile."""
    me, best, farthest = g.world.things[creep], NONE, -SIDE
    for direction in range(1, DIRECTIONS + 1):
        gain = DX[direction] * (me.x - away_from % SIDE) + DY[direction] * (
            me.y - away_from % ROOM_TILES // SIDE
        )
        if gain > farthest and may_walk(g.world, creep, direction):
            best, farthest = direction, gain
    if best != NONE:
        actions[g.roster.rows[creep], Factor.VERB] = Verb.MOVE
        actions[g.roster.rows[creep], Factor.DIRECTION] = best - 1


@kernel
def body_price(works: int, carries: int, moves: int, claims: int) -> int:
    """Return what a body costs."""
    price = works * PART_COST[Part.WORK] + carries * PART_COST[Part.CARRY] + moves * PART_COST[Part.MOVE]
    return int(price + claims * PART_COST[Part.CLAIM])


@kernel
def spawn(g: Game, actions: Actions, slot: int, works: int, carries: int, moves: int, claims: int) -> bool:
    """Spawn a body, with its MOVE parts last."""
    if not 0 < body_price(works, carries, moves, claims) <= budget_of(g.world, slot):
        return False
    action = actions[g.roster.rows[slot]]
    action[Factor.VERB], action[Factor.RANKS + Part.MOVE] = Verb.SPAWN, PARTS - 1
    action[Factor.COUNTS + Part.WORK], action[Factor.COUNTS + Part.CARRY] = works, carries
    action[Factor.COUNTS + Part.MOVE], action[Factor.COUNTS + Part.CLAIM] = moves, claims
    return True


@kernel
def construct(g: Game, actions: Actions, kind: int, tile: int) -> bool:
    """Place a construction site."""
    room = tile // ROOM_TILES
    if tile == NONE or not may_construct(g.world, room, kind, tile):
        return False
    action = actions[g.roster.rows[g.world.rooms[room].controller]]
    action[Factor.VERB], action[Factor.X], action[Factor.Y] = (
        Verb.CONSTRUCT,
        tile % SIDE,
        tile % ROOM_TILES // SIDE,
    )
    for building in range(len(BUILDINGS)):
        if BUILDINGS[building] == kind:
            action[Factor.BUILDING] = building
    return True
