"""The next 36 seconds if nobody edits, as a player could pencil them in: trains go round, and queues grow.

Passengers are a fluid that arrives at this week's mean rate, so no future is drawn and no action is tried.
A second pass, from the last departure back to the first, works out what one more passenger or one more second
would add to the crowding, summed over the glances. These are the costs. `classic` has no timetable.
"""

from typing import Annotated

from ...compiled.jit import kernel
from ...compiled.lanes import Row, every, if_at_most, least, load, store, total
from ...compiled.records import F32, I16, U8, Array, f32
from ..engine.flow import Flow
from ..engine.names import BACKWARD, MAX_LINES, MAX_STATIONS, MAX_TRAINS, NONE, SHAPES
from ..engine.platforms import capacity, timer_ms
from ..engine.routing import NO_ROUTE
from ..engine.state import Game
from ..engine.trains import serves
from .journeys import Journeys

GLANCES, GLANCE_SECONDS = 12, 3.0
HORIZON = GLANCES * GLANCE_SECONDS
RUNNING_TIMER, EXPIRING_TIMER, CALM = 15.0, 100.0, 10.0
"""Crowding is the sum of (queue / capacity)^2 + 15 timer^2 + 100 timer^4 over stations, plus 10."""
_MAX_DEPARTURES = 512

ByStation = Annotated[Array[F32], MAX_STATIONS]
RowByStation = Annotated[Array[Row], MAX_STATIONS]


class Departure:
    """A train as it leaves a stop. Rows have a lane for each wanted shape."""

    riders: Row
    ride: Row  # seconds to each shape, and more than `NO_ROUTE` where it leads to none
    rider_cost: Row  # of one more aboard from here
    wanting: Row  # those on the platform for whom this train will do
    fetched: Row  # those who boarded, less those who got off to change
    gained: Row  # those who boarded, less all who got off
    relief: F32  # what `fetched` saves the platform
    delay_cost: F32  # of leaving a second later
    arrives: F32
    leaves: F32
    boarders: F32
    unseated: F32  # those who were left behind, or below 0 the seats that stayed free
    seats: F32
    load: F32
    train: U8
    station: U8
    circuit: U8
    call: U8


class _Run:
    """A train, as far as it has been followed."""

    riders: Row  # on the way back, their cost
    due: F32
    load: F32
    seats: F32
    delay_cost: F32
    circuit: U8
    call: U8


class Timetable:
    """Each glance is the state after another `GLANCE_SECONDS`."""

    queues: Annotated[Array[RowByStation], GLANCES]
    waiter_costs: Annotated[Array[RowByStation], GLANCES]  # of one more on the platform
    fullness: Annotated[Array[ByStation], GLANCES]  # the queue over the station's capacity
    timers: Annotated[Array[ByStation], GLANCES + 1]  # the first is the present
    tipping: Annotated[Array[ByStation], GLANCES]  # how fast the timer grows with the fullness
    crowding: ByStation  # each station's mean
    city_crowding: F32
    departures: Annotated[Array[Departure], _MAX_DEPARTURES]
    count: I16
    glance_ends: Annotated[Array[I16], GLANCES]  # the departures so far
    seat_worth: Annotated[Array[F32], MAX_LINES]  # of one more seat on each of a line's trains
    runs: Annotated[Array[_Run], MAX_TRAINS]
    per_place: ByStation
    door_seconds: ByStation  # for one passenger to get on or off
    growth: ByStation
    urgency: ByStation
    timer_cost: ByStation
    cost_now: RowByStation


@kernel
def _start_runs(g: Game, flow: Flow, table: Timetable) -> None:
    for t in range(g.train_slots):
        train, run = g.trains[t], table.runs[t]
        line = g.lines[train.line]
        run.due = HORIZON
        if not serves(train, train.line) or line.place[train.stop] == NONE:
            continue
        backward, index = train.direction == BACKWARD, line.place[train.stop]
        run.circuit = 2 * train.line + (backward and line.loop)
        calls = flow.routes.circuits[run.circuit].calls
        if calls > 0:
            run.call = (calls - index) % calls if backward else index
            run.due = (train.due_ms - g.time_ms) / 1000
            run.seats = g.city.seats * (1 + train.carriages + train.joining - train.leaving)
            run.load = train.load
            store(run.riders, every(0))
            for shape in range(SHAPES):
                run.riders[shape] = train.riders[shape]


