"""Queues, and the timers that end the game."""

from ...compiled.jit import kernel
from .names import MAX_QUEUE, NEVER, NONE, Ending, Signal
from .state import Game, Station


@kernel
def capacity(g: Game, station: Station) -> int:
    """Return how many passengers can wait at a station before it is crowded."""
    return g.city.station_capacity * (g.rules.interchange_factor if station.interchange else 1)


@kernel
def timer_ms(g: Game, station: Station) -> int:
    """Return a station's timer, which runs while it is crowded and unwinds at the same rate otherwise."""
    elapsed = g.time_ms - station.timer_set_ms
    return station.timer_ms + elapsed if station.crowded else max(0, station.timer_ms - elapsed)


@kernel
def check_crowding(g: Game, station: Station) -> None:
    """Start or stop a station's timer. Call it after a queue or a capacity changes."""
    if station.crowded == (station.waiting > capacity(g, station)):
        return
    station.timer_ms = timer_ms(g, station)
    station.timer_set_ms = g.time_ms
    station.crowded = not station.crowded
    if station.crowded and station.timer_ms == 0:
        g.signals |= Signal.CROWDING.value
    g.collapse_ms = NEVER
    for s in range(g.station_count):
        other = g.stations[s]
        if other.crowded:
            g.collapse_ms = min(g.collapse_ms, other.timer_set_ms + g.rules.patience_ms - other.timer_ms)


@kernel
def join_queue(g: Game, station: Station, wanted: int) -> None:
    """Put a passenger at the back of a queue. A queue that fills up ends the game."""
    station.queue[station.waiting] = wanted
    station.waiting += 1
    check_crowding(g, station)
    if station.waiting == MAX_QUEUE:
        g.ending = Ending.QUEUE_FULL


@kernel
def leave_queue(g: Game, station: Station, shapes: int) -> int:
    """Take the first passenger who wants one of the `shapes` bits, and give their shape, or NONE."""
    for place in range(station.waiting):
        wanted = station.queue[place]
        if (shapes >> wanted) & 1:
            station.waiting -= 1
            for behind in range(place, station.waiting):
                station.queue[behind] = station.queue[behind + 1]
            station.queue[station.waiting] = 0
            check_crowding(g, station)
            return wanted
    return NONE
