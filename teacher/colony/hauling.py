"""`planner`'s haulers. They collect from the miners, fill the spawn, and bring the rest to the depot."""

from ...sim.colony.actions.census import goal_row
from ...sim.colony.actions.goals import CHAIN_RANGE, current_goal, harvester_on
from ...sim.colony.actions.legal import is_store, may_target, space_in
from ...sim.colony.actions.routes import range_between
from ...sim.colony.actions.space import Verb
from ...sim.colony.actions.state import FETCH, Game
from ...sim.colony.engine.names import NONE, Kind, Part
from ...sim.colony.engine.rules import HARVEST_POWER
from ...sim.colony.engine.tiles import slots
from ...sim.compiled.jit import kernel
from .survey import Role, Survey, role_of, walk_between
from .telling import Actions, keep_at, order, verb_to_take

_WAITING_WEIGHT = 3
"""A tick spent waiting for a load counts as this many of walking, so that far sources get their turn."""
_SURPLUS = 20
"""This much energy beyond a load makes a source one tile more attractive."""
_HANDLING_TICKS = 5
_MOST_RATE = 10


@kernel
def is_loaded(g: Game, creep: int) -> bool:
    """Return whether a creep has energy to spend, and is not in the middle of getting more."""
    me, plan = g.world.things[creep], g.plans[creep]
    return me.energy > 0 and (plan.current != FETCH or plan.idle or space_in(me) == 0)


@kernel
def _inflow(g: Game, tile: int) -> int:
    miner = harvester_on(g, tile)
    return 0 if miner == NONE else min(HARVEST_POWER * g.world.creeps[miner].counts[Part.WORK], _MOST_RATE)


@kernel
def best_supply(g: Game, s: Survey, creep: int, origin: int, with_depot: bool) -> int:
    """Return the pile or store from which a creep at `origin` can soonest have a load that no other wants."""
    w, best, least = g.world, NONE, 0.0
    space, own = (
        space_in(w.things[creep]),
        goal_row(g, creep, FETCH) if g.plans[creep].current == FETCH else NONE,
    )
    for row in range(g.roster.units, g.roster.entities):
        slot = g.roster.slots[row]
        thing = w.things[slot]
        holds = thing.kind == Kind.CONTAINER or Kind.TOMBSTONE <= thing.kind <= Kind.PILE
        at_depot = s.depot != NONE and thing.tile == w.things[s.depot].tile
        if not holds or thing.energy == 0 or (at_depot and not with_depot):
            continue
        walk, inflow = walk_between(g, origin, thing.tile), _inflow(g, thing.tile)
        spare = thing.energy + inflow * walk - s.census.rows[row].wanted + (space if row == own else 0)
        if inflow:
            cost = walk + _WAITING_WEIGHT * max(space - spare, 0) / inflow - max(spare - space, 0) / _SURPLUS
        elif spare > walk:
            cost = (walk + _HANDLING_TICKS) * space / min(spare - walk, space)
        else:
            continue
        if best == NONE or cost < least:
            best, least = slot, cost
    return best


@kernel
def send_for(g: Game, s: Survey, actions: Actions, creep: int, supply: int) -> None:
    """Send a creep for energy, and keep the census of who wants what up to date."""
    before = goal_row(g, creep, FETCH) if g.plans[creep].current == FETCH else NONE
    if order(g, actions, creep, verb_to_take(g, supply), supply):
        s.census.rows[g.roster.rows[supply]].wanted += space_in(g.world.things[creep])
        if before != NONE:
            s.census.rows[before].wanted -= space_in(g.world.things[creep])


@kernel
def _space_around(g: Game, tile: int) -> int:
    """Return the free space in the spawns and extensions that one delivery to `tile` would go on to."""
    w, space = g.world, 0
    for kind in (Kind.SPAWN, Kind.EXTENSION):
        for slot in slots(w, kind):
            if w.things[slot].serial and range_between(tile, w.things[slot].tile) <= CHAIN_RANGE:
                space += space_in(w.things[slot])
    return space


