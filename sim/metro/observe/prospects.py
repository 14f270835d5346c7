"""The features that are read off the timetable: what each train will find at, or beside, each station."""

import math
from typing import Annotated, Any

from ...compiled.jit import kernel
from ...compiled.lanes import every, if_at_most, least, load, total
from ...compiled.records import F32, I16, Array, dtype_of, f32, local, unsigned
from ..actions.survey import BARRED, Survey
from ..engine.flow import Flow
from ..engine.geometry import UNIT, link_length
from ..engine.names import COMMON_SHAPES, MAX_LINES, MAX_STATIONS, NONE, Phase, Shape
from ..engine.routing import stop_of_call
from ..engine.state import Game
from .features import GameAhead, LineAhead, PairAhead, StationAhead
from .journeys import Journeys
from .timetable import CALM, GLANCE_SECONDS, GLANCES, HORIZON, Departure, Timetable, draw_up

_PER_SHARE = 150  # a cost of this small a share of the city's crowding reads as about 1
_LONGEST_DETOUR = 500 * UNIT  # for which a visit is worked out


class _Slot:
    """The departures of the trains that will pass a gap in a line's stops."""

    first: I16
    second: I16
    later_delay_cost: F32  # of all but the first


class _Visit:
    """What a train would find at a station that was put on its way."""

    seconds: F32
    room: F32
    boarders: F32
    relief: F32
    load_cost: F32
    standing: F32


class _Desk:
    table: Timetable
    slots: Annotated[Array[Annotated[Array[_Slot], MAX_STATIONS + 1]], MAX_LINES]
    per_length: F32  # seconds
    per_seat: F32
    per_cost: F32


_DESK, _VISIT = dtype_of(_Desk), dtype_of(_Visit)


@kernel
def _note_pass(table: Timetable, slot: _Slot, i: int) -> None:
    """Departures come latest first."""
    if slot.first != NONE:
        slot.later_delay_cost += table.departures[slot.first].delay_cost
    slot.first, slot.second = i, slot.first


@kernel
def _describe_calls(
    g: Game, desk: _Desk, surveys: Array[Survey], lines: Array[LineAhead], pairs: Array[Array[PairAhead]]
) -> None:
    """Add up the calls at each stop, and note who passes each slot."""
    table = desk.table
    for i in range(table.count - 1, -1, -1):
        departure = table.departures[i]
        k, s, train = departure.circuit // 2, departure.station, g.trains[departure.train]
        line, row = g.lines[k], pairs[k][s]
        backward, index = stop_of_call(line, departure.circuit, departure.call)
        slot = index if backward else index + 1
        _note_pass(table, desk.slots[k][line.length if slot == 0 else slot], i)
        is_next = 1000 * departure.arrives < train.due_ms - g.time_ms + 1
        at_end = not line.loop and (index == 0 or index == line.length - 1)
        if at_end and not (is_next and train.phase == Phase.STANDING):  # or else it has turned already
            _note_pass(table, desk.slots[k][0 if index == 0 else line.length], i)
        if is_next:
            row.train_due = 1 + train.load * desk.per_seat
        seconds = f32(surveys[k].saving[s]) * desk.per_length + f32(1) + departure.leaves - departure.arrives
        row.call_soon = f32(1) - departure.arrives * f32(1 / HORIZON)
        row.call_boarders = departure.boarders * desk.per_seat
        row.calls_relief += departure.relief * desk.per_cost
        row.calls_load_cost += total(load(departure.gained) * load(departure.rider_cost)) * desk.per_cost
        row.calls_delay_cost += seconds * departure.delay_cost * desk.per_cost
        lines[k].left_behind += max(f32(0), departure.unseated) * desk.per_seat * f32(1 / 8)
        lines[k].delay_cost += departure.delay_cost * desk.per_cost


@kernel
def _visit(g: Game, flow: Flow, desk: _Desk, departure: Departure, s: int, visit: _Visit) -> None:
    """Fill `visit` for a train that made `s` its next stop."""
    table, riders, ride = desk.table, load(departure.riders), load(departure.ride)
    visit.seconds = departure.leaves + f32(link_length(g, departure.station, s)) * desk.per_length + f32(1)
    glance, alight = (
        unsigned(min(GLANCES - 1, int(visit.seconds * f32(1 / GLANCE_SECONDS)))),
        load(flow.routes.alight[s]),
    )
    staying = if_at_most(ride, alight, riders)
    off, wanting = (
        riders - staying,
        if_at_most(ride, load(flow.routes.wait[s]), load(table.queues[glance][s])),
    )
    kept, wanted = total(staying), total(wanting)
    visit.room = max(f32(0), departure.seats - kept)
    visit.boarders = min(visit.room, wanted)
    boarding = wanting * every(visit.boarders / (wanted + f32(1e-6)))
    visit.relief = total((boarding - off * least(alight, every(1))) * load(table.waiter_costs[glance][s]))
    visit.load_cost = total((boarding - off) * load(departure.rider_cost))
    visit.standing = table.door_seconds[s] * (visit.boarders + departure.load - kept)


