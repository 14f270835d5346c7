"""A step: the units' orders, and then `ask_every` ticks in which the executor keeps them at their goals.

`give_orders`, `steer` and `end_steps` read only the world's public fields. So another engine can stand in for
`tick`, by running the intents that `steer` leaves and writing its result into the record.
"""

from enum import IntEnum

from ...compiled.jit import entry, kernel
from ...compiled.records import Array
from ..engine.intents import submit
from ..engine.names import NONE, Intent, Kind
from ..engine.rules import PLAIN_FATIGUE
from ..engine.state import World
from ..engine.tick import tick
from ..engine.tiles import slots
from .goals import current_goal, target_of
from .legal import may_repair_from
from .orders import Action, is_legal, obey
from .roster import note_events, plan_of, take_roll
from .routes import BLOCKED, Routes, begin_search, refresh, spread
from .space import Verb
from .state import Game
from .traffic import move
from .work import Stance, work

_MOST_DELAY = 32_000


class Tally(IntEnum):
    """The counters from which a step's reward and ending follow."""

    HARVESTED = 0
    PROGRESS = 1
    TIME = 2
    ILLEGAL = 3
    DIED_OUT = 4
    OUT_OF_TIME = 5


@kernel
def _aim_towers(g: Game) -> None:
    w = g.world
    for tower in slots(w, Kind.TOWER):
        if w.things[tower].serial:
            plan = plan_of(g, tower)
            target = target_of(w, plan.goals[plan.current])
            plan.idle = target == NONE or not may_repair_from(w, tower, target)
            if plan.idle:
                plan.goals[plan.current].verb = Verb.NONE
            else:
                submit(w, tower, Intent.REPAIR, target, 0)


@entry
def steer(g: Game, routes: Routes) -> None:
    """Submit every unit's raw intents for the coming tick."""
    w, creeps = g.world, slots(g.world, Kind.CREEP)
    refresh(routes, w)
    routes.ruins, routes.claims = w.counts[Kind.RUIN], 0
    for creep in creeps:
        routes.walkers[creep].stance, routes.walkers[creep].going = Stance.ABSENT, NONE
        if w.things[creep].serial:
            plan_of(g, creep)
    for creep in creeps:
        if w.things[creep].serial and not w.creeps[creep].spawning:
            work(g, routes, creep)
            plan, stance, tile = g.plans[creep], routes.walkers[creep].stance, w.things[creep].tile
            plan.idle = stance == Stance.IDLE
            if stance != Stance.TRAVELLING:
                plan.stuck, plan.last_tile = 0, NONE
            elif w.creeps[creep].fatigue:
                g.delays[tile] = min(g.delays[tile] + w.creeps[creep].body.size, _MOST_DELAY)
    for creep in creeps:
        if routes.walkers[creep].stance != Stance.ABSENT and routes.walkers[creep].stance != Stance.WORKING:
            move(g, routes, creep)
    for creep in creeps:
        if routes.walkers[creep].going != NONE:
            routes.booked[routes.walkers[creep].going] = 0
    _aim_towers(g)


@entry
def count_illegal(
    games: Array[Game], rows: Array[int], actions: Array[Array[Action]], out: Array[int]
) -> None:
    """Write how many of the units' actions the masks forbid in each game."""
    for i in range(len(rows)):
        out[i] = 0
        for unit in range(len(actions[i])):
            out[i] += not is_legal(games[rows[i]], unit, actions[i][unit])


@entry
def give_orders(games: Array[Game], rows: Array[int], actions: Array[Array[Action]]) -> None:
    """Give each unit of each unfinished game its action. An illegal one is counted, and acts as `NONE`."""
    for i in range(len(rows)):
        g = games[rows[i]]
        for unit in range(len(actions[i]) if ticks_to_play(g) else 0):
            if not is_legal(g, unit, actions[i][unit]):
                g.illegal_actions += 1
            elif unit < g.roster.units:
                obey(g, unit, actions[i][unit])


@kernel
def _has_died_out(w: World) -> bool:
    return w.counts[Kind.CREEP] + w.counts[Kind.SPAWN] == 0


@entry
def ticks_to_play(g: Game) -> int:
    """Return how many ticks the next step lasts. It is 0 once time is up or the colony has died out."""
    return 0 if _has_died_out(g.world) else max(min(g.ask_every, g.end_time - g.world.time), 0)


@entry
def play_ticks(games: Array[Game], caches: Array[Routes], rows: Array[int]) -> None:
    """Play the ticks of one step in each game."""
    for i in range(len(rows)):
        g = games[rows[i]]
        for _ in range(ticks_to_play(g)):
            steer(g, caches[rows[i]])
            tick(g.world)


@entry
def end_steps(games: Array[Game], rows: Array[int]) -> None:
    """Stop the creeps that were walking in a direction, and get each game ready to be observed."""
    for i in range(len(rows)):
        g = games[rows[i]]
        take_roll(g)
        note_events(g)
        for creep in slots(g.world, Kind.CREEP):
            if current_goal(g, creep).verb == Verb.MOVE:
                current_goal(g, creep).verb = Verb.NONE


@entry
def read_tallies(games: Array[Game], rows: Array[int], out: Array[Array[int]]) -> None:
    """Write each game's counters into a column of `out`, which has a row for each `Tally`."""
    for i in range(len(rows)):
        g, w = games[rows[i]], games[rows[i]].world
        out[Tally.HARVESTED.value][i], out[Tally.PROGRESS.value][i] = w.totals.harvested, w.totals.progress
        out[Tally.TIME.value][i], out[Tally.ILLEGAL.value][i] = w.time, g.illegal_actions
        out[Tally.DIED_OUT.value][i] = _has_died_out(w)
        out[Tally.OUT_OF_TIME.value][i] = w.time >= g.end_time and not _has_died_out(w)


@kernel
def _measure_from(g: Game, routes: Routes, place: int, distances: Array[int]) -> None:
    field = routes.fields[0]
    begin_search(routes, field, place, 1)
    spread(routes, field, g.world, 0, NONE)
    for tile in range(routes.known):
        distances[tile] = field.values[tile] // PLAIN_FATIGUE if 0 <= field.values[tile] < BLOCKED else NONE


@entry
def survey(g: Game, routes: Routes) -> None:
    """Measure a new game's walking distances from its spawn and its controller. A swamp counts as 5 tiles."""
    w = g.world
    routes.known = 0
    refresh(routes, w)
    for spawn in slots(w, Kind.SPAWN):
        _measure_from(g, routes, w.things[spawn].tile, g.from_spawn)
    _measure_from(g, routes, w.things[w.rooms[0].controller].tile, g.from_controller)
