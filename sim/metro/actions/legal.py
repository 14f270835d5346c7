"""When each macro action is allowed. Moves and masks ask the same functions."""

from ...compiled.jit import entry, kernel
from ...compiled.records import Array, local
from ..engine import stock
from ..engine.classic_lines import buy_line_refusal
from ..engine.geometry import link_tunnels
from ..engine.growth import offer_pending
from ..engine.names import NONE, OFFERS, Ending, Refusal, Upgrade
from ..engine.state import Game, Line
from ..engine.track import fewest_stops, free_line, turn_refusal
from .index import cropped_index
from .space import PLACES, WAIT, Place, Verb
from .survey import BARRED, SURVEY, Survey, survey_line


@kernel
def _offer_refusal(g: Game, offer: int) -> Refusal:
    shown = offer >= 0 and offer < OFFERS and g.offers[offer] != Upgrade.NOTHING
    return Refusal.ALLOWED if shown else Refusal.NO_SUCH_OFFER


@kernel
def open_line_refusal(g: Game, s: int) -> Refusal:
    """Return why no new line can start at station `s`, or `ALLOWED`."""
    if free_line(g) == NONE:
        return Refusal.NO_LINE_LEFT
    others = ((1 << g.station_count) - 1) & ~(1 << s)
    reachable = others if g.stock.tunnels > 0 else others & ~g.stations[s].crossings
    return Refusal.ALLOWED if reachable else Refusal.NO_TUNNEL_LEFT


@kernel
def line_refusal(g: Game, survey: Survey, verb: int, k: int) -> Refusal:
    """Return why a verb whose only factor is a line is refused on drawn line `k`, or `ALLOWED`."""
    line = g.lines[k]
    if verb == Verb.TOGGLE_LOOP and not line.loop:
        if line.length < fewest_stops(True):
            return Refusal.TOO_FEW_STOPS
        if link_tunnels(g, line.stops[0], line.stops[line.length - 1]) > survey.spare:
            return Refusal.NO_TUNNEL_LEFT
    elif verb == Verb.UNTANGLE and survey.untangling == 0:
        return Refusal.NOTHING_TO_UNTANGLE
    elif verb == Verb.ADD_TRAIN:
        return stock.add_train_refusal(g, k)
    elif verb == Verb.TAKE_TRAIN:
        return stock.take_train_refusal(g, k)
    elif verb == Verb.ADD_CARRIAGE:
        return stock.add_carriage_refusal(g, k)
    elif verb == Verb.TAKE_CARRIAGE:
        return stock.take_carriage_refusal(g, k)
    return Refusal.ALLOWED


@kernel
def add_stop_refusal(line: Line, survey: Survey, s: int, place: int) -> Refusal:
    """Return why station `s` cannot join the line at this place, or `ALLOWED`."""
    if line.place[s] != NONE:
        return Refusal.ALREADY_ON_THE_LINE
    if line.loop and place != Place.CHEAPEST:
        return Refusal.A_LOOP_HAS_NO_ENDS
    detour = (
        survey.head[s] if place == Place.HEAD else survey.tail[s] if place == Place.TAIL else survey.detour[s]
    )
    return Refusal.ALLOWED if detour < BARRED else Refusal.NO_TUNNEL_LEFT


@kernel
def stop_refusal(line: Line, survey: Survey, verb: int, s: int) -> Refusal:
    """Return why `drop_stop` or `move_stop` is refused for station `s`, or `ALLOWED`."""
    if line.place[s] == NONE:
        return Refusal.NOT_ON_THE_LINE
    if line.length <= fewest_stops(line.loop):
        return Refusal.TOO_FEW_STOPS
    affordable = survey.allowance[s] >= 0 if verb == Verb.DROP_STOP else survey.detour[s] < BARRED
    return Refusal.ALLOWED if affordable else Refusal.NO_TUNNEL_LEFT


