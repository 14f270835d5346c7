"""The kernels that turn a state into features and a mask."""

import math
from typing import Annotated, Any

from ...compiled.jit import entry, kernel
from ...compiled.lanes import WIDTH, every, least, load, total
from ...compiled.records import F32, I8, I32, Array, dtype_of, local
from ..actions.legal import mask_game, mask_line
from ..actions.survey import BARRED, Survey, added_tunnels, stop_after, stop_before, survey_line
from ..engine.classic_growth import deliveries_for
from ..engine.classic_lines import is_draft
from ..engine.flow import FLOW, Flow, estimate, imagine_present, line_squeeze
from ..engine.geometry import UNIT, link_length, link_tunnels
from ..engine.names import COMMON_SHAPES, MAX_LINES, MAX_STATIONS, NONE, SHAPES, Shape, Signal, Upgrade
from ..engine.platforms import capacity, timer_ms
from ..engine.routing import stop_of_call
from ..engine.state import Game, Line
from ..engine.stock import emptiest_train
from .arrivals import NOT_COMING, Arrivals, foresee_arrivals, foresee_redraw
from .features import FEATURES, LIMIT, GameFeatures, LineFeatures, LinkFeatures, PairFeatures, StationFeatures
from .journeys import Journeys, count_queues, follow_line, seconds_saved, takers
from .prospects import describe_prospects, soften

_PER_LENGTH = 1 / (200 * UNIT)
_FAR = 3.0  # a detour beyond this, or a barred one, reads as this
_PER_TRIP = 1 / 30
_SMALL = 1e-6
_STATION_AHEAD, _LINE_AHEAD, _PAIR_AHEAD = (
    len(FEATURES[f"{group}_ahead"]) for group in ("stations", "lines", "pairs")
)


class _Notes:
    """Figures that several kinds of feature share."""

    surveys: Annotated[Array[Survey], MAX_LINES]
    least_detour: Annotated[Array[I32], MAX_STATIONS]
    lines_at: Annotated[Array[I8], MAX_STATIONS]
    arrivals: Annotated[Array[Arrivals], MAX_LINES]
    soonest: Arrivals  # of any line
    peril: Annotated[Array[F32], MAX_STATIONS]
    pressure: Annotated[Array[F32], MAX_STATIONS]
    fullness: Annotated[Array[F32], MAX_STATIONS]
    journeys: Journeys
    squared_pressure: F32
    timers: F32
    mean_trip: F32
    worst_squeeze: F32
    worst_queue: F32
    # The rest is for the line in hand.
    length: F32
    shapes: Annotated[Array[I8], WIDTH]
    boarding: Annotated[Array[F32], MAX_STATIONS]
    queue: Annotated[Array[F32], MAX_STATIONS]
    squeeze: Annotated[Array[F32], MAX_STATIONS]


_NOTES = dtype_of(_Notes)


@kernel
def _soft(value: float) -> float:
    """Near the identity for small values, and below 4 for all positive ones."""
    return value / (1 + value / 4)


@kernel
def _near(length: int) -> float:
    return max(-_FAR, min(_FAR, length * _PER_LENGTH))


@kernel
def _note_soonest(line: Line, arrivals: Arrivals, soonest: Arrivals) -> None:
    for i in range(line.length):
        s = line.stops[i]
        if arrivals.seconds[s] < soonest.seconds[s]:
            soonest.seconds[s], soonest.room[s] = arrivals.seconds[s], arrivals.room[s]


