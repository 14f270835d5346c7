"""The figures and the scales that several kinds of feature share."""

from typing import Annotated

from ...compiled.jit import kernel
from ...compiled.lanes import WIDTH
from ...compiled.records import F32, I8, I32, I64, Array, dtype_of
from ..actions.survey import BARRED, Survey, survey_line
from ..engine.flow import Flow, line_squeeze
from ..engine.geometry import UNIT
from ..engine.keys import map_key, track_key
from ..engine.names import MAX_LINES, MAX_STATIONS, NONE
from ..engine.platforms import capacity, timer_ms
from ..engine.state import Game, Line
from ..engine.track import spare_tunnels
from .arrivals import NOT_COMING, Arrivals, foresee_arrivals
from .journeys import Journeys, count_queues

PER_LENGTH = 1 / (200 * UNIT)
FAR = 3.0  # a detour beyond this, or a barred one, reads as this
PER_TRIP = 1 / 30
SMALL = 1e-6


class Notes:
    """What is worked out once for a game."""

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


class Surveys:
    """Each line's latest survey in one game. Most decisions leave most of them as they were."""

    keys: Annotated[Array[I64], MAX_LINES]
    each: Annotated[Array[Survey], MAX_LINES]


NOTES, SURVEYS = dtype_of(Notes), dtype_of(Surveys)


@kernel
def soft(value: float) -> float:
    """Return nearly the same for a small value, and below 4 for any positive one."""
    return value / (1 + value / 4)


@kernel
def near(length: int) -> float:
    """Return a length as a feature."""
    return max(-FAR, min(FAR, length * PER_LENGTH))


@kernel
def _note_soonest(line: Line, arrivals: Arrivals, soonest: Arrivals) -> None:
    for i in range(line.length):
        s = line.stops[i]
        if arrivals.seconds[s] < soonest.seconds[s]:
            soonest.seconds[s], soonest.room[s] = arrivals.seconds[s], arrivals.room[s]


@kernel
def update_surveys(g: Game, surveys: Surveys) -> None:
    """Survey each drawn line again, unless the map, its track and its spare tunnels are as they were."""
    key = map_key(g)
    for k in range(g.line_count):
        line = g.lines[k]
        now = track_key(key + spare_tunnels(g, line), line)
        if line.length > 0 and now != surveys.keys[k]:
            survey_line(g, line, surveys.each[k])
            surveys.keys[k] = now


@kernel
def take_notes(g: Game, flow: Flow, surveys: Array[Survey], notes: Notes) -> None:
    """Fill in all but the notes for the line in hand."""
    trips = routed = notes.worst_squeeze = notes.worst_queue = SMALL
    for s in range(g.station_count):
        notes.least_detour[s], notes.lines_at[s] = BARRED, 0
        notes.soonest.seconds[s], notes.soonest.room[s] = NOT_COMING, 0
        notes.worst_queue = max(notes.worst_queue, flow.queue[s] / capacity(g, g.stations[s]))
        trips += flow.trip[s]
        routed += max(0.0, g.demand / g.station_count - flow.stranded[s])
    notes.mean_trip = trips / routed
    notes.squared_pressure, notes.timers = SMALL, 0.5
    count_queues(g, notes.journeys)
    for k in range(g.line_count):
        line, survey = g.lines[k], surveys[k]
        if line.length > 0:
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
        notes.fullness[s] = soft(station.waiting / capacity(g, station))
        notes.squared_pressure += notes.pressure[s] * notes.pressure[s]
        notes.timers += timer_ms(g, station) / g.rules.patience_ms