@kernel
def _fill(g: Game, s: Survey, actions: Actions, store: int, loaded: int) -> int:
    """Send the handiest of the `loaded` haulers, a bit for each, to fill a cluster. Return those left."""
    w, tile = g.world, g.world.things[store].tile
    space, controller = _space_around(g, tile), w.things[w.rooms[0].controller].tile
    while space > 0 and loaded:
        best, least = NONE, 0
        for creep in slots(w, Kind.CREEP):
            if loaded >> creep & 1:
                here = w.things[creep].tile
                cost = 2 * walk_between(g, here, tile) - walk_between(g, here, controller)
                if best == NONE or cost < least:
                    best, least = creep, cost
        goal = current_goal(g, best)
        filling = goal.verb == Verb.TRANSFER and goal.kind != Kind.CONTAINER and not g.plans[best].idle
        if not (filling and range_between(goal.tile, tile) <= CHAIN_RANGE):
            order(g, actions, best, Verb.TRANSFER, store)
        space, loaded = space - w.things[best].energy, loaded & ~(1 << best)
    return loaded


@kernel
def _fill_spawns(g: Game, s: Survey, actions: Actions, loaded: int) -> int:
    w, last = g.world, NONE
    for kind in (Kind.SPAWN, Kind.EXTENSION):
        for slot in slots(w, kind):
            thing = w.things[slot]
            wants = thing.serial != 0 and thing.room == 0 and space_in(thing) > 0 and is_store(w, slot)
            if wants and (last == NONE or range_between(last, thing.tile) > CHAIN_RANGE):
                loaded, last = _fill(g, s, actions, slot, loaded), thing.tile
    return loaded


@kernel
def _feed_a_worker(g: Game, s: Survey, actions: Actions, creep: int) -> None:
    """Keep one worker topped up, for as long as the load lasts: one that the fewest others have chosen."""
    w, goal, best, least = g.world, current_goal(g, creep), NONE, 0
    if goal.verb == Verb.TRANSFER and goal.kind == Kind.CREEP and not g.plans[creep].idle:
        return
    for other in slots(w, Kind.CREEP):
        role = role_of(w, other)
        if (role == Role.WORKER or role == Role.BUILDER) and may_target(w, creep, Verb.TRANSFER, other):
            coming = s.census.rows[g.roster.rows[other]].coming
            if best == NONE or coming < least:
                best, least = other, coming
    if order(g, actions, creep, Verb.TRANSFER, best):
        s.census.rows[g.roster.rows[best]].coming += w.things[creep].energy


@kernel
def _deliver(g: Game, s: Survey, actions: Actions, creep: int) -> None:
    """Bring a load to the depot. Before there is a worker to use it, it is better kept for the spawn."""
    if s.depot == NONE:  # another player has used up the room's containers
        _feed_a_worker(g, s, actions, creep)
    elif s.work > 0:
        built = g.world.things[s.depot].kind == Kind.CONTAINER
        if not (built and keep_at(g, actions, creep, Verb.TRANSFER, s.depot)):
            keep_at(g, actions, creep, Verb.DROP, s.depot)


@kernel
def direct_haulers(g: Game, s: Survey, actions: Actions) -> None:
    """Give each hauler its order. One that has turned back by itself is told where best to get a load."""
    w, loaded = g.world, 0
    for creep in slots(w, Kind.CREEP):
        if role_of(w, creep) != Role.HAULER or w.creeps[creep].spawning:
            continue
        plan = g.plans[creep]
        if is_loaded(g, creep):
            loaded |= 1 << creep
        elif plan.idle or plan.resumed or plan.current != FETCH:
            supply = best_supply(g, s, creep, w.things[creep].tile, s.counts[Role.MINER] == 0)
            send_for(g, s, actions, creep, supply)
    loaded = _fill_spawns(g, s, actions, loaded)
    for creep in slots(w, Kind.CREEP):
        if loaded >> creep & 1:
            _deliver(g, s, actions, creep)
