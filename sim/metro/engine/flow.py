"""Steady-state estimates for a network: where this week's passengers would go, and who would queue.

The rules never read these. They use only what a player can see, and serve features and teachers.
"""

from typing import Annotated

from ...compiled.jit import kernel
from ...compiled.lanes import WIDTH, Row, every, if_at_most, least, load, store, total
from ...compiled.records import F32, Array, dtype_of
from .growth import appeal
from .names import MAX_LINES, MAX_STATIONS, SHAPES
from .routing import MAX_CALLS, NO_ROUTE, Routes, find_routes, lay_line
from .state import Game, Line

_MAX_SWEEPS = 8
_SETTLED = 0.002  # the share of passengers still travelling at which the sweeps stop
_MOST_TIME_STANDING = 0.7


class Traffic:
    """The passengers that one circuit carries. Rates are passengers a second."""

    headway: F32  # seconds, with the time at platforms
    capacity: F32
    boarders: F32
    peak: F32  # the greatest of `carried`
    carried: Annotated[Array[F32], MAX_CALLS]  # on the link after each call
    boarding: Annotated[Array[F32], MAX_CALLS]
    aboard: Row
    carried_lanes: Annotated[Array[Row], MAX_CALLS]
    boarding_lanes: Annotated[Array[Row], MAX_CALLS]


class Flow:
    """The working space and the results of `estimate`."""

    routes: Routes
    demand: Annotated[Array[Row], WIDTH]  # by the origin's shape
    frequency: Annotated[Array[Row], MAX_STATIONS]  # of the trains that a passenger would take
    arriving: Annotated[Array[Row], MAX_STATIONS]
    leaving: Annotated[Array[Row], MAX_STATIONS]
    traffic: Annotated[Array[Traffic], 2 * MAX_LINES]
    seats: Annotated[Array[F32], MAX_LINES]  # on a mean train
    trip: Annotated[Array[F32], MAX_STATIONS]  # passenger-seconds a second, for trips that start here
    stranded: Annotated[Array[F32], MAX_STATIONS]  # the rate of passengers with no route
    departures: Annotated[Array[F32], MAX_STATIONS]  # the rate of boarding, changes included
    queue: Annotated[Array[F32], MAX_STATIONS]  # gathered between two trains, were there always seats
    squeeze: Annotated[Array[F32], MAX_STATIONS]  # load over capacity, as its passengers meet it


FLOW = dtype_of(Flow)


@kernel
def imagine_line(g: Game, flow: Flow, k: int, line: Line) -> None:
    """Put `line` in slot `k` of the network that `estimate` will see."""
    lay_line(g, flow.routes, k, line)
    flow.seats[k] = g.city.seats * (1 + line.carriages / max(1, line.trains))


@kernel
def imagine_present(g: Game, flow: Flow) -> None:
    """Make `estimate` see the network as it is drawn now, with this week's demand."""
    for k in range(g.line_count):
        imagine_line(g, flow, k, g.lines[k])
    for origin in range(SHAPES):
        row = flow.demand[origin]
        for wanted in range(WIDTH):
            row[wanted] = appeal(g, origin, wanted)
        store(row, load(row) * every(g.demand / g.station_count / max(1e-9, total(load(row)))))


@kernel
def _start_trips(g: Game, flow: Flow) -> None:
    routes, reachable = flow.routes, every(NO_ROUTE / 2)
    for s in range(g.station_count):
        demand, wait = load(flow.demand[g.stations[s].shape]), load(routes.wait[s])
        routed = if_at_most(wait, reachable, demand)
        flow.stranded[s] = total(demand - routed)
        flow.trip[s] = total(routed * wait)
        store(flow.arriving[s], routed)
        store(flow.frequency[s], every(1e-9))
    for c in range(2 * g.line_count):
        circuit, traffic = routes.circuits[c], flow.traffic[c]
        store(traffic.aboard, every(0))
        for call in range(circuit.calls):
            s = circuit.station[call]
            useful = if_at_most(
                load(circuit.ride[call]), load(routes.wait[s]), every(circuit.trains / circuit.lap)
            )
            store(flow.frequency[s], load(flow.frequency[s]) + useful)
            store(traffic.carried_lanes[call], every(0))
            store(traffic.boarding_lanes[call], every(0))


