"""Moving every creep that wants to, one tile, without two of them asking for the same one.

A traveller takes the best step that brings it nearer. It goes round others where that is as good, and
otherwise nudges one aside or swaps with it. A creep can move and work on the same tick, so a nudge that
leaves it in range costs nothing.
"""

from ...compiled.jit import kernel
from ..engine.intents import submit_move
from ..engine.names import DIRECTIONS, NONE, SOLID, Kind, Part
from ..engine.rules import TOUCH_RANGE, WORK_RANGE
from ..engine.state import World
from ..engine.tiles import find, slots
from .goals import current_goal
from .legal import may_walk, tile_ahead
from .routes import AROUND, BLOCKED, WAYS, Field, Routes, field_for, is_inland, lowest_way, range_between
from .space import Verb
from .state import FETCH, Game
from .work import Stance

# What a step costs on top of the route, by who is on its tile. A plain tile costs 2.
_FOLLOWING, _NUDGING, _OUSTING = 1, 3, 7
_PATIENCE = 3
"""After this many ticks on one tile, a traveller counts as stuck."""
_LONGEST_WAIT = 100


@kernel
def _can_move(w: World, routes: Routes, creep: int) -> bool:
    body = w.creeps[creep]
    return body.fatigue == 0 and body.counts[Part.MOVE] > 0 and routes.walkers[creep].going == NONE


@kernel
def _send(w: World, routes: Routes, creep: int, direction: int) -> None:
    tile = w.things[creep].tile + AROUND[direction]
    routes.walkers[creep].going, routes.booked[tile] = tile, 1
    submit_move(w, creep, direction)


@kernel
def _is_vacant(w: World, routes: Routes, tile: int) -> bool:
    sitter = w.creep_at[tile]
    return not routes.booked[tile] and (sitter == NONE or routes.walkers[sitter].going != NONE)


@kernel
def _anchor(g: Game, creep: int, place: int) -> int:
    """Return the tile that a creep at work keeps near when it is nudged: its supply, if that is in reach."""
    supply = g.plans[creep].goals[FETCH]
    near = supply.verb != Verb.NONE and range_between(supply.tile, place) <= WORK_RANGE + TOUCH_RANGE
    return supply.tile if near else place


@kernel
def _way_aside(g: Game, routes: Routes, creep: int, vacated: int) -> int:
    """Return a direction in which a creep can step and still do its work, or 0. `vacated` will be free."""
    w, walker, best, least = g.world, routes.walkers[creep], 0, BLOCKED
    anchor = _anchor(g, creep, walker.place)
    for turn in range(DIRECTIONS):
        direction = 1 + (turn + w.time) % DIRECTIONS  # so that no side is always tried first
        tile = tile_ahead(w.things[creep], direction)
        if tile == NONE or not is_inland(routes, tile) or routes.booked[tile]:
            continue
        cost = 0
        if walker.stance == Stance.WORKING:
            in_range = range_between(tile, walker.place) <= walker.range
            cost = range_between(tile, anchor) if in_range else BLOCKED
        if cost < least and (tile == vacated or _is_vacant(w, routes, tile)):
            best, least = direction, cost
    return best


@kernel
def _step_aside(g: Game, routes: Routes, creep: int) -> bool:
    direction = _way_aside(g, routes, creep, NONE)
    if direction:
        _send(g.world, routes, creep, direction)
    return direction != 0


@kernel
def _make_room(g: Game, routes: Routes, creep: int) -> None:
    """Ask the nearest creep that works at a held-up traveller's place, and has room to, to move up."""
    w = g.world
    mine, here, best, least = routes.walkers[creep], w.things[creep].tile, NONE, BLOCKED
    for other in slots(w, Kind.CREEP):
        theirs, apart = routes.walkers[other], range_between(here, w.things[other].tile)
        rival = theirs.stance == Stance.WORKING and theirs.place == mine.place and apart < least
        if rival and _can_move(w, routes, other) and _way_aside(g, routes, other, NONE):
            best, least = other, apart
    if least <= WORK_RANGE:
        _step_aside(g, routes, best)


@kernel
def _is_leaving(g: Game, routes: Routes, creep: int) -> bool:
    return routes.walkers[creep].stance >= Stance.TRAVELLING and g.plans[creep].stuck < _PATIENCE


