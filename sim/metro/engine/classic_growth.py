"""What chance brings under `classic`: stations as deliveries mount, and passengers at fixed periods."""

import math

from ...compiled.jit import entry, kernel
from .chance import below, uniform
from .classic_waits import blink_ms, has_room, next_spawn_ms, start_waiting
from .names import CLASSIC_COMMON_SHAPES, NONE, SHAPES, Signal
from .state import Game

_CLASSIC_RARE_SHAPES = (1 << SHAPES) - 1 - CLASSIC_COMMON_SHAPES


@kernel
def _one_of(shapes: int, roll: float) -> int:
    """The shape, among the `shapes` bits, on which a roll in [0, 1) falls. NONE if there is none."""
    count = 0
    for shape in range(SHAPES):
        count += (shapes >> shape) & 1
    skip = int(roll * count)
    for shape in range(SHAPES):
        skip -= (shapes >> shape) & 1
        if skip < 0:
            return shape
    return NONE


@kernel
def draw_period(g: Game, s: int) -> None:
    """Keep a period that a player has seen. Otherwise draw one that has not yet run out."""
    rules, platform = g.rules.classic, g.classic.platforms[s]
    waited_ms = 0 if platform.spawned_ms == NONE else g.time_ms - platform.spawned_ms
    shortest = max(waited_ms + 1, int(rules.shortest_period_ms * g.rules.difficulty))
    longest = max(shortest, int(rules.longest_period_ms * g.rules.difficulty))
    drawn = shortest + below(g.future.map_stream, longest - shortest + 1)
    g.future.classic.period_ms[s] = platform.period_ms if platform.period_ms else drawn


@entry
def add_classic_station(g: Game, x: int, y: int, shape: int) -> None:
    """Open a station at this place. Its first passenger comes as soon as time moves."""
    s = g.station_count
    g.stations[s].x, g.stations[s].y, g.stations[s].shape = x, y, shape
    g.station_count += 1
    g.shapes_present |= 1 << shape
    g.demand = g.station_count * g.rules.demand / g.rules.difficulty
    g.classic.platforms[s].spawned_ms = NONE
    draw_period(g, s)
    g.future.passenger_ms = g.time_ms


@kernel
def open_classic_station(g: Game) -> None:
    """Open a station at one of a few random places, preferring those near the middle of the others."""
    rules, stream, count = g.rules.classic, g.future.map_stream, g.station_count
    middle_x = middle_y = weights = 0.0
    for s in range(count):
        middle_x += g.stations[s].x / count
        middle_y += g.stations[s].y / count
    x = y = 0
    for _ in range(rules.candidates if count else 1):
        u = rules.margin_x + below(stream, g.rules.width - 2 * rules.margin_x + 1)
        v = rules.margin_y + below(stream, g.rules.height - 2 * rules.margin_y + 1)
        weight = 1 / (1 + math.sqrt((u - middle_x) * (u - middle_x) + (v - middle_y) * (v - middle_y)))
        weights += weight
        if uniform(stream) * weights < weight:  # a weighted choice, one candidate at a time
            x, y = u, v
    unused = _CLASSIC_RARE_SHAPES & ~g.shapes_present
    rare = uniform(stream) < rules.rare_odds and count >= rules.rare_after and unused != 0
    add_classic_station(g, x, y, _one_of(unused if rare else CLASSIC_COMMON_SHAPES, uniform(stream)))


@kernel
def open_first_classic_stations(g: Game) -> None:
    """Draw the first stations, again and again until they show two shapes or more."""
    while g.shapes_present & (g.shapes_present - 1) == 0:  # fewer than two shapes
        g.station_count = g.shapes_present = 0
        for _ in range(g.rules.classic.first_stations):
            open_classic_station(g)


@kernel
def deliveries_for(g: Game, stations: int) -> int:
    """Return the score at which the map has this many stations."""
    extra = max(0, stations - g.rules.classic.first_stations)
    return g.rules.classic.opening_step * extra * extra


@kernel
def station_is_due(g: Game) -> bool:
    """Return whether the deliveries so far have earned a station that is not on the map yet."""
    room = g.station_count < g.rules.classic.most_stations
    return room and g.delivered >= deliveries_for(g, g.station_count + 1)


@kernel
def platform_events(g: Game) -> None:
    """Spawn every passenger who is due, and raise a signal if one starts to blink."""
    for s in range(g.station_count):
        platform = g.classic.platforms[s]
        if blink_ms(g, s) == g.time_ms:
            g.signals |= Signal.CROWDING.value
        if next_spawn_ms(g, s) == g.time_ms:
            if platform.spawned_ms != NONE:
                platform.period_ms = g.time_ms - platform.spawned_ms
            platform.spawned_ms = g.time_ms
            # Drawn even for a full platform, so that play does not shift the stream.
            others = g.shapes_present & ~(1 << g.stations[s].shape)
            wanted = _one_of(others, uniform(g.future.passenger_stream))
            if wanted != NONE and has_room(g, s):
                start_waiting(g, s, g.spawned, wanted)
                g.spawned += 1