@kernel
def _take_notes(g: Game, flow: Flow, notes: _Notes) -> None:
    trips = routed = notes.worst_squeeze = notes.worst_queue = _SMALL
    for s in range(g.station_count):
        notes.least_detour[s], notes.lines_at[s] = BARRED, 0
        notes.soonest.seconds[s], notes.soonest.room[s] = NOT_COMING, 0
        notes.worst_queue = max(notes.worst_queue, flow.queue[s] / capacity(g, g.stations[s]))
        trips += flow.trip[s]
        routed += max(0.0, g.demand / g.station_count - flow.stranded[s])
    notes.mean_trip = trips / routed
    notes.squared_pressure, notes.timers = _SMALL, 0.5
    count_queues(g, notes.journeys)
    for k in range(g.line_count):
        line, survey = g.lines[k], notes.surveys[k]
        if line.length > 0:
            survey_line(g, line, survey)
            foresee_arrivals(g, flow, k, notes.arrivals[k])
            _note_soonest(line, notes.arrivals[k], notes.soonest)
            notes.worst_squeeze = max(notes.worst_squeeze, line_squeeze(flow, k))
            for s in range(g.station_count):
                on_line = line.place[s] != NONE
                notes.lines_at[s] += on_line
                notes.least_detour[s] = min(notes.least_detour[s], BARRED if on_line else survey.detour[s])
    for s in range(g.station_count):
        station = g.stations[s]
        timer = (timer_ms(g, station) + 1000 * notes.soonest.seconds[s]) / g.rules.patience_ms
        notes.peril[s] = min(3.0, 2 * timer) * station.crowded
        notes.pressure[s] = flow.queue[s] * (1 + flow.squeeze[s] * flow.squeeze[s]) / capacity(g, station)
        notes.fullness[s] = _soft(station.waiting / capacity(g, station))
        notes.squared_pressure += notes.pressure[s] * notes.pressure[s]
        notes.timers += timer_ms(g, station) / g.rules.patience_ms


@kernel
def _describe_game(g: Game, flow: Flow, notes: _Notes, row: GameFeatures) -> None:
    waiting = worst_timer = unserved = drawn = closing = crowded = 0
    stranded = peril = 0.0
    for s in range(g.station_count):
        waiting += g.stations[s].waiting
        worst_timer = max(worst_timer, timer_ms(g, g.stations[s]))
        unserved += notes.lines_at[s] == 0
        stranded += flow.stranded[s]
        crowded += g.stations[s].crowded
        peril = max(peril, notes.peril[s])
    for k in range(g.line_count):
        drawn += g.lines[k].length > 0
        closing += g.lines[k].closing
    row.time = min(LIMIT, g.time_ms / g.rules.week_ms / 10)
    row.week_phase = g.time_ms % g.rules.week_ms / g.rules.week_ms
    row.demand = min(LIMIT, math.log(g.demand) / 2)
    row.station_due = min(2.0, (g.time_ms - g.last_station_ms) / g.rules.station_gap_ms)
    row.stations = g.station_count / 25
    row.lines_drawn = drawn / 4
    row.lines_to_come = (g.city.max_lines - g.line_count) / 4
    row.station_capacity = _soft(g.city.station_capacity / 6)
    row.seats = _soft(g.city.seats / 6)
    row.spare_lines = _soft(g.line_count - drawn - closing)
    row.spare_trains = _soft(g.stock.trains)
    row.spare_carriages = _soft(g.stock.carriages)
    row.spare_tunnels = _soft(g.stock.tunnels / 2)
    row.no_tunnels = g.stock.tunnels == 0
    row.spare_interchanges = _soft(g.stock.interchanges)
    row.owned_trains = _soft(g.owned.trains / 10)
    row.owned_carriages = _soft(g.owned.carriages / 4)
    row.edits = 2 * g.edits / g.rules.edits_per_pause
    row.has_edited = g.edits > 0
    row.paused_for_station = g.pause_signals & Signal.STATION.value != 0
    row.paused_for_week = g.pause_signals & Signal.WEEK.value != 0
    row.paused_for_stock = g.pause_signals & Signal.STOCK.value != 0
    row.paused_for_crowding = g.pause_signals & Signal.CROWDING.value != 0
    row.first_offer_line = g.offers[0] == Upgrade.LINE
    row.first_offer_carriage = g.offers[0] == Upgrade.CARRIAGE
    row.first_offer_tunnels = g.offers[0] == Upgrade.TUNNELS
    row.first_offer_interchange = g.offers[0] == Upgrade.INTERCHANGE
    row.second_offer_line = g.offers[1] == Upgrade.LINE
    row.second_offer_carriage = g.offers[1] == Upgrade.CARRIAGE
    row.second_offer_tunnels = g.offers[1] == Upgrade.TUNNELS
    row.second_offer_interchange = g.offers[1] == Upgrade.INTERCHANGE
    row.waiting = _soft(2 * waiting / g.station_count / g.city.station_capacity)
    row.worst_timer = 2 * worst_timer / g.rules.patience_ms
    row.unserved_stations = _soft(unserved)
    row.stranded = _soft(stranded / g.demand * g.station_count)
    row.mean_trip = _soft(notes.mean_trip * _PER_TRIP)
    row.worst_squeeze = _soft(notes.worst_squeeze)
    row.worst_expected_queue = _soft(notes.worst_queue)
    row.typical_pressure = _soft(2 * math.sqrt(notes.squared_pressure / g.station_count))
    row.worst_peril = peril
    row.crowded_stations = _soft(crowded / 3)
    if g.rules.classic.on:
        last, following = deliveries_for(g, g.station_count), deliveries_for(g, g.station_count + 1)
        row.station_due = max(0.0, min(2.0, (g.delivered - last) / max(1, following - last)))
        row.worst_timer = 2 * max(0.0, 1 - (g.collapse_ms - g.time_ms) / g.rules.patience_ms)


