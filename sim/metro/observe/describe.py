"""The kernels that turn a state into features and a mask."""

import math
from typing import Any

from ...compiled.claims import claim
from ...compiled.jit import entry, kernel
from ...compiled.lanes import load, total
from ...compiled.records import Array, local
from ..actions.legal import mask_game, mask_line
from ..actions.survey import Survey, stop_after, stop_before
from ..engine.classic_growth import deliveries_for
from ..engine.classic_lines import is_draft
from ..engine.flow import FLOW, Flow, estimate, imagine_present, line_squeeze
from ..engine.geometry import link_length, link_tunnels
from ..engine.names import COMMON_SHAPES, NONE, SHAPES, Shape, Signal, Upgrade
from ..engine.platforms import capacity, timer_ms
from ..engine.routing import stop_of_call
from ..engine.state import Game
from ..engine.stock import emptiest_train
from .features import FEATURES, LIMIT, GameFeatures, LineFeatures, LinkFeatures, StationFeatures
from .journeys import follow_line, takers
from .notes import NOTES, PER_LENGTH, PER_TRIP, SMALL, Notes, Surveys, near, soft, take_notes, update_surveys
from .pairs import describe_pairs
from .prospects import describe_prospects, soften

_STATION_AHEAD, _LINE_AHEAD, _PAIR_AHEAD = (
    len(FEATURES[f"{group}_ahead"]) for group in ("stations", "lines", "pairs")
)


@kernel
def _describe_game(g: Game, flow: Flow, notes: Notes, row: GameFeatures) -> None:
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
    row.station_capacity = soft(g.city.station_capacity / 6)
    row.seats = soft(g.city.seats / 6)
    row.spare_lines = soft(g.line_count - drawn - closing)
    row.spare_trains = soft(g.stock.trains)
    row.spare_carriages = soft(g.stock.carriages)
    row.spare_tunnels = soft(g.stock.tunnels / 2)
    row.no_tunnels = g.stock.tunnels == 0
    row.spare_interchanges = soft(g.stock.interchanges)
    row.owned_trains = soft(g.owned.trains / 10)
    row.owned_carriages = soft(g.owned.carriages / 4)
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
    row.waiting = soft(2 * waiting / g.station_count / g.city.station_capacity)
    row.worst_timer = 2 * worst_timer / g.rules.patience_ms
    row.unserved_stations = soft(unserved)
    row.stranded = soft(stranded / g.demand * g.station_count)
    row.mean_trip = soft(notes.mean_trip * PER_TRIP)
    row.worst_squeeze = soft(notes.worst_squeeze)
    row.worst_expected_queue = soft(notes.worst_queue)
    row.typical_pressure = soft(2 * math.sqrt(notes.squared_pressure / g.station_count))
    row.worst_peril = peril
    row.crowded_stations = soft(crowded / 3)
    if g.rules.classic.on:
        last, following = deliveries_for(g, g.station_count), deliveries_for(g, g.station_count + 1)
        row.station_due = max(0.0, min(2.0, (g.delivered - last) / max(1, following - last)))
        row.worst_timer = 2 * max(0.0, 1 - (g.collapse_ms - g.time_ms) / g.rules.patience_ms)


@kernel
def _describe_station(g: Game, flow: Flow, notes: Notes, s: int, row: StationFeatures) -> None:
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
    row.trip = soft(trip * PER_TRIP)
    row.trip_over_mean = soft(trip / notes.mean_trip)
    row.time_to_circle = 0 if row.circle else min(4.0, wait[Shape.CIRCLE.value] * PER_TRIP)
    row.time_to_triangle = 0 if row.triangle else min(4.0, wait[Shape.TRIANGLE.value] * PER_TRIP)
    row.time_to_square = 0 if row.square else min(4.0, wait[Shape.SQUARE.value] * PER_TRIP)
    row.departures = soft(flow.departures[s] * per_demand * 0.5)
    row.expected_queue = soft(flow.queue[s] * per_place)
    row.queue_over_worst = flow.queue[s] * per_place / notes.worst_queue
    row.squeeze = soft(flow.squeeze[s])
    row.pressure = soft(notes.pressure[s])
    row.next_train = notes.soonest.seconds[s] * PER_TRIP
    row.next_room = max(0.0, notes.soonest.room[s])
    row.excess = soft(
        max(0.0, (station.waiting + flow.departures[s] * notes.soonest.seconds[s]) * per_place - 1)
    )
    row.peril = notes.peril[s]
    row.least_detour = near(notes.least_detour[s])


