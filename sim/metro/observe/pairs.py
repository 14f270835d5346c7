"""The features of a line with each station."""

from ...compiled.jit import kernel
from ...compiled.lanes import every, least, load, total
from ...compiled.records import Array
from ..actions.survey import BARRED, Survey, added_tunnels, stop_after, stop_before
from ..engine.flow import Flow
from ..engine.geometry import UNIT, link_length
from ..engine.names import NONE
from ..engine.platforms import capacity
from ..engine.state import Game
from .arrivals import foresee_redraw
from .features import PairFeatures
from .journeys import seconds_saved, takers
from .notes import FAR, PER_TRIP, SMALL, Notes, near, soft


@kernel
def describe_pairs(
    g: Game, flow: Flow, notes: Notes, survey: Survey, k: int, rows: Array[PairFeatures]
) -> None:
    """Write the pairs of line `k`, which is the line in hand, into rows of zeros."""
    line, arrivals = g.lines[k], notes.arrivals[k]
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
        row.detour = near(detour)
        row.detour_share = max(-FAR, min(FAR, 2 * detour * per_length))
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
        row.next_train = min(4.0, seconds * PER_TRIP)
        row.next_room = max(0.0, arrivals.room[via])
        row.sooner = max(0.0, notes.soonest.seconds[s] - seconds) * PER_TRIP
        a, b = a if a != NONE else b, b if b != NONE else a
        onward = least(load(journeys.ride[a]), load(journeys.ride[b])) + every(link)
        ride = load(journeys.ride[s]) if on_line else onward
        row.takers = soft(takers(flow, journeys, s, ride) / capacity(g, g.stations[s]))
        row.riders_for_it = soft(journeys.riders[shape] / g.city.seats)
        through = total(load(journeys.carried[a]) + load(journeys.carried[b]))
        row.flow_for_it = 2 * (journeys.carried[a][shape] + journeys.carried[b][shape]) / (through + SMALL)
        row.time_to_its_shape = min(4.0, 2 * min(journeys.ride[a][shape], journeys.ride[b][shape]) * PER_TRIP)
        row.neighbours_pressure = soft(max(notes.pressure[a], notes.pressure[b]))
        row.neighbours_queue = max(notes.fullness[a], notes.fullness[b])
        if on_line:
            row.saving = near(survey.saving[s])
            row.boarding_share = notes.boarding[s] / max(SMALL, flow.departures[s])
            row.squeeze = notes.squeeze[s]
            row.expected_queue = soft(notes.queue[s] / capacity(g, g.stations[s]))
        else:
            row.detour_over_least = near(detour - notes.least_detour[s])
            row.head_detour = near(survey.head[s])
            row.tail_detour = FAR if line.loop else near(survey.tail[s])
            row.squeeze = max(notes.squeeze[a], notes.squeeze[b])
            row.shorter_trips = soft(seconds_saved(g, flow, s, onward + every(half_headway)) * per_demand / 5)
