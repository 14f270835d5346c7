"""`planner`: scores edits with the flow model, and takes the best while it gains."""

import math
from typing import Annotated

from ..sim.actions.index import index_of
from ..sim.actions.legal import add_stop_refusal, line_refusal, may_edit, open_line_refusal, stop_refusal
from ..sim.actions.moves import copy_line, draft_edit, draft_new_line
from ..sim.actions.space import PLACES, WAIT, Place, Verb
from ..sim.actions.survey import Survey, survey_line
from ..sim.compiled.jit import entry, kernel
from ..sim.compiled.records import F32, F64, I16, Array, dtype_of, local
from ..sim.engine import stock
from ..sim.engine.flow import Flow, estimate, imagine_line, imagine_present
from ..sim.engine.geometry import UNIT
from ..sim.engine.growth import offer_pending
from ..sim.engine.names import MAX_STATIONS, NONE, Ending, Refusal, Signal, Upgrade
from ..sim.engine.platforms import capacity, timer_ms
from ..sim.engine.state import Game, Line
from ..sim.engine.track import free_line

RANKED = 6
"""How many of its best actions the planner reports."""


class Ranking:
    """Best first. A score is the fall in the logarithm of the strain; an unused place has action NONE."""

    actions: Annotated[Array[I16], RANKED]
    scores: Annotated[Array[F32], RANKED]


RANKING = dtype_of(Ranking)


class _Desk:
    flow: Flow
    survey: Survey
    draft: Line
    weight: Annotated[Array[F32], MAX_STATIONS]
    trouble: Annotated[Array[F32], MAX_STATIONS]
    strain: F64  # of the present network
    P: Annotated[Array[F64], 24]


_DESK = dtype_of(_Desk)


@kernel
def _rank(ranking: Ranking, action: int, score: float) -> None:
    place = RANKED
    while place > 0 and (ranking.actions[place - 1] == NONE or score > ranking.scores[place - 1]):
        place -= 1
    for i in range(RANKED - 1, place, -1):
        ranking.actions[i], ranking.scores[i] = ranking.actions[i - 1], ranking.scores[i - 1]
    if place < RANKED:
        ranking.actions[place], ranking.scores[place] = action, score


@kernel
def _trouble(desk: _Desk, s: int) -> float:
    """The queue to expect at a station, over what it holds."""
    squeeze = desk.flow.squeeze[s]
    return desk.flow.queue[s] * (1 + desk.P[0] * squeeze * squeeze) * desk.weight[s]


@kernel
def _strain(g: Game, desk: _Desk) -> float:
    """The logarithm of how badly the imagined network would cope."""
    flow = desk.flow
    estimate(g, flow)
    squares = trips = stranded = 0.0
    for s in range(g.station_count):
        trouble = _trouble(desk, s)
        squares += trouble * trouble
        trips += flow.trip[s]
        stranded += flow.stranded[s]
    n = g.station_count
    return math.log(math.sqrt(squares / n) + (desk.P[1] * trips + desk.P[2] * stranded) / n + 1e-9)


@kernel
def _gain(g: Game, desk: _Desk, k: int) -> float:
    """From putting the draft in slot `k`."""
    imagine_line(g, desk.flow, k, desk.draft)
    return desk.strain - _strain(g, desk)


@kernel
def _try_track(g: Game, desk: _Desk, ranking: Ranking, verb: int, k: int, s: int, place: int) -> None:
    draft_edit(g, g.lines[k], desk.survey, verb, s, place, desk.draft)
    _rank(ranking, index_of(verb, k, s, place), _gain(g, desk, k) + (desk.P[11] if verb == Verb.DROP_STOP else 0))