@kernel
def refusal(g: Game, survey: Survey, verb: int, k: int, s: int, option: int) -> Refusal:
    """Return why an action is refused, the cap on edits aside, or `ALLOWED`. It may fill `survey`."""
    if verb == Verb.CHOOSE_UPGRADE and g.ending == Ending.PLAYING:
        return _offer_refusal(g, option)
    if verb == Verb.WAIT and g.ending != Ending.PLAYING:
        return Refusal.ALLOWED
    if turn_refusal(g) != Refusal.ALLOWED or verb == Verb.WAIT:
        return turn_refusal(g)
    if verb == Verb.BUY_LINE:
        return buy_line_refusal(g)
    if (verb <= Verb.INTERCHANGE or verb >= Verb.ADD_STOP) and (s < 0 or s >= g.station_count):
        return Refusal.NO_SUCH_STATION
    if verb <= Verb.INTERCHANGE:
        return open_line_refusal(g, s) if verb == Verb.OPEN_LINE else stock.interchange_refusal(g, s)
    if k < 0 or k >= g.line_count or g.lines[k].length == 0:
        return Refusal.NO_SUCH_LINE
    survey_line(g, g.lines[k], survey)
    if verb < Verb.ADD_STOP:
        return line_refusal(g, survey, verb, k)
    if verb == Verb.ADD_STOP:
        return add_stop_refusal(g.lines[k], survey, s, option)
    return stop_refusal(g.lines[k], survey, verb, s)


@kernel
def may_edit(g: Game) -> bool:
    """Return whether a program may edit now."""
    return turn_refusal(g) == Refusal.ALLOWED and g.edits < g.rules.edits_per_pause


@kernel
def mask_game(g: Game, mask: Array[bool], lines: int, stations: int) -> None:
    """Clear `mask`, which has room for this many lines and stations, and set the actions that use no line."""
    mask[:] = False
    choosing = offer_pending(g) and g.ending == Ending.PLAYING
    mask[WAIT] = not choosing
    for offer in range(OFFERS):
        index = cropped_index(lines, stations, Verb.CHOOSE_UPGRADE, NONE, NONE, offer)
        mask[index] = choosing and _offer_refusal(g, offer) == Refusal.ALLOWED
    if may_edit(g):
        mask[Verb.BUY_LINE.value] = buy_line_refusal(g) == Refusal.ALLOWED
        for s in range(g.station_count):
            index = cropped_index(lines, stations, Verb.OPEN_LINE, NONE, s, NONE)
            mask[index] = open_line_refusal(g, s) == Refusal.ALLOWED
            mask[index + 1] = stock.interchange_refusal(g, s) == Refusal.ALLOWED


@kernel
def mask_line(g: Game, survey: Survey, k: int, mask: Array[bool], lines: int, stations: int) -> None:
    """Set the actions that use line `k`, which is drawn and surveyed."""
    if not may_edit(g):
        return
    line = g.lines[k]
    for verb in range(Verb.TOGGLE_LOOP.value, Verb.ADD_STOP.value):
        index = cropped_index(lines, stations, verb, k, NONE, NONE)
        mask[index] = line_refusal(g, survey, verb, k) == Refusal.ALLOWED
    for s in range(g.station_count):
        index = cropped_index(lines, stations, Verb.ADD_STOP, k, s, Place.CHEAPEST)
        for place in range(PLACES):
            mask[index + place] = add_stop_refusal(line, survey, s, place) == Refusal.ALLOWED
        mask[index + PLACES] = stop_refusal(line, survey, Verb.DROP_STOP, s) == Refusal.ALLOWED
        mask[index + PLACES + 1] = stop_refusal(line, survey, Verb.MOVE_STOP, s) == Refusal.ALLOWED


@entry
def mask_all(g: Game, mask: Array[bool], lines: int, stations: int) -> None:
    """Fill `mask` with whether each action is legal now."""
    survey: Survey = local(SURVEY)
    mask_game(g, mask, lines, stations)
    for k in range(g.line_count):
        if g.lines[k].length > 0:
            survey_line(g, g.lines[k], survey)
            mask_line(g, survey, k, mask, lines, stations)
