"""`greedy`: a sensible beginner.

It joins each station by the cheapest detour, mixes shapes, and puts all stock to work where the load is
highest. It never reworks track that it has laid. Under `classic` it buys each line as soon as it can.
"""

from ...sim.compiled.jit import entry, kernel
from ...sim.compiled.records import Array, local
from ...sim.metro.actions.index import index_of
from ...sim.metro.actions.legal import add_stop_refusal, may_edit, open_line_refusal
from ...sim.metro.actions.space import WAIT, Place, Verb
from ...sim.metro.actions.survey import SURVEY, Survey, stop_after, stop_before, survey_line
from ...sim.metro.engine import stock
from ...sim.metro.engine.classic_lines import buy_line_refusal
from ...sim.metro.engine.flow import FLOW, Flow, estimate, imagine_present, line_squeeze
from ...sim.metro.engine.geometry import UNIT
from ...sim.metro.engine.names import COMMON_SHAPES, NONE, Refusal
from ...sim.metro.engine.platforms import capacity
from ...sim.metro.engine.state import Game, Line
from .upgrades import liking, must_choose

_ALL_COMMON = (1 << COMMON_SHAPES) - 1
_HUGE = 1e9
# Tuned on validation games.
_PRICE_OF_A_LIKE_NEIGHBOUR = 75
_PRICE_OF_A_STOP = 30
_FAIR_SHARE = 0.9  # a line with less than this much of its share of the stations takes more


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
def _price(g: Game, line: Line, survey: Survey, s: int) -> float:
    """The detour, in map units, with extra for like neighbours and for a line that is long already."""
    a, b = stop_before(line, survey.slot[s]), stop_after(line, survey.slot[s])
    shape = g.stations[s].shape
    alike = (a != NONE and g.stations[a].shape == shape) + (b != NONE and g.stations[b].shape == shape)
    return survey.detour[s] / UNIT + _PRICE_OF_A_LIKE_NEIGHBOUR * alike + _PRICE_OF_A_STOP * line.length


@kernel
def _extend(g: Game, served: int) -> int:
    """Join a station that no line serves, or add to a line that is short or lacks a common shape."""
    survey: Survey = local(SURVEY)
    best, least = WAIT, _HUGE
    everyone = (1 << g.station_count) - 1
    for k in range(g.line_count):
        line = g.lines[k]
        missing = (g.shapes_present if g.rules.classic.on else _ALL_COMMON) & ~_shapes_on(g, line)
        short = line.length < _FAIR_SHARE * g.station_count / g.line_count
        if line.length == 0 or (served == everyone and not missing and not short):
            continue
        survey_line(g, line, survey)
        for s in range(g.station_count):
            wanted = not (served >> s) & 1 or (missing >> g.stations[s].shape) & 1 or short
            if wanted and add_stop_refusal(line, survey, s, Place.CHEAPEST) == Refusal.ALLOWED:
                price = _price(g, line, survey, s)
                if price < least:
                    best, least = index_of(Verb.ADD_STOP, k, s, Place.CHEAPEST), price
    return best


@kernel
def _use_stock(g: Game, served: int) -> int:
    flow: Flow = local(FLOW)
    imagine_present(g, flow)
    estimate(g, flow)
    best, highest = WAIT, -1.0
    for s in range(g.station_count):
        load = flow.queue[s] * (1 + flow.squeeze[s]) / capacity(g, g.stations[s])
        load += _HUGE * (not (served >> s) & 1)
        if load <= highest:
            continue
        if g.stock.trains > 0 and open_line_refusal(g, s) == Refusal.ALLOWED:
            best, highest = index_of(Verb.OPEN_LINE, NONE, s, NONE), load
        elif (served >> s) & 1 and stock.interchange_refusal(g, s) == Refusal.ALLOWED:
            best, highest = index_of(Verb.INTERCHANGE, NONE, s, NONE), load
    if best != WAIT:
        return best
    for k in range(g.line_count):
        load = line_squeeze(flow, k) if g.lines[k].trains > 0 else _HUGE
        if g.lines[k].length == 0 or load <= highest:
            continue
        if stock.add_train_refusal(g, k) == Refusal.ALLOWED:
            best, highest = index_of(Verb.ADD_TRAIN, k, NONE, NONE), load
        elif stock.add_carriage_refusal(g, k) == Refusal.ALLOWED:
            best, highest = index_of(Verb.ADD_CARRIAGE, k, NONE, NONE), load
    return best


@kernel
def _choose(g: Game) -> int:
    if must_choose(g):
        second = liking(g, 1, False) > liking(g, 0, False)
        return index_of(Verb.CHOOSE_UPGRADE, NONE, NONE, 1 if second else 0)
    if not may_edit(g):
        return WAIT
    if buy_line_refusal(g) == Refusal.ALLOWED:
        return index_of(Verb.BUY_LINE, NONE, NONE, NONE)
    served = _served(g)
    action = _extend(g, served)
    if action == WAIT and g.stock.trains + g.stock.carriages + g.stock.interchanges > 0:
        action = _use_stock(g, served)
    return action


@entry
def choose_greedily(games: Array[Game], rows: Array[int], actions: Array[int]) -> None:
    """Write `greedy`'s action for the game at `rows[i]` into `actions[i]`."""
    for i in range(len(rows)):
        actions[i] = _choose(games[rows[i]])