@kernel
def _try_line(g: Game, desk: _Desk, ranking: Ranking, k: int) -> None:
    line, survey = g.lines[k], desk.survey
    survey_line(g, line, survey)
    for verb in (Verb.TOGGLE_LOOP.value, Verb.UNTANGLE.value):
        if line_refusal(g, survey, verb, k) == Refusal.ALLOWED:
            _try_track(g, desk, ranking, verb, k, NONE, NONE)
    for s in range(g.station_count):
        reach = desk.P[3] * UNIT * (1 + desk.P[12] * desk.trouble[s])
        for place in range(PLACES):
            if add_stop_refusal(line, survey, s, place) != Refusal.ALLOWED:
                continue
            if place == Place.CHEAPEST:
                promising = survey.detour[s] < reach
            else:
                detour = survey.head[s] if place == Place.HEAD else survey.tail[s]
                promising = survey.detour[s] < detour < reach * desk.P[13]
            if promising:
                _try_track(g, desk, ranking, Verb.ADD_STOP, k, s, place)
        if stop_refusal(line, survey, Verb.DROP_STOP, s) == Refusal.ALLOWED and _is_junction(g, s):
            _try_track(g, desk, ranking, Verb.DROP_STOP, k, s, NONE)
        if stop_refusal(line, survey, Verb.MOVE_STOP, s) == Refusal.ALLOWED:
            if survey.detour[s] - survey.saving[s] < desk.P[4] * UNIT:
                _try_track(g, desk, ranking, Verb.MOVE_STOP, k, s, NONE)

    if stock.add_train_refusal(g, k) == Refusal.ALLOWED:
        copy_line(line, desk.draft)
        desk.draft.trains += 1
        _rank(ranking, index_of(Verb.ADD_TRAIN, k, NONE, NONE), _gain(g, desk, k) + desk.P[5])
    if stock.add_carriage_refusal(g, k) == Refusal.ALLOWED:
        copy_line(line, desk.draft)
        desk.draft.carriages += 1
        _rank(ranking, index_of(Verb.ADD_CARRIAGE, k, NONE, NONE), _gain(g, desk, k) + desk.P[5])
    imagine_line(g, desk.flow, k, line)


@kernel
def _is_junction(g: Game, s: int) -> bool:
    lines = 0
    for k in range(g.line_count):
        lines += g.lines[k].place[s] != NONE
    return lines > 1


@kernel
def _try_stations(g: Game, desk: _Desk, ranking: Ranking) -> None:
    for s in range(g.station_count):
        if stock.interchange_refusal(g, s) == Refusal.ALLOWED:
            desk.weight[s] /= g.rules.interchange_factor
            _rank(ranking, index_of(Verb.INTERCHANGE, NONE, s, NONE), desk.strain - _strain(g, desk))
            desk.weight[s] *= g.rules.interchange_factor
    k = free_line(g)
    if k != NONE and g.stock.trains > 0:
        for s in range(g.station_count):
            if open_line_refusal(g, s) == Refusal.ALLOWED:
                draft_new_line(g, s, desk.draft)
                _rank(ranking, index_of(Verb.OPEN_LINE, NONE, s, NONE), _gain(g, desk, k) + desk.P[6])
        imagine_line(g, desk.flow, k, g.lines[k])


@kernel
def _liking(g: Game, upgrade: int, P) -> float:
    if upgrade == Upgrade.TUNNELS:
        return P[7] if g.stock.tunnels == 0 else 0.5
    if upgrade == Upgrade.LINE:
        return P[8]
    if upgrade == Upgrade.INTERCHANGE:
        return P[9]
    return 2.0 if upgrade == Upgrade.CARRIAGE else 0.0


@kernel
def _plan(g: Game, desk: _Desk, ranking: Ranking) -> None:
    ranking.actions[:] = NONE
    ranking.scores[:] = 0
    if offer_pending(g) and g.ending == Ending.PLAYING:
        for offer in range(2):
            if g.offers[offer] != Upgrade.NOTHING:
                _rank(ranking, index_of(Verb.CHOOSE_UPGRADE, NONE, NONE, offer), _liking(g, g.offers[offer], desk.P))
        return
    _rank(ranking, WAIT, desk.P[10])
    if not may_edit(g) or (g.pause_signals & ~int(desk.P[16])) == 0:
        return
    for s in range(g.station_count):
        station = g.stations[s]
        holds = capacity(g, station)
        desk.weight[s] = (1 + desk.P[14] * timer_ms(g, station) / g.rules.patience_ms + desk.P[15] * station.waiting / holds) / holds
    imagine_present(g, desk.flow)
    desk.strain = _strain(g, desk)
    worst = 1e-9
    for s in range(g.station_count):
        worst = max(worst, _trouble(desk, s))
    for s in range(g.station_count):
        desk.trouble[s] = 100 if desk.flow.stranded[s] > 0.3 * g.demand / g.station_count else _trouble(desk, s) / worst
    _try_stations(g, desk, ranking)
    for k in range(g.line_count):
        if g.lines[k].length > 0:
            _try_line(g, desk, ranking, k)


@entry
def plan_games(games: Array[Game], rows: Array[int], rankings: Array[Ranking], P) -> None:
    desk: _Desk = local(_DESK)
    for i in range(len(P)):
        desk.P[i] = P[i]
    for i in range(len(rows)):
        _plan(games[rows[i]], desk, rankings[i])
