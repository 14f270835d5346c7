"""What each macro action does. Track verbs redraw a draft of the line and hand it to `set_line`."""

from ...compiled.jit import entry, kernel
from ...compiled.records import Array, dtype_of, local
from ..engine import stock
from ..engine.classic_lines import buy_line
from ..engine.clock import run_until
from ..engine.growth import offer_pending, take_offer
from ..engine.names import NONE, PAUSES, Ending, Refusal
from ..engine.state import Game, Line
from ..engine.track import free_line, set_line
from .index import factors_of
from .legal import may_edit, refusal
from .space import ACTIONS, WAIT, Place, Verb
from .survey import SURVEY, Survey, best_reversal, partner

DRAFT = dtype_of(Line)
"""A draft is a `Line` without its `place` table or its tunnel counts."""


@kernel
def copy_line(line: Line, draft: Line) -> None:
    """Copy a line's stops, loop flag, trains and carriages into a draft."""
    draft.length, draft.loop = line.length, line.loop
    draft.trains, draft.carriages = line.trains, line.carriages
    for i in range(line.length):
        draft.stops[i] = line.stops[i]


@kernel
def insert_stop(draft: Line, slot: int, s: int) -> None:
    """Insert station `s` into a draft, before the stop at `slot`."""
    for i in range(draft.length, slot, -1):
        draft.stops[i] = draft.stops[i - 1]
    draft.stops[slot] = s
    draft.length += 1


@kernel
def delete_stop(draft: Line, index: int) -> None:
    """Remove the stop at `index` from a draft."""
    draft.length -= 1
    for i in range(index, draft.length):
        draft.stops[i] = draft.stops[i + 1]


@kernel
def _untangle(g: Game, draft: Line, spare: int) -> None:
    saving, first, last, tunnels = best_reversal(g, draft, spare)
    while saving > 0:
        for i in range((last - first + 1) // 2):
            draft.stops[first + i], draft.stops[last - i] = draft.stops[last - i], draft.stops[first + i]
        spare -= tunnels
        saving, first, last, tunnels = best_reversal(g, draft, spare)


@kernel
def draft_new_line(g: Game, s: int, draft: Line) -> None:
    """Fill `draft` with the line that `open_line` would draw from station `s`."""
    draft.length, draft.loop, draft.trains, draft.carriages = 2, False, min(1, g.stock.trains), 0
    draft.stops[0], draft.stops[1] = s, partner(g, s)


@kernel
def draft_edit(g: Game, line: Line, survey: Survey, verb: int, s: int, place: int, draft: Line) -> None:
    """Fill `draft` with the line as an allowed track verb would leave it."""
    copy_line(line, draft)
    if verb == Verb.ADD_STOP:
        insert_stop(
            draft, 0 if place == Place.HEAD else line.length if place == Place.TAIL else survey.slot[s], s
        )
    elif verb == Verb.DROP_STOP:
        delete_stop(draft, line.place[s])
    elif verb == Verb.MOVE_STOP:
        delete_stop(draft, line.place[s])
        insert_stop(draft, survey.slot[s] - (survey.slot[s] > line.place[s]), s)
    elif verb == Verb.TOGGLE_LOOP:
        draft.loop = not line.loop
    elif verb == Verb.UNTANGLE:
        _untangle(g, draft, survey.spare)
    elif verb == Verb.REMOVE_LINE:
        draft.length = draft.trains = draft.carriages = 0


@entry
def make_move(g: Game, verb: int, k: int, s: int, option: int) -> Refusal:
    """Do an action at any moment, as a person would. No time passes, and a refusal changes nothing."""
    survey: Survey = local(SURVEY)
    draft: Line = local(DRAFT)
    verdict = refusal(g, survey, verb, k, s, option)
    if verdict != Refusal.ALLOWED or verb == Verb.WAIT:
        return verdict
    if verb == Verb.CHOOSE_UPGRADE:
        take_offer(g, option)
    elif verb == Verb.BUY_LINE:
        buy_line(g)
    elif verb == Verb.INTERCHANGE:
        stock.build_interchange(g, s)
    elif verb == Verb.ADD_TRAIN:
        stock.add_train(g, k)
    elif verb == Verb.TAKE_TRAIN:
        stock.take_train(g, k)
    elif verb == Verb.ADD_CARRIAGE:
        stock.add_carriage(g, k)
    elif verb == Verb.TAKE_CARRIAGE:
        stock.take_carriage(g, k)
    else:
        if verb == Verb.OPEN_LINE:
            k = free_line(g)
            draft_new_line(g, s, draft)
        else:
            draft_edit(g, g.lines[k], survey, verb, s, option, draft)
        return set_line(g, k, draft.stops, draft.length, draft.loop)
    return Refusal.ALLOWED


@entry
def decide(g: Game, action: int) -> bool:
    """Take a program's decision without letting time pass. True if it is now waiting for the next pause.

    An illegal action is counted, and acts as `wait` or takes the first offer.
    """
    g.decisions += 1
    exists = action >= 0 and action < ACTIONS
    verb, k, s, option = factors_of(action if exists else WAIT)
    is_edit = verb != Verb.WAIT and verb != Verb.CHOOSE_UPGRADE
    if exists and (may_edit(g) or not is_edit) and make_move(g, verb, k, s, option) == Refusal.ALLOWED:
        g.edits += is_edit
        return verb == Verb.WAIT
    g.illegal_actions += 1
    if offer_pending(g):
        make_move(g, Verb.CHOOSE_UPGRADE, NONE, NONE, 0)
        return False
    return True


@entry
def step_games(games: Array[Game], rows: Array[int], actions: Array[int], rewards: Array[int]) -> None:
    """Make one decision in each unfinished game of `rows`. A `wait` plays on to the next pause."""
    for i in range(len(rows)):
        g = games[rows[i]]
        before = g.delivered
        if g.ending == Ending.PLAYING and g.time_ms < g.rules.limit_ms and decide(g, actions[i]):
            run_until(g, g.rules.limit_ms, PAUSES)
        rewards[i] = g.delivered - before
