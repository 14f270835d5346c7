"""`planner`: scores edits by the fall in `strain`, and takes the best while it gains.

It passes over edits that hardly ever win: long detours to calm stations, dropping a station's only line, and
taking stock off the map. Under `classic` it buys each line as soon as it can, and asks more of an edit that
has a line redrawn.
"""

from typing import Annotated

from ...sim.compiled.jit import entry, kernel
from ...sim.compiled.records import F32, F64, I16, I64, Array, dtype_of, local
from ...sim.metro.actions.index import index_of
from ...sim.metro.actions.legal import (
    add_stop_refusal,
    line_refusal,
    may_edit,
    open_line_refusal,
    stop_refusal,
)
from ...sim.metro.actions.moves import copy_line, draft_edit, draft_new_line
from ...sim.metro.actions.space import PLACES, WAIT, Place, Verb
from ...sim.metro.actions.survey import Survey, survey_line
from ...sim.metro.engine import stock
from ...sim.metro.engine.classic_lines import buy_line_refusal, is_draft
from ...sim.metro.engine.flow import estimate_loads, imagine_line
from ...sim.metro.engine.geometry import UNIT
from ...sim.metro.engine.names import MAX_STATIONS, NONE, OFFERS, Refusal, Upgrade
from ...sim.metro.engine.routing import OtherRoutes, find_others, find_routes_again
from ...sim.metro.engine.state import Game, Line
from ...sim.metro.engine.track import free_line
from .recall import ROUNDING, Recall, knows, line_key, network_key, recalled_strain, remember
from .strain import Outlook, look_at, reweighed_strain, strain
from .upgrades import liking, must_choose

RANKED = 6
"""How many of its best actions the planner reports."""

_WORTH_AN_EDIT = 0.005
_WORTH_A_REDRAW, _WORTH_A_RIDER = 0.05, 0.005
FOR_USING_STOCK = 0.02
FOR_A_NEW_LINE = 0.13  # it starts with two stops, so the gain comes from the edits that follow
FOR_BUYING_A_LINE = 1.0
STEP_OF_LIKING = 0.03
_REACH = 300 * UNIT  # the longest detour tried for a calm station; twice this for the most troubled
_LONGEST_MOVE = 20 * UNIT


class Ranking:
    """One game's best actions and their scores, best first. An unused place has the action `NONE`."""

    actions: Annotated[Array[I16], RANKED]
    scores: Annotated[Array[F32], RANKED]


RANKING = dtype_of(Ranking)


class _Desk:
    outlook: Outlook
    survey: Survey
    draft: Line
    others: OtherRoutes  # without the line in hand
    reach: Annotated[Array[F32], MAX_STATIONS]
    present: F64  # the strain of the network as it is
    network: I64  # its key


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
def _try_draft(
    g: Game, desk: _Desk, recall: Recall, ranking: Ranking, action: int, k: int, bonus: float
) -> None:
    """Rank the action that puts the draft in slot `k`."""
    cost, key = 0.0, line_key(desk.network + k, desk.draft)
    if g.rules.classic.on and not is_draft(g, k):  # a line's first edit is the one that has it redrawn
        cost = _WORTH_A_REDRAW + _WORTH_A_RIDER * g.trains[k].load
    known = knows(recall, action, key)
    if known and ranking.actions[RANKED - 1] != NONE:
        gain = desk.present - recalled_strain(g, recall, action, desk.outlook)
        if gain - cost + bonus + ROUNDING < ranking.scores[RANKED - 1]:
            return
    imagine_line(g, desk.outlook.flow, k, desk.draft)
    find_routes_again(g, desk.outlook.flow.routes, k, desk.others)
    estimate_loads(g, desk.outlook.flow)
    _rank(ranking, action, desk.present - reweighed_strain(g, desk.outlook) - cost + bonus)
    if not known:
        remember(g, recall, action, key, desk.outlook)


@kernel
def _is_junction(g: Game, s: int) -> bool:
    lines = 0
    for k in range(g.line_count):
        lines += g.lines[k].place[s] != NONE
    return lines > 1


@kernel
def _is_promising(g: Game, desk: _Desk, line: Line, verb: int, s: int, place: int) -> bool:
    survey = desk.survey
    if verb == Verb.ADD_STOP:
        if add_stop_refusal(line, survey, s, place) != Refusal.ALLOWED:
            return False
        if place == Place.CHEAPEST:
            return survey.detour[s] < desk.reach[s]
        return survey.detour[s] < (survey.head[s] if place == Place.HEAD else survey.tail[s]) < desk.reach[s]
    if stop_refusal(line, survey, verb, s) != Refusal.ALLOWED:
        return False
    if verb == Verb.DROP_STOP:
        return _is_junction(g, s)
    return survey.detour[s] - survey.saving[s] < _LONGEST_MOVE