@kernel
def _describe_links(g: Game, flow: Flow, notes: Notes, k: int, rows: Array[LinkFeatures], ends: Any) -> None:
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
            ends[s], rows[s].length, rows[s].tunnel = onward, near(length), link_tunnels(g, s, onward)
    for c in range(2 * k, 2 * k + 2):
        circuit, traffic = flow.routes.circuits[c], flow.traffic[c]
        for call in range(circuit.calls):
            s, squeeze = circuit.station[call], soft(traffic.carried[call] / traffic.capacity)
            notes.boarding[s] += traffic.boarding[call]
            notes.queue[s] += traffic.boarding[call] * traffic.headway
            notes.squeeze[s] = max(notes.squeeze[s], squeeze)
            backward, index = stop_of_call(line, c, call)
            link = rows[stop_before(line, index) if backward else s]
            link.squeeze = max(link.squeeze, squeeze)


@kernel
def _describe_line(g: Game, flow: Flow, notes: Notes, survey: Survey, k: int, row: LineFeatures) -> None:
    line = g.lines[k]
    boarding = longest_wait = peril = 0.0
    backlog = pressure = timers = 0.0
    for i in range(line.length):
        s = line.stops[i]
        boarding += notes.boarding[s]
        backlog += takers(flow, notes.journeys, s, load(notes.journeys.ride[s]))
        share = notes.boarding[s] / max(SMALL, flow.departures[s])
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
    row.length = soft(notes.length * PER_LENGTH / 4)
    row.headway = soft(flow.traffic[2 * k].headway * PER_TRIP)
    row.squeeze = soft(line_squeeze(flow, k))
    row.squeeze_over_worst = line_squeeze(flow, k) / notes.worst_squeeze
    row.boarding = soft(3 * boarding / g.demand)
    seats = g.city.seats * max(1, line.trains + line.carriages)
    row.riders = soft(total(load(notes.journeys.riders)) / seats)
    row.backlog = soft(backlog / seats / 2)
    row.pressure_share = 3 * pressure / notes.squared_pressure
    row.timer_share = 3 * timers / notes.timers
    row.circles = soft(notes.shapes[Shape.CIRCLE.value] / 3)
    row.triangles = soft(notes.shapes[Shape.TRIANGLE.value] / 2)
    row.squares = soft(notes.shapes[Shape.SQUARE.value])
    row.rares = soft(rares)
    row.tunnels = soft(line.tunnels_needed / 2)
    row.closing_length = near(closing)
    row.closing_share = closing / (notes.length - closing * line.loop)
    row.untangling = near(4 * survey.untangling)
    row.longest_wait = longest_wait * PER_TRIP
    row.worst_peril = peril
    row.emptiest_load = soft(g.trains[emptiest_train(g, k)].load / g.city.seats) if line.trains > 0 else 0


@kernel
def _clear(numbers: Any) -> None:
    for i in range(len(numbers)):
        numbers[i] = 0


@kernel
def _describe_ahead(
    g: Game, flow: Flow, notes: Notes, surveys: Array[Survey], i: int, ahead: Any, flat: Any
) -> None:
    """`flat` has the same four arrays as `ahead`, with all of a game's numbers in one row."""
    for numbers in flat:
        _clear(numbers[i])
    if g.rules.classic.on:
        return
    game, stations, lines, pairs = ahead
    describe_prospects(g, flow, notes.journeys, surveys, game[i], stations[i], lines[i], pairs[i])
    soften(flat[0][i], 0, flat[0].shape[1])
    soften(flat[1][i], 0, g.station_count * _STATION_AHEAD)
    soften(flat[2][i], 0, g.line_count * _LINE_AHEAD)
    for k in range(g.line_count):
        soften(flat[3][i], k * pairs.shape[2] * _PAIR_AHEAD, g.station_count * _PAIR_AHEAD)


@entry
def describe_games(
    games: Array[Game], rows: Array[int], counter: Any, kept: Array[Surveys], buffers: Any
) -> None:
    """Write the observation of each of `rows` whose place it can `claim` from the counter.

    `observation.py` makes the buffers. `kept` has the surveys of each row, or else one set for all.
    """
    flow: Flow = local(FLOW)
    notes: Notes = local(NOTES)
    out, padded, ahead, flat = buffers
    game, stations, lines, links, pairs, link_ends, station_present, line_present, mask = out
    _, line_room, station_room = pairs.shape
    for _turn in range(len(rows)):  # Numba cannot type a `while` that claims in its test
        i = claim(counter)
        if i >= len(rows):
            break
        g, surveys = games[rows[i]], kept[i % len(kept)]
        for numbers in padded:
            _clear(numbers[i])
        link_ends[i] = NONE
        imagine_present(g, flow)
        estimate(g, flow)
        update_surveys(g, surveys)
        take_notes(g, flow, surveys.each, notes)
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
                _describe_line(g, flow, notes, surveys.each[k], k, lines[i, k])
                describe_pairs(g, flow, notes, surveys.each[k], k, pairs[i, k])
                mask_line(g, surveys.each[k], k, mask[i], line_room, station_room)
        if len(flat[0]) > 0:
            _describe_ahead(g, flow, notes, surveys.each, i, ahead, flat)
