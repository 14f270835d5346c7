"""What `planner` builds, and the workers that build it or else upgrade.

Extensions go around the depot, so that the workers there build them without walking, and the haulers that
come anyway fill them. Those of level 2 come first, then the depot's container, and those of level 3. More
do not pay for themselves in a game's length. Then come the miners' containers, and last roads.
"""

from ...sim.colony.actions.census import goal_row
from ...sim.colony.actions.goals import harvester_on
from ...sim.colony.actions.legal import may_start, space_in
from ...sim.colony.actions.routes import AROUND, range_between
from ...sim.colony.actions.space import Verb
from ...sim.colony.actions.state import FETCH, Game
from ...sim.colony.engine.construction import terrain_factor, tile_takes
from ...sim.colony.engine.names import DIRECTIONS, NONE, ROAD, ROOM_TILES, SWAMP, Kind
from ...sim.colony.engine.rules import SWAMP_ROAD_FACTOR
from ...sim.colony.engine.tiles import slots
from ...sim.compiled.jit import kernel
from .hauling import best_supply, is_loaded, send_for
from .placing import depot_tile, extension_tile
from .survey import LEVEL_2_ENERGY, LEVEL_3_ENERGY, Role, Survey, beside, role_of
from .telling import Actions, construct, keep_at, order, verb_to_take

_WORKSHOP_RANGE = 7
"""The workers build what lies within this range of the depot, and a builder the rest."""
_DELAY_WORTH_A_ROAD = 1200
"""In body parts x ticks lost on a plain tile. A swamp's road is dearer, and so must have cost more."""
_WORN = 3
"""A container or road is repaired once it is down to one part in this many of its hits."""


@kernel
def _is_by_depot(g: Game, s: Survey, slot: int) -> bool:
    things = g.world.things
    centre = things[g.world.rooms[0].controller if s.depot == NONE else s.depot].tile
    return range_between(centre, things[slot].tile) <= _WORKSHOP_RANGE


@kernel
def _is_worth_building(g: Game, s: Survey, slot: int) -> bool:
    """Another player may have placed the site. The depot's own waits for the first extensions."""
    w, site = g.world, g.world.things[slot]
    if slot == s.depot:
        return w.rooms[0].spawn_capacity >= LEVEL_2_ENERGY
    if site.builds == Kind.CONTAINER:
        return w.rooms[site.room].level > 0 and beside(w, site.tile, Kind.SOURCE) != NONE
    if site.builds == Kind.ROAD:
        return 2 * g.delays[site.tile] > _DELAY_WORTH_A_ROAD
    return site.builds == Kind.EXTENSION and site.room == 0


@kernel
def next_site(g: Game, s: Survey, by_depot: bool) -> int:
    """Return the oldest site that is worth building by the depot, or away from it."""
    w, best = g.world, NONE
    for slot in slots(w, Kind.SITE):
        site = w.things[slot]
        due = site.serial != 0 and _is_by_depot(g, s, slot) == by_depot and _is_worth_building(g, s, slot)
        if due and (best == NONE or site.serial < w.things[best].serial):
            best = slot
    return best


@kernel
def next_repair(g: Game, s: Survey) -> int:
    """Return a worn road, or a worn container that is in use, or NONE."""
    w = g.world
    for row in range(g.roster.units, g.roster.entities):
        slot = g.roster.slots[row]
        thing = w.things[slot]
        if _WORN * thing.hits >= thing.hits_max:
            continue
        if thing.kind == Kind.ROAD or slot == s.depot or harvester_on(g, thing.tile) != NONE:
            return slot
    return NONE


@kernel
def _bare_seat(g: Game, s: Survey) -> int:
    """Return the tile of a miner whose source has no container. Only in an owned room does one pay."""
    w = g.world
    for index in range(s.mine_count):
        source = w.things[s.mines[index].slot]
        if w.rooms[source.room].level > 0 and beside(w, source.tile, Kind.CONTAINER) == NONE:
            for direction in range(1, DIRECTIONS + 1):
                tile = source.tile + AROUND[direction]
                if harvester_on(g, tile) != NONE and tile_takes(w, tile, Kind.CONTAINER):
                    return int(tile)
    return NONE