@kernel
def _call(flow: Flow, table: Timetable, glance: int, t: int) -> None:
    """Let train `t` unload and load at its next stop, by the routes that the passengers take."""
    run, departure, routes = table.runs[t], table.departures[table.count], flow.routes
    circuit = routes.circuits[run.circuit]
    s, ride, riders = circuit.station[run.call], load(circuit.ride[run.call]), load(run.riders)
    alight, queue = load(routes.alight[s]), load(table.queues[glance][s])
    ride = ride + if_at_most(every(NO_ROUTE / 2), ride, ride)
    staying = if_at_most(ride, alight, riders)
    changing = (riders - staying) * least(alight, every(1))  # the delivered have alight = 0
    wanting = if_at_most(ride, load(routes.wait[s]), queue)
    kept, wanted = total(staying), total(wanting)
    room = max(f32(0), run.seats - kept)
    boarders = min(room, wanted)
    boarding = wanting * every(boarders / (wanted + f32(1e-6)))
    store(table.queues[glance][s], queue - boarding + changing)
    table.fullness[glance][s] -= total(boarding - changing) * table.per_place[s]
    store(run.riders, staying + boarding)
    store(departure.riders, staying + boarding)
    store(departure.ride, ride)
    store(departure.wanting, wanting)
    store(departure.fetched, boarding - changing)
    store(departure.gained, staying + boarding - riders)
    departure.train, departure.circuit, departure.call = t, run.circuit, run.call
    departure.boarders, departure.unseated, departure.seats = boarders, wanted - room, run.seats
    departure.station, departure.arrives = s, run.due
    departure.leaves = run.due + table.door_seconds[s] * (boarders + run.load - kept)
    run.load = departure.load = kept + boarders
    run.due = departure.leaves + circuit.run[run.call]
    run.call = (run.call + 1) * (run.call + 1 < circuit.calls)
    table.count += 1


@kernel
def _wind_timers(g: Game, table: Timetable, glance: int) -> None:
    """A queue near its limit may be on either side of it, and the more so the later it is."""
    step, doubt = f32(1000 * GLANCE_SECONDS / g.rules.patience_ms), f32(0.7 + 0.15 * glance)
    fullness, timers, after = table.fullness[glance], table.timers[glance], table.timers[glance + 1]
    for s in range(g.station_count):
        over, spread = fullness[s] - f32(1) - f32(0.5) * table.per_place[s], doubt * table.per_place[s]
        per_distance = f32(1) / (abs(over) + spread)
        after[s] = timer = max(f32(0), timers[s] + step * over * per_distance)
        table.tipping[glance][s] = step * spread * per_distance * per_distance
        timer *= timer
        table.crowding[s] += (
            fullness[s] * fullness[s] + timer * (f32(RUNNING_TIMER) + f32(EXPIRING_TIMER) * timer)
        ) * f32(1 / GLANCES)


