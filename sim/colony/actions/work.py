"""What a creep does about its goal on one tick: it works if it is in range, and else asks to travel."""

from enum import IntEnum

import numpy as np

from ...compiled.jit import kernel
from ..engine.intents import submit
from ..engine.names import CAPACITY, NONE, Intent, Kind, Part
from ..engine.rules import BUILD_POWER, HARVEST_POWER, TOUCH_RANGE, WORK_RANGE
from ..engine.state import World
from ..engine.tiles import find, is_solid
from .goals import can_go_on, harvester_on, settle_goal, target_of
from .legal import space_in
from .routes import AROUND, Routes, is_inland, range_between
from .space import Verb
from .state import FETCH, SPEND, Game, Goal


class Stance(IntEnum):
    """How a creep stands in the traffic."""

    ABSENT = 0
    IDLE = 1
    WORKING = 2
    TRAVELLING = 3
    WALKING = 4  # in a direction that the player gave


_INTENTS = np.array([Intent.__members__.get(verb.name, NONE) for verb in Verb], np.int64)
_RANGES = np.full(len(Verb), TOUCH_RANGE, np.int64)
_RANGES[[Verb.UPGRADE, Verb.BUILD, Verb.REPAIR]], _RANGES[Verb.DROP] = WORK_RANGE, 0
_QUEUE_RANGE = 2
"""A creep waits this far from a source whose seats are all taken."""
_LOOK_EVERY = 16


@kernel
def _act(w: World, creep: int, goal: Goal) -> None:
    """Submit a goal's raw intent, unless the player API would refuse it on this tick."""
    me, verb = w.things[creep], goal.verb
    slot = creep if verb == Verb.DROP else target_of(w, goal)
    if slot == NONE:
        return
    target, amount = w.things[slot], me.energy
    if verb == Verb.TRANSFER:
        amount = min(me.energy, space_in(target))
    elif verb == Verb.WITHDRAW:
        amount = min(space_in(me), target.energy)
    is_empty = verb <= Verb.PICKUP and target.energy <= 0
    is_stood_on = verb == Verb.BUILD and is_solid(target.builds) and w.creep_at[target.tile] != NONE
    if is_empty or is_stood_on:
        return
    submit(w, creep, _INTENTS[verb], slot, min(amount, goal.amount) if goal.amount else amount)
    if goal.amount:  # a stated amount changes hands once
        goal.verb = Verb.NONE


@kernel
def _do_both(g: Game, creep: int) -> None:
    """Top up or unload without a pause in the work, if the other goal is within reach too."""
    w, plan = g.world, g.plans[creep]
    me, works = w.things[creep], w.creeps[creep].counts[Part.WORK]
    verb, other = plan.goals[plan.current].verb, plan.goals[SPEND if plan.current == FETCH else FETCH]
    if verb == Verb.HARVEST:
        due = space_in(me) <= 2 * HARVEST_POWER * works and Verb.TRANSFER <= other.verb <= Verb.DROP
    else:
        low = me.energy <= 2 * works * (BUILD_POWER if verb == Verb.BUILD else 1)
        due = low and Verb.UPGRADE <= verb <= Verb.REPAIR and Verb.WITHDRAW <= other.verb <= Verb.PICKUP
    if due and can_go_on(g, creep, other) and range_between(me.tile, other.tile) <= _RANGES[other.verb]:
        _act(w, creep, other)


@kernel
def _has_its_turn(routes: Routes, verb: int) -> bool:
    """Hold back an intent that is legal alone, but not beside those that others have made on this tick."""
    if verb == Verb.DISMANTLE:  # any blow may be the last, and leave a ruin
        routes.ruins += 1
        return bool(routes.ruins <= CAPACITY[Kind.RUIN])
    if verb == Verb.CLAIM:  # the player API counts each against the control level
        routes.claims += 1
        return routes.claims == 1
    return True


@kernel
def _is_kept(w: World, tile: int) -> bool:
    """Return whether a tile has a container to keep what is dropped there."""
    return w.thing_at[tile] != NONE and find(w, tile, Kind.CONTAINER) != NONE


@kernel
def _best_seat(g: Game, routes: Routes, creep: int, source_tile: int) -> int:
    """Return a free tile beside a source: with a container, or else a pile, or else nearest to the spawn."""
    w, best, least = g.world, NONE, 0
    for direction in range(1, len(AROUND)):
        tile = source_tile + AROUND[direction]
        if not is_inland(routes, tile) or g.from_spawn[tile] == NONE:
            continue
        sitter, rank = harvester_on(g, tile), g.from_spawn[tile]
        if w.things[creep].capacity == 0 and w.thing_at[tile] != NONE:
            rank = -2 if _is_kept(w, tile) else -1 if find(w, tile, Kind.PILE) != NONE else rank
        if sitter in (NONE, creep) and (best == NONE or rank < least):
            best, least = tile, rank
    return best


@kernel
def _looks_for_a_container(g: Game, creep: int) -> bool:
    """A miner on bare ground does so as it arrives, and then only now and then."""
    w, me = g.world, g.world.things[creep]
    due = g.plans[creep].last_tile != NONE or w.time % _LOOK_EVERY == 0
    return due and me.capacity == 0 and not _is_kept(w, me.tile)


@kernel
def _take_a_seat(g: Game, routes: Routes, creep: int, source_tile: int, in_range: bool) -> None:
    """Send a harvester to a seat. A miner that has one moves only onto a container."""
    w, walker = g.world, routes.walkers[creep]
    seat = _best_seat(g, routes, creep, source_tile)
    if seat == NONE:
        walker.range = _QUEUE_RANGE
        if range_between(w.things[creep].tile, source_tile) <= _QUEUE_RANGE:
            walker.stance = Stance.IDLE
    elif not in_range or _is_kept(w, seat):
        walker.stance, walker.place, walker.range = Stance.TRAVELLING, seat, 0


@kernel
def work(g: Game, routes: Routes, creep: int) -> None:
    """Submit a creep's intents, all but its move, and say in its `Walker` where it wants to be."""
    w, plan, walker = g.world, g.plans[creep], routes.walkers[creep]
    me = w.things[creep]
    if plan.goals[plan.current].verb == Verb.MOVE:
        walker.stance = Stance.WALKING
        return
    if not settle_goal(g, creep):
        walker.stance = Stance.IDLE
        return
    goal = plan.goals[plan.current]
    walker.place, walker.range = goal.tile, _RANGES[goal.verb]
    in_range = range_between(me.tile, goal.tile) <= walker.range
    walker.stance = Stance.WORKING if in_range and is_inland(routes, me.tile) else Stance.TRAVELLING
    if goal.verb == Verb.HARVEST and (not in_range or _looks_for_a_container(g, creep)):
        _take_a_seat(g, routes, creep, goal.tile, in_range)
    if in_range and _has_its_turn(routes, goal.verb):
        _act(w, creep, goal)
        if me.capacity and w.creeps[creep].counts[Part.WORK]:
            _do_both(g, creep)