@kernel
def _has_a_slow_tile(g: Game) -> bool:
    """Mostly there is none, and with no branch to take, the processor looks at many tiles at once."""
    found = False
    for tile in range(g.world.room_count * ROOM_TILES):
        ground = g.world.ground[tile]
        worth = _DELAY_WORTH_A_ROAD * (SWAMP_ROAD_FACTOR if ground & SWAMP else 1)
        found |= (g.delays[tile] > worth) & (ground & ROAD == 0)
    return found


@kernel
def _slowest_tile(g: Game) -> int:
    """Return the tile on which creeps have lost the most time for the price of a road, if enough, or NONE."""
    w, best, most = g.world, NONE, _DELAY_WORTH_A_ROAD
    for tile in range(w.room_count * ROOM_TILES if _has_a_slow_tile(g) else 0):
        if g.delays[tile] > most and not w.ground[tile] & ROAD:
            delay = g.delays[tile] // terrain_factor(w, tile, Kind.ROAD)
            if delay > most and tile_takes(w, tile, Kind.ROAD):
                best, most = tile, delay
    return best


@kernel
def place_sites(g: Game, s: Survey, actions: Actions) -> None:
    """Place the next site, once the last is finished."""
    w = g.world
    centre = w.things[w.rooms[0].controller if s.depot == NONE else s.depot].tile
    if s.depot == NONE and may_start(w, 0, Kind.CONTAINER):
        construct(g, actions, Kind.CONTAINER, depot_tile(g))
    elif next_site(g, s, True) != NONE:
        return
    elif w.rooms[0].spawn_capacity < LEVEL_3_ENERGY and may_start(w, 0, Kind.EXTENSION):
        construct(g, actions, Kind.EXTENSION, extension_tile(g, centre, g.from_controller))
    elif not s.reserving or next_site(g, s, False) != NONE:
        return
    elif not construct(g, actions, Kind.CONTAINER, _bare_seat(g, s)):
        construct(g, actions, Kind.ROAD, _slowest_tile(g))


@kernel
def _work_at_depot(g: Game, s: Survey, actions: Actions, creep: int) -> None:
    w, fetched = g.world, goal_row(g, creep, FETCH)
    knows_depot = fetched != NONE and g.roster.slots[fetched] == s.supply
    if is_loaded(g, creep):
        if not keep_at(g, actions, creep, Verb.BUILD, next_site(g, s, True)):
            keep_at(g, actions, creep, Verb.UPGRADE, w.rooms[0].controller)
    elif not knows_depot:
        order(g, actions, creep, verb_to_take(g, s.supply), s.supply)


@kernel
def _work_away(g: Game, s: Survey, actions: Actions, creep: int, verb: int, slot: int) -> None:
    plan = g.plans[creep]
    if is_loaded(g, creep):
        keep_at(g, actions, creep, verb, slot)
    elif plan.idle or plan.resumed or plan.current != FETCH:
        send_for(g, s, actions, creep, best_supply(g, s, creep, g.world.things[slot].tile, True))


@kernel
def _start_up(g: Game, s: Survey, actions: Actions, creep: int) -> None:
    """Until there are haulers, a worker feeds the spawn, from a pile or else by harvesting."""
    me, plan = g.world.things[creep], g.plans[creep]
    supply = best_supply(g, s, creep, me.tile, True)
    if is_loaded(g, creep):
        keep_at(g, actions, creep, Verb.TRANSFER, s.spawn)
    elif supply == NONE:
        keep_at(g, actions, creep, Verb.HARVEST, s.mines[0].slot)
    elif space_in(me) and (plan.idle or plan.resumed or plan.goals[FETCH].verb == Verb.HARVEST):
        send_for(g, s, actions, creep, supply)


@kernel
def direct_workers(g: Game, s: Survey, actions: Actions) -> None:
    """Give each worker and builder its order. A builder with nothing to build or repair joins the workers."""
    w = g.world
    site, worn = next_site(g, s, False), next_repair(g, s)
    for creep in slots(w, Kind.CREEP):
        role = role_of(w, creep)
        if role != Role.WORKER and role != Role.BUILDER:
            continue
        if s.spawn != NONE and (
            s.counts[Role.HAULER] == 0 or (role == Role.BUILDER and s.counts[Role.WORKER] == 0)
        ):
            _start_up(g, s, actions, creep)
        elif role == Role.BUILDER and site != NONE:
            _work_away(g, s, actions, creep, Verb.BUILD, site)
        elif role == Role.BUILDER and worn != NONE:
            _work_away(g, s, actions, creep, Verb.REPAIR, worn)
        else:
            _work_at_depot(g, s, actions, creep)
