"""Checking each unit's action, and turning it into a goal, a body or a construction site."""

from ...compiled.jit import kernel
from ...compiled.records import Array, local
from ..engine.intents import submit_site, submit_spawn
from ..engine.names import MAX_BODY, PARTS, Kind
from ..engine.rules import PART_COST
from ..engine.state import BODY, Body, World
from ..engine.tiles import tile_of
from .legal import may_construct, may_repair_from, may_target, may_walk, spawn_budget
from .space import AMOUNTS, BUILDINGS, FACTOR_SIZES, FACTORS, USES, VERBS, Factor, Verb
from .state import FETCH, SPEND, Game, Goal

Action = Array[int]


@kernel
def aim(goal: Goal, w: World, slot: int) -> None:
    """Point a goal at the thing in `slot`."""
    target = w.things[slot]
    goal.target, goal.serial, goal.kind, goal.tile = slot, target.serial, target.kind, target.tile


@kernel
def _exists(action: Action) -> bool:
    """Return whether each factor that the verb uses is within its range."""
    verb = action[Factor.VERB]
    if not 0 <= verb < VERBS:
        return False
    within = True
    for factor in range(FACTORS):
        within &= not USES[verb, factor] or 0 <= action[factor] < FACTOR_SIZES[factor]
    return within


@kernel
def _may_spawn(w: World, spawn: int, action: Action) -> bool:
    size = cost = 0
    for part in range(PARTS):
        size += action[Factor.COUNTS + part]
        cost += action[Factor.COUNTS + part] * PART_COST[part]
    return 0 < size <= MAX_BODY and cost <= spawn_budget(w, spawn)


@kernel
def is_legal(g: Game, unit: int, action: Action) -> bool:
    """Return whether the masks allow a unit's action. `NONE` is always legal, even for a row with no unit."""
    w, verb = g.world, action[Factor.VERB]
    if verb == Verb.NONE:
        return True
    if unit >= g.roster.units or not _exists(action):
        return False
    actor = g.roster.slots[unit]
    me = w.things[actor]
    if verb == Verb.CONSTRUCT:
        kind, tile = BUILDINGS[action[Factor.BUILDING]], tile_of(me.room, action[Factor.X], action[Factor.Y])
        return me.kind == Kind.CONTROLLER and may_construct(w, me.room, kind, tile)
    if verb == Verb.SPAWN:
        return me.kind == Kind.SPAWN and _may_spawn(w, actor, action)
    is_about = me.kind == Kind.CREEP and not w.creeps[actor].spawning
    if verb == Verb.MOVE:
        return is_about and may_walk(w, actor, action[Factor.DIRECTION] + 1)
    if action[Factor.TARGET] >= g.roster.entities:
        return False
    target = g.roster.slots[action[Factor.TARGET]]
    if me.kind == Kind.TOWER:
        return verb == Verb.REPAIR and may_repair_from(w, actor, target)
    return is_about and may_target(w, actor, verb, target)


@kernel
def _start_spawning(w: World, spawn: int, action: Action) -> None:
    body: Body = local(BODY)
    body.size = 0
    body.parts[:] = 0
    for rank in range(PARTS):
        for part in range(PARTS):
            for _ in range(action[Factor.COUNTS + part] if action[Factor.RANKS + part] == rank else 0):
                body.parts[body.size] = part
                body.size += 1
    submit_spawn(w, spawn, body)


@kernel
def _set_goal(g: Game, actor: int, action: Action) -> None:
    """A goal that neither gets energy nor spends it makes the creep forget where it fetched."""
    plan, verb = g.plans[actor], action[Factor.VERB]
    plan.current = FETCH if Verb.HARVEST <= verb <= Verb.PICKUP else SPEND
    plan.resumed = False
    if verb == Verb.MOVE or verb >= Verb.CLAIM:
        plan.goals[FETCH].verb = Verb.NONE
    goal = plan.goals[plan.current]
    goal.verb, goal.amount = verb, AMOUNTS[action[Factor.AMOUNT]] if USES[verb, Factor.AMOUNT] else 0
    if verb == Verb.MOVE:
        goal.target = action[Factor.DIRECTION] + 1
    else:
        aim(goal, g.world, g.roster.slots[action[Factor.TARGET]])


@kernel
def obey(g: Game, unit: int, action: Action) -> None:
    """Carry out a unit's legal action."""
    w, verb, actor = g.world, action[Factor.VERB], g.roster.slots[unit]
    me = w.things[actor]
    if verb == Verb.CONSTRUCT:
        tile = tile_of(me.room, action[Factor.X], action[Factor.Y])
        submit_site(w, tile, BUILDINGS[action[Factor.BUILDING]])
    elif verb == Verb.SPAWN:
        _start_spawning(w, actor, action)
    elif verb != Verb.NONE:
        _set_goal(g, actor, action)
