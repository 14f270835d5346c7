"""What one line does for the passengers at each station, or would do if it called there."""

from typing import Annotated

from ...compiled.jit import kernel
from ...compiled.lanes import Lanes, Row, every, if_at_most, least, load, store, total
from ...compiled.records import Array
from ..engine.flow import Flow
from ..engine.names import MAX_STATIONS, SHAPES
from ..engine.routing import NO_ROUTE
from ..engine.state import Game
from ..engine.trains import serves

LONGEST_TRIP = 120.0


class Journeys:
    """Passengers by wanted shape, one lane each. All but `queued` describe the line in hand."""

    queued: Annotated[Array[Row], MAX_STATIONS]
    ride: Annotated[Array[Row], MAX_STATIONS]  # seconds to a shape, for one who is aboard here
    carried: Annotated[Array[Row], MAX_STATIONS]  # passengers a second who leave here on the line
    riders: Row


@kernel
def count_queues(g: Game, journeys: Journeys) -> None:
    """Count the passengers at each station by the shape that they want."""
    for s in range(g.station_count):
        store(journeys.queued[s], every(0))
        for place in range(g.stations[s].waiting):
            journeys.queued[s][g.stations[s].queue[place]] += 1


@kernel
def follow_line(g: Game, flow: Flow, k: int, journeys: Journeys) -> None:
    """Fill `journeys` with the ride times, the traffic and the riders of line `k`."""
    for i in range(g.lines[k].length):
        s = g.lines[k].stops[i]
        store(journeys.ride[s], every(NO_ROUTE))
        store(journeys.carried[s], every(0))
        journeys.ride[s][g.stations[s].shape] = 0
    for c in range(2 * k, 2 * k + 2):
        circuit = flow.routes.circuits[c]
        for call in range(circuit.calls):
            s = circuit.station[call]
            store(journeys.ride[s], least(load(journeys.ride[s]), load(circuit.ride[call])))
            store(journeys.carried[s], load(journeys.carried[s]) + load(flow.traffic[c].carried_lanes[call]))
    store(journeys.riders, every(0))
    for t in range(g.train_slots):
        if serves(g.trains[t], k):
            for shape in range(SHAPES):
                journeys.riders[shape] += g.trains[t].riders[shape]


@kernel
def takers(flow: Flow, journeys: Journeys, s: int, ride: Lanes) -> float:
    """Return how many of those at `s` would board a train that offers this `ride`."""
    worth_it = least(load(flow.routes.wait[s]), every(NO_ROUTE / 2))
    return total(if_at_most(ride, worth_it, load(journeys.queued[s])))


@kernel
def seconds_saved(g: Game, flow: Flow, s: int, trip: Lanes) -> float:
    """Return the passenger-seconds a second that this `trip` would save those who start at `s`."""
    present = least(load(flow.routes.wait[s]), every(LONGEST_TRIP))
    return total(load(flow.demand[g.stations[s].shape]) * (present - least(present, trip)))