@kernel
def _sweep(g: Game, flow: Flow) -> float:
    """Carry everybody on a platform or a train up to one lap. Gives the rate still travelling."""
    routes, travelling = flow.routes, every(0)
    for s in range(g.station_count):
        store(flow.leaving[s], load(flow.arriving[s]) / load(flow.frequency[s]))
        store(flow.arriving[s], every(0))
    for c in range(2 * g.line_count):
        circuit, traffic = routes.circuits[c], flow.traffic[c]
        if circuit.calls == 0:
            continue
        aboard, frequency = load(traffic.aboard), every(circuit.trains / circuit.lap)
        for call in range(circuit.calls):
            s, ride = circuit.station[call], load(circuit.ride[call])
            alight = load(routes.alight[s])
            staying = if_at_most(ride, alight, aboard)
            changing = (aboard - staying) * least(alight, every(1))  # the delivered have alight = 0
            boarding = if_at_most(ride, load(routes.wait[s]), load(flow.leaving[s]) * frequency)
            aboard = staying + boarding
            travelling = travelling + changing
            store(flow.arriving[s], load(flow.arriving[s]) + changing)
            store(traffic.carried_lanes[call], load(traffic.carried_lanes[call]) + aboard)
            store(traffic.boarding_lanes[call], load(traffic.boarding_lanes[call]) + boarding)
        store(traffic.aboard, aboard)
        travelling = travelling + aboard
    return total(travelling)


@kernel
def _sum_up_circuits(g: Game, flow: Flow) -> None:
    """Each loop's turns are independent and short, so that the processor overlaps their long divisions."""
    for s in range(g.station_count):
        flow.departures[s] = 0
    for c in range(2 * g.line_count):
        circuit, traffic = flow.routes.circuits[c], flow.traffic[c]
        boarders = every(0)
        for call in range(circuit.calls):
            boarders = boarders + load(traffic.boarding_lanes[call])
            traffic.carried[call] = total(load(traffic.carried_lanes[call]))
            traffic.boarding[call] = total(load(traffic.boarding_lanes[call]))
            flow.departures[circuit.station[call]] += traffic.boarding[call]
        traffic.boarders = total(boarders)
    for c in range(2 * g.line_count):
        circuit, traffic = flow.routes.circuits[c], flow.traffic[c]
        traffic.capacity = traffic.headway = 0
        if circuit.calls > 0:
            standing = 2 * traffic.boarders * g.rules.boarding_ms / 1000 / circuit.trains
            traffic.headway = circuit.lap / circuit.trains / (1 - min(standing, _MOST_TIME_STANDING))
            traffic.capacity = flow.seats[c // 2] / traffic.headway


@kernel
def estimate_loads(g: Game, flow: Flow) -> None:
    """Send the demand along routes that are already found. Passengers share useful trains by frequency.

    It leaves out `peak`, `queue` and `squeeze`.
    """
    _start_trips(g, flow)
    for _ in range(_MAX_SWEEPS):
        if _sweep(g, flow) < _SETTLED * g.demand:
            break
    _sum_up_circuits(g, flow)


@kernel
def estimate(g: Game, flow: Flow) -> None:
    """Fill in all of `flow`, for the imagined network."""
    find_routes(g, flow.routes)
    estimate_loads(g, flow)
    for s in range(g.station_count):
        flow.queue[s] = flow.squeeze[s] = 0
    for c in range(2 * g.line_count):
        circuit, traffic = flow.routes.circuits[c], flow.traffic[c]
        traffic.peak, per_capacity = 0, 1 / traffic.capacity
        for call in range(circuit.calls):
            s, carried, boarding = circuit.station[call], traffic.carried[call], traffic.boarding[call]
            traffic.peak = max(traffic.peak, carried)
            flow.queue[s] += boarding * traffic.headway
            flow.squeeze[s] += boarding * carried * per_capacity
    for s in range(g.station_count):
        flow.squeeze[s] /= max(1e-9, flow.departures[s])


@kernel
def line_squeeze(flow: Flow, k: int) -> float:
    """Return the load over the capacity on the fullest link of line `k`."""
    out, back = flow.traffic[2 * k], flow.traffic[2 * k + 1]
    return max(out.peak / max(1e-9, out.capacity), back.peak / max(1e-9, back.capacity))
