"""`classic` platforms: each passenger has a clock, and too many overdue at once end the game."""

from ...compiled.jit import entry, kernel
from .names import NEVER, NONE
from .state import Game


@kernel
def next_spawn_ms(g: Game, s: int) -> int:
    """Return the time at which station `s` gets its next passenger."""
    last_ms = g.classic.platforms[s].spawned_ms
    return g.time_ms if last_ms == NONE else last_ms + g.future.classic.period_ms[s]


@kernel
def blink_ms(g: Game, s: int) -> int:
    """Return the time at which the first passenger at station `s` starts to blink."""
    station = g.stations[s]
    return station.timer_set_ms + g.rules.patience_ms - g.rules.classic.blink_ms if station.crowded else NEVER


@entry
def check_waits(g: Game) -> None:
    """Work out the next platform event and when the game would be lost. Call it after a queue changes."""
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
    """Return whether the platform of station `s` can take another passenger."""
    return g.stations[s].waiting < g.city.station_capacity


@kernel
def start_waiting(g: Game, s: int, passenger: int, wanted: int) -> None:
    """Put a passenger at the back of the queue at station `s`, and start their clock."""
    station, platform = g.stations[s], g.classic.platforms[s]
    place = station.waiting
    station.queue[place], platform.passengers[place], platform.since_ms[place] = wanted, passenger, g.time_ms
    station.waiting += 1


@kernel
def stop_waiting(g: Game, s: int, place: int) -> None:
    """Take the passenger at `place` out of the queue at station `s`."""
    station, platform = g.stations[s], g.classic.platforms[s]
    station.waiting -= 1
    last = station.waiting
    for i in range(place, last):
        station.queue[i] = station.queue[i + 1]
        platform.passengers[i], platform.since_ms[i] = platform.passengers[i + 1], platform.since_ms[i + 1]
    station.queue[last] = platform.passengers[last] = platform.since_ms[last] = 0