@kernel
def _try_line(g: Game, desk: _Desk, recall: Recall, ranking: Ranking, k: int) -> None:
    line, survey, draft = g.lines[k], desk.survey, desk.draft
    survey_line(g, line, survey)
    find_others(g, desk.outlook.flow.routes, k, desk.others)
    for verb in (Verb.TOGGLE_LOOP.value, Verb.UNTANGLE.value, Verb.ADD_TRAIN.value, Verb.ADD_CARRIAGE.value):
        if line_refusal(g, survey, verb, k) != Refusal.ALLOWED:
            continue
        if verb < Verb.ADD_TRAIN:
            draft_edit(g, line, survey, verb, NONE, NONE, draft)
        else:
            copy_line(line, draft)
            draft.trains += verb == Verb.ADD_TRAIN
            draft.carriages += verb == Verb.ADD_CARRIAGE
        bonus = 0.0 if verb < Verb.ADD_TRAIN else FOR_USING_STOCK
        _try_draft(g, desk, recall, ranking, index_of(verb, k, NONE, NONE), k, bonus)
    for s in range(g.station_count):
        for verb in (Verb.ADD_STOP.value, Verb.DROP_STOP.value, Verb.MOVE_STOP.value):
            for place in range(PLACES if verb == Verb.ADD_STOP else 1):
                if _is_promising(g, desk, line, verb, s, place):
                    draft_edit(g, line, survey, verb, s, place, draft)
                    _try_draft(g, desk, recall, ranking, index_of(verb, k, s, place), k, 0.0)
    imagine_line(g, desk.outlook.flow, k, line)


@kernel
def _try_stations(g: Game, desk: _Desk, recall: Recall, ranking: Ranking) -> None:
    outlook = desk.outlook
    for s in range(g.station_count):
        if stock.interchange_refusal(g, s) == Refusal.ALLOWED:
            weight = outlook.weight[s]
            outlook.weight[s] = weight / g.rules.interchange_factor
            gain = desk.present - reweighed_strain(g, outlook)
            _rank(ranking, index_of(Verb.INTERCHANGE, NONE, s, NONE), gain)
            outlook.weight[s] = weight
    k = free_line(g)
    if k != NONE and g.stock.trains > 0:
        find_others(g, outlook.flow.routes, k, desk.others)
        for s in range(g.station_count):
            if open_line_refusal(g, s) == Refusal.ALLOWED:
                draft_new_line(g, s, desk.draft)
                action = index_of(Verb.OPEN_LINE, NONE, s, NONE)
                _try_draft(g, desk, recall, ranking, action, k, FOR_A_NEW_LINE)
        imagine_line(g, outlook.flow, k, g.lines[k])


@kernel
def _set_reach(g: Game, desk: _Desk) -> None:
    """A station from which many passengers have no route is worth any detour."""
    outlook, worst = desk.outlook, 1e-9
    for s in range(g.station_count):
        worst = max(worst, outlook.trouble[s])
    for s in range(g.station_count):
        cut_off = outlook.flow.stranded[s] > 0.3 * g.demand / g.station_count
        desk.reach[s] = _REACH * (100 if cut_off else 1 + outlook.trouble[s] / worst)


@kernel
def _plan(g: Game, desk: _Desk, recall: Recall, ranking: Ranking) -> None:
    ranking.actions[:] = NONE
    ranking.scores[:] = 0
    if must_choose(g):
        for offer in range(OFFERS):
            if g.offers[offer] != Upgrade.NOTHING:
                score = STEP_OF_LIKING * liking(g, offer, True)
                _rank(ranking, index_of(Verb.CHOOSE_UPGRADE, NONE, NONE, offer), score)
        return
    _rank(ranking, WAIT, _WORTH_AN_EDIT)
    if not may_edit(g):
        return
    if buy_line_refusal(g) == Refusal.ALLOWED:
        _rank(ranking, index_of(Verb.BUY_LINE, NONE, NONE, NONE), FOR_BUYING_A_LINE)
        return
    look_at(g, desk.outlook)
    desk.present, desk.network = strain(g, desk.outlook), network_key(g)
    _set_reach(g, desk)
    _try_stations(g, desk, recall, ranking)
    for k in range(g.line_count):
        if g.lines[k].length > 0:
            _try_line(g, desk, recall, ranking, k)


@entry
def plan_games(
    games: Array[Game], recalls: Array[Recall], rows: Array[int], rankings: Array[Ranking]
) -> None:
    """Write `planner`'s best actions for the game at `rows[i]` into `rankings[i]`. Each game has a recall."""
    desk: _Desk = local(_DESK)
    for i in range(len(rows)):
        _plan(games[rows[i]], desk, recalls[rows[i]], rankings[i])