@kernel
def _gain(g: Game, flow: Flow, desk: _Desk, i: int, s: int, detour: int, laps: int) -> float:
    """The relief of a visit to `s` after departure `i`, less its costs. The detour is run `laps` times."""
    if i == NONE or detour >= BARRED:
        return f32(0)
    departure = desk.table.departures[unsigned(i)]
    gain = -f32(laps) * (f32(detour) * desk.per_length + f32(1)) * departure.delay_cost
    if detour * laps < _LONGEST_DETOUR:
        visit: _Visit = local(_VISIT)
        _visit(g, flow, desk, departure, s, visit)
        gain += visit.relief - visit.load_cost - visit.standing * departure.delay_cost
    return gain * desk.per_cost


@kernel
def _describe_passes(
    g: Game, flow: Flow, desk: _Desk, survey: Survey, k: int, rows: Array[PairAhead]
) -> None:
    line, slots = g.lines[k], desk.slots[k]
    visit: _Visit = local(_VISIT)
    for s in range(g.station_count):
        row, slot = rows[s], slots[survey.slot[s]]
        if not line.loop and line.place[s] == NONE:
            row.head_gain = _gain(g, flow, desk, slots[0].first, s, survey.head[s], 2)
            row.tail_gain = _gain(g, flow, desk, slots[line.length].first, s, survey.tail[s], 2)
        if survey.detour[s] >= BARRED or slot.first == NONE:
            continue
        laps = 1 + (not line.loop and (survey.slot[s] == 0 or survey.slot[s] == line.length))
        seconds = f32(laps) * (f32(survey.detour[s]) * desk.per_length + f32(1))
        departure = desk.table.departures[unsigned(slot.first)]
        row.leaves_soon = f32(4) / (f32(4) + departure.leaves)
        row.later_gain = -seconds * slot.later_delay_cost * desk.per_cost
        if survey.detour[s] * laps < _LONGEST_DETOUR:
            _visit(g, flow, desk, departure, s, visit)
            seconds += visit.standing
            row.pass_soon = max(f32(0), f32(1) - visit.seconds * f32(1 / HORIZON))
            row.pass_room, row.pass_boarders = visit.room * desk.per_seat, visit.boarders * desk.per_seat
            row.pass_relief, row.pass_load_cost = (
                visit.relief * desk.per_cost,
                visit.load_cost * desk.per_cost,
            )
            row.later_gain += _gain(g, flow, desk, slot.second, s, 0, 0)
        row.pass_delay_cost = seconds * departure.delay_cost * desk.per_cost


@kernel
def _describe_stations(g: Game, journeys: Journeys, table: Timetable, rows: Array[StationAhead]) -> None:
    per_crowding = 50 / table.city_crowding
    for s in range(g.station_count):
        row, queued, per_place = rows[s], journeys.queued[s], table.per_place[s]
        row.want_circle = queued[Shape.CIRCLE.value] * per_place
        row.want_triangle = queued[Shape.TRIANGLE.value] * per_place
        row.want_square = queued[Shape.SQUARE.value] * per_place
        common = 0.0
        for shape in range(COMMON_SHAPES):
            common += queued[shape]
        row.want_rare = (g.stations[s].waiting - common) * per_place
        row.queue_midway, row.queue = table.fullness[GLANCES // 2 - 1][s], table.fullness[GLANCES - 1][s]
        row.timer = 2 * table.timers[GLANCES][s]
        row.crowding_share = per_crowding * table.crowding[s]


@kernel
def soften(numbers: Any, first: int, count: int) -> None:
    """Bring some numbers within 4 of 0, and leave small ones nearly as they are."""
    for i in range(unsigned(first), unsigned(first + count)):
        numbers[i] /= f32(1) + abs(numbers[i]) * f32(0.25)


@kernel
def describe_prospects(
    g: Game,
    flow: Flow,
    journeys: Journeys,
    surveys: Array[Survey],
    game: GameAhead,
    stations: Array[StationAhead],
    lines: Array[LineAhead],
    pairs: Array[Array[PairAhead]],
) -> None:
    """Write a `city` game's timetable into rows of zeros. The caller has yet to `soften` them."""
    desk: _Desk = local(_DESK)
    table = desk.table
    draw_up(g, flow, journeys, table)
    desk.per_length, desk.per_seat = 1 / (UNIT * g.rules.speed), 1 / g.city.seats
    desk.per_cost = _PER_SHARE / (GLANCES * table.city_crowding)
    game.crowding = math.log(table.city_crowding / CALM) / 2
    _describe_stations(g, journeys, table, stations)
    for k in range(g.line_count):
        for i in range(g.lines[k].length + 1):
            slot = desk.slots[k][i]
            slot.first, slot.second, slot.later_delay_cost = NONE, NONE, 0
    _describe_calls(g, desk, surveys, lines, pairs)
    for k in range(g.line_count):
        if g.lines[k].trains > 0:
            lines[k].delay_cost /= 2 * g.lines[k].trains
            lines[k].seat_worth = table.seat_worth[k] * desk.per_cost / g.lines[k].trains
            _describe_passes(g, flow, desk, surveys[k], k, pairs[k])
