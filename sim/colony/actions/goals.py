"""How long a goal lasts, and what a creep turns to next, so that it stays busy until it is asked again."""

from ...compiled.jit import kernel
from ..engine.names import NONE, Kind
from ..engine.state import World
from ..engine.tiles import find, slots
from .legal import may_target, space_in
from .orders import aim
from .routes import range_between
from .space import Verb
from .state import FETCH, SPEND, Game, Goal

CHAIN_RANGE = 6
"""Filling and building go on to the next spawn, extension or site within this range of the last."""


@kernel
def current_goal(g: Game, actor: int) -> Goal:
    """Return the goal that a creep or tower is at, or was last at."""
    return g.plans[actor].goals[g.plans[actor].current]


@kernel
def target_of(w: World, goal: Goal) -> int:
    """Return the slot of a goal's target, or NONE if it is gone. A new pile on the same tile will do."""
    if goal.verb < Verb.HARVEST:
        return NONE
    if w.things[goal.target].serial == goal.serial:
        return goal.target
    return find(w, goal.tile, Kind.PILE) if goal.kind == Kind.PILE else NONE


@kernel
def harvester_on(g: Game, tile: int) -> int:
    """Return the creep that stands on a tile with a source as its goal, or NONE."""
    creep = g.world.creep_at[tile]
    return creep if creep != NONE and current_goal(g, creep).verb == Verb.HARVEST else NONE


@kernel
def _is_being_fed(g: Game, tile: int) -> bool:
    """Return whether a miner is dropping energy on a tile, which makes it worth waiting there."""
    miner, things = harvester_on(g, tile), g.world.things
    return miner != NONE and things[miner].capacity == 0 and things[current_goal(g, miner).target].energy > 0


@kernel
def _go_on_nearby(w: World, creep: int, goal: Goal) -> bool:
    """Aim a goal at the next thing of its sort, the one nearest to the creep. Return whether there is one."""
    building = goal.verb == Verb.BUILD
    if not building and not (goal.kind == Kind.SPAWN or goal.kind == Kind.EXTENSION):
        return False
    best, least = NONE, 0
    for kind in (Kind.SITE, Kind.SPAWN, Kind.EXTENSION):
        for slot in slots(w, kind):
            thing = w.things[slot]
            if thing.serial and (building or space_in(thing) > 0) and may_target(w, creep, goal.verb, slot):
                steps = range_between(w.things[creep].tile, thing.tile)
                if range_between(goal.tile, thing.tile) <= CHAIN_RANGE and (best == NONE or steps < least):
                    best, least = slot, steps
    if best != NONE:
        aim(goal, w, best)
    return best != NONE


@kernel
def can_go_on(g: Game, creep: int, goal: Goal) -> bool:
    """Return whether there is anything left to do for a goal with a target, and bring its aim up to date."""
    w, verb = g.world, goal.verb
    target = target_of(w, goal)
    if verb == Verb.DROP and goal.kind != Kind.CREEP:  # the tile is what matters, whatever is on it by now
        return may_target(w, creep, verb, creep)
    if target != NONE and may_target(w, creep, verb, target):
        aim(goal, w, target)
        return True
    if verb == Verb.PICKUP or verb == Verb.WITHDRAW:
        lasts = target != NONE or verb == Verb.PICKUP
        return lasts and space_in(w.things[creep]) > 0 and _is_being_fed(g, goal.tile)
    chains = verb == Verb.BUILD or verb == Verb.TRANSFER
    return chains and w.things[creep].energy > 0 and _go_on_nearby(w, creep, goal)


@kernel
def _stands(w: World, creep: int, goal: Goal) -> bool:
    """Return whether a goal is legal and its target is where it was. It is the usual case of `can_go_on`."""
    if goal.verb < Verb.HARVEST or goal.verb == Verb.DROP:
        return False
    target = w.things[goal.target]
    unchanged = target.serial == goal.serial and target.tile == goal.tile
    return unchanged and may_target(w, creep, goal.verb, goal.target)


@kernel
def settle_goal(g: Game, creep: int) -> bool:
    """Keep a creep at its goal, or send it back to its other one. Return whether it has anything to do.

    A creep that is still over half full waits for orders rather than go back for more.
    """
    plan, me = g.plans[creep], g.world.things[creep]
    goal = plan.goals[plan.current]
    if _stands(g.world, creep, goal) or can_go_on(g, creep, goal):
        return True
    other = SPEND if plan.current == FETCH else FETCH
    if (other == FETCH and 2 * me.energy > me.capacity) or not can_go_on(g, creep, plan.goals[other]):
        return False
    plan.current, plan.resumed = other, True
    return True
