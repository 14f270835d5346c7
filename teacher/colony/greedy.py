"""`greedy`: plain workers in the home room. Each harvests, and then fills the spawn, builds or upgrades."""

from ...sim.colony.actions.census import CENSUS, Census, goal_row, seats_at, take_census, walk_to
from ...sim.colony.actions.legal import may_start, may_target, space_in
from ...sim.colony.actions.routes import range_between
from ...sim.colony.actions.space import Verb
from ...sim.colony.actions.state import FETCH, Game
from ...sim.colony.engine.names import NONE, Kind, Part
from ...sim.colony.engine.tiles import slots
from ...sim.compiled.jit import entry, kernel
from ...sim.compiled.records import Array, local
from .placing import extension_tile
from .telling import Actions, body_price, construct, keep_at, spawn

_WORKERS_A_SOURCE = 5
_EXTENSIONS = 10


@kernel
def _quietest_source(g: Game, census: Census) -> int:
    w, best, least = g.world, NONE, 0.0
    for slot in slots(w, Kind.SOURCE):
        tile = w.things[slot].tile
        crowd = census.rows[g.roster.rows[slot]].creeps / (2 + min(seats_at(g, tile), 3))
        cost = crowd + walk_to(g.from_spawn, tile) / 1000
        if w.things[slot].room == 0 and (best == NONE or cost < least):
            best, least = slot, cost
    return best


@kernel
def _nearest(g: Game, creep: int, verb: int, first_kind: int, last_kind: int) -> int:
    """Return the nearest thing of these kinds that a creep may aim the verb at, or NONE."""
    w, best, least = g.world, NONE, 0
    for row in range(g.roster.entities):
        slot = g.roster.slots[row]
        if first_kind <= w.things[slot].kind <= last_kind and may_target(w, creep, verb, slot):
            steps = range_between(w.things[creep].tile, w.things[slot].tile)
            if best == NONE or steps < least:
                best, least = slot, steps
    return best


@kernel
def _direct_workers(g: Game, census: Census, actions: Actions) -> int:
    """Give each worker its order, and return how many there are."""
    w, workers = g.world, 0
    missing = w.rooms[0].spawn_capacity - w.rooms[0].spawn_energy
    for creep in slots(w, Kind.CREEP):
        me = w.things[creep]
        if not (me.serial and me.capacity and w.creeps[creep].counts[Part.WORK]):
            continue
        workers += 1
        if me.energy == 0 or (g.plans[creep].current == FETCH and space_in(me) and not g.plans[creep].idle):
            if goal_row(g, creep, FETCH) == NONE:
                source = _quietest_source(g, census)
                census.rows[g.roster.rows[source]].creeps += keep_at(g, actions, creep, Verb.HARVEST, source)
        elif missing > 0 and keep_at(
            g, actions, creep, Verb.TRANSFER, _nearest(g, creep, Verb.TRANSFER, Kind.SPAWN, Kind.EXTENSION)
        ):
            missing -= me.energy
        elif not keep_at(g, actions, creep, Verb.BUILD, _nearest(g, creep, Verb.BUILD, Kind.SITE, Kind.SITE)):
            keep_at(g, actions, creep, Verb.UPGRADE, w.rooms[0].controller)
    return workers


@kernel
def _choose(g: Game, actions: Actions) -> None:
    w, home = g.world, g.world.rooms[0]
    census: Census = local(CENSUS)
    take_census(g, census)
    workers = _direct_workers(g, census, actions)
    for slot in slots(w, Kind.SPAWN):
        if not w.things[slot].serial or w.things[slot].room != 0:
            continue
        if workers < _WORKERS_A_SOURCE * home.counts[Kind.SOURCE]:
            size = max(
                (home.spawn_capacity if workers > 1 else home.spawn_energy) // body_price(1, 1, 2, 0), 1
            )
            spawn(g, actions, slot, size, size, 2 * size, 0)
        wanted = home.counts[Kind.EXTENSION] < _EXTENSIONS and w.counts[Kind.SITE] == 0
        if wanted and may_start(w, 0, Kind.EXTENSION):
            construct(g, actions, Kind.EXTENSION, extension_tile(g, w.things[slot].tile, g.from_spawn))


@entry
def choose_greedily(games: Array[Game], rows: Array[int], actions: Actions) -> None:
    """Write the actions for the game at `rows[i]` into `actions[i]`."""
    for i in range(len(rows)):
        _choose(games[rows[i]], actions[i])