@kernel
def _toll(g: Game, routes: Routes, creep: int, tile: int) -> int:
    """Return the extra cost of stepping onto a tile, given who is there, or BLOCKED."""
    w, other = g.world, g.world.creep_at[tile]
    if _is_vacant(w, routes, tile):
        return 0
    if routes.booked[tile] or not _can_move(w, routes, other):
        return BLOCKED
    if _is_leaving(g, routes, other):
        return _FOLLOWING
    mine, theirs = current_goal(g, creep), current_goal(g, other)
    if theirs.verb != Verb.HARVEST and _way_aside(g, routes, other, w.things[creep].tile):
        return _NUDGING
    # Two creeps that want the same place for the same thing would oust each other for ever.
    arriving = range_between(tile, routes.walkers[creep].place) <= routes.walkers[creep].range
    rivals = arriving and mine.verb == theirs.verb and mine.tile == theirs.tile
    return BLOCKED if rivals or not is_inland(routes, tile) else _OUSTING


@kernel
def _step(g: Game, routes: Routes, creep: int, direction: int) -> None:
    """Move a creep, and any that is staying on the tile: aside if it can go there, and else in a swap."""
    w, here = g.world, g.world.things[creep].tile
    other = w.creep_at[here + AROUND[direction]]
    _send(w, routes, creep, direction)
    if other != NONE and _can_move(w, routes, other) and not _is_leaving(g, routes, other):
        aside = _way_aside(g, routes, other, here)
        if aside or not routes.booked[here]:
            _send(w, routes, other, aside or 1 + (direction - 1 + DIRECTIONS // 2) % DIRECTIONS)


@kernel
def _push_through(g: Game, routes: Routes, creep: int, field: Field) -> None:
    """Take the best step down a field, given who is in the way. A goal that no route leads to fails."""
    w, plan, values = g.world, g.plans[creep], field.values
    me = w.things[creep]
    here, inland = values[me.tile] if values[me.tile] >= 0 else BLOCKED, is_inland(routes, me.tile)
    best, least, has_route = 0, BLOCKED, here != BLOCKED
    for direction in WAYS:
        tile = me.tile + AROUND[direction] if inland else tile_ahead(me, direction)
        if tile != NONE and 0 <= values[tile] < min(here, least):
            has_route = True
            cost = values[tile] + _toll(g, routes, creep, tile)
            if cost < least:
                best, least = direction, cost
    if not has_route:
        current_goal(g, creep).verb = Verb.NONE
    elif plan.stuck >= 2 * _PATIENCE and _step_aside(g, routes, creep):
        return
    elif best:
        _step(g, routes, creep, best)
    elif routes.walkers[creep].range == WORK_RANGE:
        _make_room(g, routes, creep)


@kernel
def _travel(g: Game, routes: Routes, creep: int) -> None:
    """Take one step down the creep's field. Mostly the best tile is free, and there is nothing to weigh."""
    w, here = g.world, g.world.things[creep].tile
    field = field_for(routes, w, routes.walkers[creep], here)
    if is_inland(routes, here) and g.plans[creep].stuck < 2 * _PATIENCE:
        direction = lowest_way(field, here)
        tile = here + AROUND[direction]
        if 0 <= field.values[tile] < field.values[here] and _is_vacant(w, routes, tile):
            _send(w, routes, creep, direction)
            return
    _push_through(g, routes, creep, field)


@kernel
def _is_in_the_way(w: World, routes: Routes, tile: int) -> bool:
    """An idle creep must not bounce on an edge, hold up a building, or wall in a spawn."""
    if not is_inland(routes, tile):
        return True
    found = False
    for direction in range(1, DIRECTIONS + 1):
        near = tile + AROUND[direction]
        found |= w.ground[near] & SOLID != 0 and find(w, near, Kind.SPAWN) != NONE
    return found


@kernel
def move(g: Game, routes: Routes, creep: int) -> None:
    """Submit the move of a creep that is not at work, unless it has been moved aside already."""
    w, plan, stance = g.world, g.plans[creep], routes.walkers[creep].stance
    here = w.things[creep].tile
    if not _can_move(w, routes, creep):
        return
    if stance == Stance.TRAVELLING:
        plan.stuck = min(plan.stuck + 1, _LONGEST_WAIT) if here == plan.last_tile else 0
        plan.last_tile = here
        _travel(g, routes, creep)
    elif stance == Stance.WALKING:
        goal = current_goal(g, creep)
        if not may_walk(w, creep, goal.target):
            goal.verb = Verb.NONE
        elif not routes.booked[here + AROUND[goal.target]]:
            _send(w, routes, creep, goal.target)
    elif _is_in_the_way(w, routes, here):
        _step_aside(g, routes, creep)