@kernel
def _describe_station(g: Game, flow: Flow, notes: _Notes, s: int, row: StationFeatures) -> None:
    station, wait = g.stations[s], flow.routes.wait[s]
    per_place, per_demand = 1 / capacity(g, station), g.station_count / g.demand
    row.circle = station.shape == Shape.CIRCLE
    row.triangle = station.shape == Shape.TRIANGLE
    row.square = station.shape == Shape.SQUARE
    row.rare = station.shape >= COMMON_SHAPES
    row.x = (station.x - g.city.centre_x) * (1 / 400)
    row.y = (station.y - g.city.centre_y) * (1 / 400)
    row.newest = s == g.station_count - 1
    row.interchange = station.interchange
    row.queue = notes.fullness[s]
    row.crowded = station.crowded
    row.timer = min(3.0, 2 * timer_ms(g, station) / g.rules.patience_ms)
    row.lines = notes.lines_at[s] * 0.5
    row.unserved = notes.lines_at[s] == 0
    row.stranded = flow.stranded[s] * per_demand
    trip = flow.trip[s] * per_demand
    row.trip = _soft(trip * _PER_TRIP)
    row.trip_over_mean = _soft(trip / notes.mean_trip)
    row.time_to_circle = 0 if row.circle else min(4.0, wait[Shape.CIRCLE.value] * _PER_TRIP)
    row.time_to_triangle = 0 if row.triangle else min(4.0, wait[Shape.TRIANGLE.value] * _PER_TRIP)
    row.time_to_square = 0 if row.square else min(4.0, wait[Shape.SQUARE.value] * _PER_TRIP)
    row.departures = _soft(flow.departures[s] * per_demand * 0.5)
    row.expected_queue = _soft(flow.queue[s] * per_place)
    row.queue_over_worst = flow.queue[s] * per_place / notes.worst_queue
    row.squeeze = _soft(flow.squeeze[s])
    row.pressure = _soft(notes.pressure[s])
    row.next_train = notes.soonest.seconds[s] * _PER_TRIP
    row.next_room = max(0.0, notes.soonest.room[s])
    row.excess = _soft(
        max(0.0, (station.waiting + flow.departures[s] * notes.soonest.seconds[s]) * per_place - 1)
    )
    row.peril = notes.peril[s]
    row.least_detour = _near(notes.least_detour[s])


@kernel
def _describe_links(g: Game, flow: Flow, notes: _Notes, k: int, rows: Array[LinkFeatures], ends: Any) -> None:
    """Also takes the notes for line `k`."""
    line = g.lines[k]
    notes.length = 0
    notes.shapes[:] = 0
    follow_line(g, flow, k, notes.journeys)
    for i in range(line.length):
        s, onward = line.stops[i], stop_after(line, i + 1)
        notes.shapes[g.stations[s].shape] += 1
        notes.boarding[s] = notes.queue[s] = notes.squeeze[s] = 0
        if onward != NONE:
            length = link_length(g, s, onward)
            notes.length += length
            ends[s], rows[s].length, rows[s].tunnel = onward, _near(length), link_tunnels(g, s, onward)
    for c in range(2 * k, 2 * k + 2):
        circuit, traffic = flow.routes.circuits[c], flow.traffic[c]
        for call in range(circuit.calls):
            s, squeeze = circuit.station[call], _soft(traffic.carried[call] / traffic.capacity)
            notes.boarding[s] += traffic.boarding[call]
            notes.queue[s] += traffic.boarding[call] * traffic.headway
            notes.squeeze[s] = max(notes.squeeze[s], squeeze)
            backward, index = stop_of_call(line, c, call)
            link = rows[stop_before(line, index) if backward else s]
            link.squeeze = max(link.squeeze, squeeze)


