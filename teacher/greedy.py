"""`greedy`: a sensible beginner.

It joins each station by the cheapest detour, mixes shapes, and puts all stock to work where the load is
highest. It never reworks track that it has laid.
"""

from ..sim.actions.index import index_of
from ..sim.actions.legal import add_stop_refusal, may_edit, open_line_refusal
from ..sim.actions.space import WAIT, Place, Verb
from ..sim.actions.survey import SURVEY, Survey, stop_after, stop_before, survey_line
from ..sim.compiled.jit import entry, kernel
from ..sim.compiled.records import Array, local
from ..sim.engine import stock
from ..sim.engine.flow import FLOW, Flow, estimate, imagine_present, line_squeeze
from ..sim.engine.geometry import UNIT
from ..sim.engine.growth import offer_pending
from ..sim.engine.names import COMMON_SHAPES, NONE, Ending, Refusal, Upgrade
from ..sim.engine.platforms import capacity
from ..sim.engine.state import Game, Line
from ..sim.engine.track import free_line

_ALL_COMMON = (1 << COMMON_SHAPES) - 1
_NOT_WORTH_IT = 1e9


@kernel
def _liking(g: Game, upgrade: int, P) -> float:
    if upgrade == Upgrade.TUNNELS:
        return P[0] if g.stock.tunnels == 0 else 0.5
    if upgrade == Upgrade.LINE:
        return P[1]
    if upgrade == Upgrade.INTERCHANGE:
        return P[2]
    return 2.0 if upgrade == Upgrade.CARRIAGE else 0.0


@kernel
def _shapes_on(g: Game, line: Line) -> int:
    shapes = 0
    for i in range(line.length):
        shapes |= 1 << g.stations[line.stops[i]].shape
    return shapes


@kernel
def _served(g: Game) -> int:
    """A bit for each station that is on a line."""
    served = 0
    for k in range(g.line_count):
        for i in range(g.lines[k].length):
            served |= 1 << g.lines[k].stops[i]
    return served


@kernel
def _price(g: Game, line: Line, survey: Survey, s: int, P) -> float:
    """The detour, in map units, with extra for like neighbours and for a line that is long already."""
    a, b = stop_before(line, survey.slot[s]), stop_after(line, survey.slot[s])
    shape = g.stations[s].shape
    alike = (a != NONE and g.stations[a].shape == shape) + (b != NONE and g.stations[b].shape == shape)
    return survey.detour[s] / UNIT + P[3] * alike + P[4] * line.length


@kernel
def _extend(g: Game, served: int, P) -> int:
    """Join a station that no line serves, or give a line a common shape or a junction that it lacks."""
    survey: Survey = local(SURVEY)
    best, least = WAIT, _NOT_WORTH_IT
    everyone = (1 << g.station_count) - 1
    for k in range(g.line_count):
        line = g.lines[k]
        missing = _ALL_COMMON & ~_shapes_on(g, line)
        short = line.length < P[5] * g.station_count / g.line_count
        if line.length == 0 or (served == everyone and not missing and not short):
            continue
        survey_line(g, line, survey)
        for s in range(g.station_count):
            wanted = not (served >> s) & 1 or (missing >> g.stations[s].shape) & 1 or short
            if wanted and add_stop_refusal(line, survey, s, Place.CHEAPEST) == Refusal.ALLOWED:
                price = _price(g, line, survey, s, P)
                if price < least:
                    best, least = index_of(Verb.ADD_STOP, k, s, Place.CHEAPEST), price
    return best


@kernel
def _use_stock(g: Game, served: int, P) -> int:
    flow: Flow = local(FLOW)
    imagine_present(g, flow)
    estimate(g, flow)
    best, highest = WAIT, -1.0
    for s in range(g.station_count):
        load = flow.queue[s] * (1 + flow.squeeze[s]) / capacity(g, g.stations[s])
        load += _NOT_WORTH_IT * (not (served >> s) & 1)
        if load <= highest:
            continue
        if g.stock.trains > 0 and open_line_refusal(g, s) == Refusal.ALLOWED:
            best, highest = index_of(Verb.OPEN_LINE, NONE, s, NONE), load
        elif (served >> s) & 1 and stock.interchange_refusal(g, s) == Refusal.ALLOWED:
            best, highest = index_of(Verb.INTERCHANGE, NONE, s, NONE), load
    if best != WAIT:
        return best
    for k in range(g.line_count):
        load = line_squeeze(flow, k) if g.lines[k].trains > 0 else _NOT_WORTH_IT
        if g.lines[k].length == 0 or load <= highest:
            continue
        if stock.add_train_refusal(g, k) == Refusal.ALLOWED:
            best, highest = index_of(Verb.ADD_TRAIN, k, NONE, NONE), load
        elif stock.add_carriage_refusal(g, k) == Refusal.ALLOWED:
            best, highest = index_of(Verb.ADD_CARRIAGE, k, NONE, NONE), load
    return best


@kernel
def _choose(g: Game, P) -> int:
    if offer_pending(g) and g.ending == Ending.PLAYING:
        second = _liking(g, g.offers[1], P) > _liking(g, g.offers[0], P)
        return index_of(Verb.CHOOSE_UPGRADE, NONE, NONE, 1 if second else 0)
    if not may_edit(g):
        return WAIT
    served = _served(g)
    action = _extend(g, served, P)
    if action == WAIT and g.stock.trains + g.stock.carriages + g.stock.interchanges > 0:
        action = _use_stock(g, served, P)
    return action


@entry
def choose_greedily(games: Array[Game], rows: Array[int], actions: Array[int], P) -> None:
    for i in range(len(rows)):
        actions[i] = _choose(games[rows[i]], P)
