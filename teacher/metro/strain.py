"""The planner's measure of how badly a network would cope. Its weights were tuned on validation games."""

import math
from typing import Annotated

from ...sim.compiled.jit import kernel
from ...sim.compiled.records import F32, F64, Array
from ...sim.metro.engine.flow import Flow, estimate_loads, imagine_present
from ...sim.metro.engine.names import MAX_STATIONS
from ...sim.metro.engine.platforms import capacity, timer_ms
from ...sim.metro.engine.routing import find_routes
from ...sim.metro.engine.state import Game

_BUNCHING = 0.5  # trains that share a circuit bunch up, so each one more widens the gaps by this share
_FULL_TRAINS = 2.0
_RUNNING_TIMER = 3.0
_PRESENT_QUEUE = 0.1
_TRIP_TIME = 0.015
_STRANDED = 1000.0
_CLASSIC_STRANDED = 100_000.0


class Outlook:
    """The flow model of a network, with how much each station's queue matters."""

    flow: Flow
    weight: Annotated[Array[F32], MAX_STATIONS]  # of one passenger in a station's queue
    trouble: Annotated[Array[F32], MAX_STATIONS]  # the weighted queue to expect there
    other_costs: F64  # of trip times, and of passengers with no route


@kernel
def look_at(g: Game, outlook: Outlook) -> None:
    """Imagine the present network, and weigh most the stations that are in trouble now."""
    imagine_present(g, outlook.flow)
    for s in range(g.station_count):
        station = g.stations[s]
        holds, timer = capacity(g, station), timer_ms(g, station) / g.rules.patience_ms
        weight = (1 + _RUNNING_TIMER * timer + _PRESENT_QUEUE * station.waiting / holds) / holds
        outlook.weight[s] = 1 + min(1.0, timer * timer) if g.rules.classic.on else weight


@kernel
def _expect_waits(g: Game, outlook: Outlook) -> None:
    """Under `classic`, a station's trouble is the longest wait to expect there."""
    flow = outlook.flow
    for c in range(0, 2 * g.line_count, 2):
        circuit, traffic = flow.routes.circuits[c], flow.traffic[c]
        for call in range(circuit.calls):
            s, squeeze = circuit.station[call], traffic.carried[call] / traffic.capacity
            share = traffic.boarding[call] / max(1e-9, flow.departures[s])
            outlook.trouble[s] += share * traffic.headway * (1 + squeeze * squeeze) * outlook.weight[s]


@kernel
def _expect_queues(g: Game, outlook: Outlook) -> None:
    flow = outlook.flow
    for c in range(2 * g.line_count):
        circuit, traffic = flow.routes.circuits[c], flow.traffic[c]
        gap, per_capacity = traffic.headway * (1 + _BUNCHING * (circuit.trains - 1)), 1 / traffic.capacity
        for call in range(circuit.calls):
            s, squeeze = circuit.station[call], traffic.carried[call] * per_capacity
            queue = traffic.boarding[call] * gap * (1 + _FULL_TRAINS * squeeze * squeeze)
            outlook.trouble[s] += queue * outlook.weight[s]


@kernel
def strain_of_trouble(g: Game, outlook: Outlook) -> float:
    """Return the strain from `trouble` and `other_costs`. `classic` stresses the worst few stations."""
    classic, powers = g.rules.classic.on, 0.0
    for s in range(g.station_count):
        square = outlook.trouble[s] * outlook.trouble[s]
        powers += square * square if classic else square
    typical = math.sqrt(powers / g.station_count)
    return math.log(
        (math.sqrt(typical) if classic else typical) + outlook.other_costs / g.station_count + 1e-9
    )


@kernel
def reweighed_strain(g: Game, outlook: Outlook) -> float:
    """Return the strain of the network that was last estimated, under the present weights."""
    flow, classic, others = outlook.flow, g.rules.classic.on, 0.0
    per_trip, per_stranded = (1.0, _CLASSIC_STRANDED) if classic else (_TRIP_TIME, _STRANDED)
    for s in range(g.station_count):
        outlook.trouble[s] = 0
        others += per_trip * flow.trip[s] + per_stranded * flow.stranded[s]
    outlook.other_costs = others
    if classic:
        _expect_waits(g, outlook)
    else:
        _expect_queues(g, outlook)
    return strain_of_trouble(g, outlook)


@kernel
def strain(g: Game, outlook: Outlook) -> float:
    """Return the cost that `planner` lowers, for the network that `outlook` imagines.

    strain = log(root mean square trouble + trip time + passengers with no route)
    """
    find_routes(g, outlook.flow.routes)
    estimate_loads(g, outlook.flow)
    return reweighed_strain(g, outlook)
