"""`classic` platforms: each passenger has a clock, and too many overdue at once end the game."""

from ...compiled.jit import entry, kernel
from .names import NEVER, NONE
from .state import Game


@kernel
def next_spawn_ms(g: Game, s: int) -> int:
    last_ms = g.classic.platforms[s].spawned_ms
    return g.time_ms if last_ms == NONE else last_ms + g.future.classic.period_ms[s]


@kernel
def blink_ms(g: Game, s: int) -> int:
    """When the first in a queue starts to blink."""
    station = g.stations[s]
    return station.timer_set_ms + g.rules.patience_ms - g.rules.classic.blink_ms if station.crowded else NEVER


@entry
def check_waits(g: Game) -> None:
    """Call after a queue changes. A station's timer is the wait of the first in its queue."""
    g.future.passenger_ms = NEVER
    for s in range(g.station_count):
        station = g.stations[s]
        station.crowded, station.timer_set_ms = station.waiting > 0, g.classic.platforms[s].since_ms[0]
        g.future.passenger_ms = min(g.future.passenger_ms, next_spawn_ms(g, s))
        if blink_ms(g, s) > g.time_ms:
            g.future.passenger_ms = min(g.future.passenger_ms, blink_ms(g, s))

    # Count passengers in the order that they came, up to the one who would be one too many.
    came_ms, counted = NONE, 0
    while counted < g.rules.classic.overdue_passengers and came_ms != NEVER:
        after_ms, came_ms, together = came_ms, NEVER, 0
        for s in range(g.station_count):
            for place in range(g.stations[s].waiting):
                since_ms = g.classic.platforms[s].since_ms[place]
                if after_ms < since_ms < came_ms:
                    came_ms, together = since_ms, 0
                together += since_ms == came_ms
        counted += together
    g.collapse_ms = max(g.time_ms, min(NEVER, came_ms + g.rules.patience_ms))


@kernel
def has_room(g: Game, s: int) -> bool:
    return g.stations[s].waiting < g.city.station_capacity


@kernel
def start_waiting(g: Game, s: int, passenger: int, wanted: int) -> None:
    station, platform = g.stations[s], g.classic.platforms[s]
    place = station.waiting
    station.queue[place], platform.passengers[place], platform.since_ms[place] = wanted, passenger, g.time_ms
    station.waiting += 1


@kernel
def stop_waiting(g: Game, s: int, place: int) -> None:
    station, platform = g.stations[s], g.classic.platforms[s]
    station.waiting -= 1
    last = station.waiting
    for i in range(place, last):
        station.queue[i] = station.queue[i + 1]
        platform.passengers[i], platform.since_ms[i] = platform.passengers[i + 1], platform.since_ms[i + 1]
    station.queue[last] = platform.passengers[last] = platform.since_ms[last] = 0