@kernel
def _describe_line(g: Game, flow: Flow, notes: _Notes, k: int, row: LineFeatures) -> None:
    line = g.lines[k]
    boarding = longest_wait = peril = 0.0
    backlog = pressure = timers = 0.0
    for i in range(line.length):
        s = line.stops[i]
        boarding += notes.boarding[s]
        backlog += takers(flow, notes.journeys, s, load(notes.journeys.ride[s]))
        share = notes.boarding[s] / max(_SMALL, flow.departures[s])
        pressure += share * notes.pressure[s] * notes.pressure[s]
        timers += share * timer_ms(g, g.stations[s]) / g.rules.patience_ms
        longest_wait, peril = max(longest_wait, notes.arrivals[k].seconds[s]), max(peril, notes.peril[s])
    rares = 0
    for shape in range(COMMON_SHAPES, SHAPES):
        rares += notes.shapes[shape]
    closing = link_length(g, line.stops[line.length - 1], line.stops[0])
    row.stops = line.length / 8
    row.two_stops = line.length == 2
    row.loop = line.loop
    row.trains = line.trains / 2
    row.no_train = line.trains == 0 or (g.rules.classic.on and is_draft(g, k))
    row.carriages = line.carriages / 2
    row.length = _soft(notes.length * _PER_LENGTH / 4)
    row.headway = _soft(flow.traffic[2 * k].headway * _PER_TRIP)
    row.squeeze = _soft(line_squeeze(flow, k))
    row.squeeze_over_worst = line_squeeze(flow, k) / notes.worst_squeeze
    row.boarding = _soft(3 * boarding / g.demand)
    seats = g.city.seats * max(1, line.trains + line.carriages)
    row.riders = _soft(total(load(notes.journeys.riders)) / seats)
    row.backlog = _soft(backlog / seats / 2)
    row.pressure_share = 3 * pressure / notes.squared_pressure
    row.timer_share = 3 * timers / notes.timers
    row.circles = _soft(notes.shapes[Shape.CIRCLE.value] / 3)
    row.triangles = _soft(notes.shapes[Shape.TRIANGLE.value] / 2)
    row.squares = _soft(notes.shapes[Shape.SQUARE.value])
    row.rares = _soft(rares)
    row.tunnels = _soft(line.tunnels_needed / 2)
    row.closing_length = _near(closing)
    row.closing_share = closing / (notes.length - closing * line.loop)
    row.untangling = _near(4 * notes.surveys[k].untangling)
    row.longest_wait = longest_wait * _PER_TRIP
    row.worst_peril = peril
    row.emptiest_load = _soft(g.trains[emptiest_train(g, k)].load / g.city.seats) if line.trains > 0 else 0