@kernel
def _look_ahead(g: Game, flow: Flow, journeys: Journeys, table: Timetable) -> None:
    """A glance's passengers all arrive at its start, so the first has half as many."""
    for s in range(g.station_count):
        station = g.stations[s]
        demand = load(flow.demand[station.shape]) * every(GLANCE_SECONDS)
        table.per_place[s], table.crowding[s] = 1 / capacity(g, station), 0
        door_ms = g.rules.interchange_boarding_ms if station.interchange else g.rules.boarding_ms
        table.door_seconds[s] = door_ms * 0.001
        table.growth[s] = total(demand) * table.per_place[s]
        table.timers[0][s] = timer_ms(g, station) / g.rules.patience_ms
        store(table.queues[0][s], load(journeys.queued[s]) + demand * every(0.5))
        table.fullness[0][s] = station.waiting * table.per_place[s] + table.growth[s] / 2
    table.count = 0
    for glance in range(GLANCES):
        for s in range(g.station_count if glance else 0):
            demand = load(flow.demand[g.stations[s].shape]) * every(GLANCE_SECONDS)
            store(table.queues[glance][s], load(table.queues[glance - 1][s]) + demand)
            table.fullness[glance][s] = table.fullness[glance - 1][s] + table.growth[s]
        for t in range(g.train_slots):
            while table.runs[t].due < (glance + 1) * GLANCE_SECONDS and table.count < _MAX_DEPARTURES:
                _call(flow, table, glance, t)
        table.glance_ends[glance] = table.count
        _wind_timers(g, table, glance)


@kernel
def _cost_call(flow: Flow, table: Timetable, departure: Departure) -> None:
    """From the costs just after a call to those just before it."""
    run, routes = table.runs[departure.train], flow.routes
    s, ride = departure.station, load(departure.ride)
    aboard, waiting, alight = load(run.riders), load(table.cost_now[s]), load(routes.alight[s])
    store(departure.rider_cost, aboard)
    departure.delay_cost, departure.relief = run.delay_cost, total(load(departure.fetched) * waiting)
    door, wanting = every(table.door_seconds[s] * run.delay_cost), load(departure.wanting)
    full = departure.unseated / (f32(2) + f32(0.1) * departure.arrives)
    full = min(f32(1), max(f32(0), f32(0.5) + full))
    seat = full * total(wanting * (waiting - aboard - door)) / (total(wanting) + f32(0.1))
    table.seat_worth[departure.circuit // 2] += seat
    off = waiting * least(alight, every(1)) + door
    stays = if_at_most(ride, alight, every(1))
    store(run.riders, off + stays * (aboard + every(seat) - off))
    boards = if_at_most(ride, load(routes.wait[s]), every(f32(1) - full))
    store(table.cost_now[s], waiting + boards * (aboard + door - waiting))
    run.delay_cost += total(load(departure.fetched)) * table.urgency[s] * f32(1 / GLANCE_SECONDS)


@kernel
def _look_back(g: Game, flow: Flow, table: Timetable) -> None:
    whole = CALM
    for s in range(g.station_count):
        whole += table.crowding[s]
        table.timer_cost[s] = 0
        store(table.cost_now[s], every(0))
    for t in range(g.train_slots):
        store(table.runs[t].riders, every(0))
        table.runs[t].delay_cost = 0
    table.city_crowding, table.seat_worth[:] = whole, 0
    for glance in range(GLANCES - 1, -1, -1):
        fullness, timers, tipping = table.fullness[glance], table.timers[glance + 1], table.tipping[glance]
        for s in range(g.station_count):
            timer = timers[s]
            slope = timer * (f32(2 * RUNNING_TIMER) + f32(4 * EXPIRING_TIMER) * timer * timer)
            table.timer_cost[s] = (table.timer_cost[s] + slope) * f32(timer > 0)
            table.urgency[s] = (f32(2) * fullness[s] + table.timer_cost[s] * tipping[s]) * table.per_place[s]
        for s in range(g.station_count):
            cost = load(table.cost_now[s]) + every(table.urgency[s])
            store(table.cost_now[s], cost)
            store(table.waiter_costs[glance][s], cost)
        first = table.glance_ends[glance - 1] if glance else 0
        for i in range(table.glance_ends[glance] - 1, first - 1, -1):
            _cost_call(flow, table, table.departures[i])


@kernel
def draw_up(g: Game, flow: Flow, journeys: Journeys, table: Timetable) -> None:
    """Fill `table`, from the routes in `flow` and the queues in `journeys`."""
    _start_runs(g, flow, table)
    _look_ahead(g, flow, journeys, table)
    _look_back(g, flow, table)