@kernel
def _describe_pairs(g: Game, flow: Flow, notes: _Notes, k: int, rows: Array[PairFeatures]) -> None:
    line, survey, arrivals = g.lines[k], notes.surveys[k], notes.arrivals[k]
    if g.rules.classic.on:  # pairs inform edits, and any edit brings a new train
        foresee_redraw(g, flow, k, arrivals)
    per_length, per_stop = 1 / notes.length, 1 / line.length
    seconds_per_length, per_demand = 1 / (UNIT * g.rules.speed), g.station_count / g.demand
    journeys, circuit = notes.journeys, flow.routes.circuits[2 * k]
    half_headway = circuit.lap / (2 * circuit.trains) if line.trains else 0.0
    for s in range(g.station_count):
        row, shape, index = rows[s], g.stations[s].shape, line.place[s]
        on_line = index != NONE
        slot = index if on_line else survey.slot[s]
        a, b = stop_before(line, slot), stop_after(line, slot + on_line)
        detour, alike = survey.detour[s] - survey.saving[s], notes.shapes[shape] - on_line
        row.on_line = on_line
        row.at_end = min(a, b) == NONE
        row.barred = survey.detour[s] >= BARRED
        row.detour = _near(detour)
        row.detour_share = max(-_FAR, min(_FAR, 2 * detour * per_length))
        row.tunnels = added_tunnels(g, a, s, b)
        like_a, like_b = (
            a != NONE and g.stations[a].shape == shape,
            b != NONE and g.stations[b].shape == shape,
        )
        row.like_neighbours = 0.5 * like_a + 0.5 * like_b
        row.like_stops = alike * per_stop
        row.new_shape = alike == 0
        via = (
            s
            if on_line
            else a
            if b == NONE or (a != NONE and arrivals.seconds[a] < arrivals.seconds[b])
            else b
        )
        link = link_length(g, via, s) * seconds_per_length
        seconds = arrivals.seconds[via] + link
        row.next_train = min(4.0, seconds * _PER_TRIP)
        row.next_room = max(0.0, arrivals.room[via])
        row.sooner = max(0.0, notes.soonest.seconds[s] - seconds) * _PER_TRIP
        a, b = a if a != NONE else b, b if b != NONE else a
        onward = least(load(journeys.ride[a]), load(journeys.ride[b])) + every(link)
        ride = load(journeys.ride[s]) if on_line else onward
        row.takers = _soft(takers(flow, journeys, s, ride) / capacity(g, g.stations[s]))
        row.riders_for_it = _soft(journeys.riders[shape] / g.city.seats)
        through = total(load(journeys.carried[a]) + load(journeys.carried[b]))
        row.flow_for_it = 2 * (journeys.carried[a][shape] + journeys.carried[b][shape]) / (through + _SMALL)
        row.time_to_its_shape = min(
            4.0, 2 * min(journeys.ride[a][shape], journeys.ride[b][shape]) * _PER_TRIP
        )
        row.neighbours_pressure = _soft(max(notes.pressure[a], notes.pressure[b]))
        row.neighbours_queue = max(notes.fullness[a], notes.fullness[b])
        if on_line:
            row.saving = _near(survey.saving[s])
            row.boarding_share = notes.boarding[s] / max(_SMALL, flow.departures[s])
            row.squeeze = notes.squeeze[s]
            row.expected_queue = _soft(notes.queue[s] / capacity(g, g.stations[s]))
        else:
            row.detour_over_least = _near(detour - notes.least_detour[s])
            row.head_detour = _near(survey.head[s])
            row.tail_detour = _FAR if line.loop else _near(survey.tail[s])
            row.squeeze = max(notes.squeeze[a], notes.squeeze[b])
            row.shorter_trips = _soft(
                seconds_saved(g, flow, s, onward + every(half_headway)) * per_demand / 5
            )


@kernel
def _clear(numbers: Any) -> None:
    for i in range(len(numbers)):
        numbers[i] = 0


@kernel
def _describe_ahead(g: Game, flow: Flow, notes: _Notes, i: int, ahead: Any, flat: Any) -> None:
    """`flat` has the same four arrays as `ahead`, with all of a game's numbers in one row."""
    for numbers in flat:
        _clear(numbers[i])
    if g.rules.classic.on:
        return
    game, stations, lines, pairs = ahead
    describe_prospects(g, flow, notes.journeys, notes.surveys, game[i], stations[i], lines[i], pairs[i])
    soften(flat[0][i], 0, flat[0].shape[1])
    soften(flat[1][i], 0, g.station_count * _STATION_AHEAD)
    soften(flat[2][i], 0, g.line_count * _LINE_AHEAD)
    for k in range(g.line_count):
        soften(flat[3][i], k * pairs.shape[2] * _PAIR_AHEAD, g.station_count * _PAIR_AHEAD)


@entry
def describe_games(
    games: Array[Game], rows: Array[int], out: Any, padded: Any, ahead: Any, flat: Any
) -> None:
    """Write the observation of each of `rows`. `observation.py` makes the buffers."""
    flow: Flow = local(FLOW)
    notes: _Notes = local(_NOTES)
    game, stations, lines, links, pairs, link_ends, station_present, line_present, mask = out
    _, line_room, station_room = pairs.shape
    for i in range(len(rows)):
        g = games[rows[i]]
        for numbers in padded:
            _clear(numbers[i])
        link_ends[i] = NONE
        imagine_present(g, flow)
        estimate(g, flow)
        _take_notes(g, flow, notes)
        _describe_game(g, flow, notes, game[i])
        mask_game(g, mask[i], line_room, station_room)
        for s in range(station_room):
            station_present[i, s] = s < g.station_count
            if s < g.station_count:
                _describe_station(g, flow, notes, s, stations[i, s])
        for k in range(line_room):
            line_present[i, k] = k < g.line_count and g.lines[k].length > 0
            if line_present[i, k]:
                _describe_links(g, flow, notes, k, links[i, k], link_ends[i, k])
                _describe_line(g, flow, notes, k, lines[i, k])
                _describe_pairs(g, flow, notes, k, pairs[i, k])
                mask_line(g, notes.surveys[k], k, mask[i], line_room, station_room)
        if len(flat[0]) > 0:
            _describe_ahead(g, flow, notes, i, ahead, flat)
