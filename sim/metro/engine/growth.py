"""What chance brings: stations, passengers and weekly offers, each from its own stream."""

import math
from typing import Annotated

from ...compiled.jit import entry, kernel
from ...compiled.records import I8, Array, dtype_of, local
from .chance import below, mix, uniform
from .classic_growth import draw_period
from .classic_waits import check_waits
from .geometry import crosses_water, measure_dry_runs, on_land
from .names import COMMON_SHAPES, MAX_STATIONS, NEVER, OFFERS, SHAPES, Shape, Signal, Upgrade
from .platforms import join_queue
from .state import Game

_START_TRIES = 2_000
_SPARE_START_TRIES = 20_000
_UPGRADES = len(Upgrade) - 1


class _Deck:
    cards: Annotated[Array[I8], _UPGRADES]


_DECK = dtype_of(_Deck)


@kernel
def seed_streams(g: Game, seed: int) -> None:
    """Start the random streams of the map, the passengers and the offers from one seed."""
    g.future.map_stream[0] = mix(seed, 0)
    g.future.passenger_stream[0] = mix(seed, 1)
    g.future.offer_stream[0] = mix(seed, 2)


@kernel
def schedule_station(g: Game, since_ms: int) -> None:
    """Draw when the next station opens, given the last try and that this one has not come yet."""
    usual = since_ms + g.rules.station_gap_ms
    earliest = max(g.time_ms + 1, usual - g.rules.station_jitter_ms)
    latest = max(earliest, usual + g.rules.station_jitter_ms)
    drawn = earliest + below(g.future.map_stream, latest - earliest + 1)
    g.future.station_ms = drawn if g.station_count < MAX_STATIONS else NEVER


@kernel
def schedule_passenger(g: Game) -> None:
    """Draw the time of the next passenger. The gaps between passengers are exponential."""
    gap_ms = -math.log(1 - uniform(g.future.passenger_stream)) / g.demand * 1000
    g.future.passenger_ms = g.time_ms + max(1, int(min(gap_ms, g.rules.week_ms + 1) + 0.5))


@entry
def redraw_future(g: Game, seed: int) -> None:
    """Keep all that a player can see, and draw the rest anew."""
    seed_streams(g, seed)
    if g.rules.classic.on:
        for s in range(g.station_count):
            draw_period(g, s)
        g.future.station_ms = NEVER
        check_waits(g)
        return
    since_ms = g.last_station_ms
    while since_ms + g.rules.station_gap_ms + g.rules.station_jitter_ms <= g.time_ms:
        since_ms += g.rules.station_gap_ms  # one was skipped, and nobody saw exactly when
    schedule_station(g, since_ms)
    schedule_passenger(g)


@kernel
def _is_site(g: Game, x: int, y: int) -> bool:
    """Return whether a station may open here, clear of the map's edge, other stations and water."""
    rules = g.rules
    if min(x, y, rules.width - x, rules.height - y) < rules.margin:
        return False
    for s in range(g.station_count):
        dx, dy = g.stations[s].x - x, g.stations[s].y - y
        if dx * dx + dy * dy < rules.spacing * rules.spacing:
            return False
    return on_land(g.city, x, y, rules.shore)


@kernel
def _place_station(g: Game, shape: int) -> bool:
    """Open a station somewhere in an ellipse that grows from the city's centre."""
    radius = g.city.spread * (g.rules.start_radius + g.rules.radius_per_second * g.time_ms / 1000)
    for _ in range(g.rules.placement_tries):
        u, v = 2 * uniform(g.future.map_stream) - 1, 2 * uniform(g.future.map_stream) - 1
        x = g.city.centre_x + int(u * radius * g.rules.width / g.rules.height)
        y = g.city.centre_y + int(v * radius)
        if u * u + v * v <= 1 and _is_site(g, x, y):
            add_station(g, x, y, shape)
            return True
    return False


@entry
def add_station(g: Game, x: int, y: int, shape: int) -> None:
    """Open a station at this place, and note which of its links would cross water."""
    new = g.station_count
    station = g.stations[new]
    station.x, station.y, station.shape, station.crossings = x, y, shape, 0
    measure_dry_runs(g.city, station)
    for s in range(new):
        older = g.stations[s]
        wet = 1 if crosses_water(older, station) else 0
        older.crossings = older.crossings & ~(1 << new) | wet << new
        station.crossings |= wet << s
    g.station_count += 1
    g.shapes_present |= 1 << shape


@kernel
def _draw_start(g: Game, tries: int) -> bool:
    """Draw a circle, a triangle and a square until all lie on one bank, and return whether they do."""
    for _ in range(tries):
        g.station_count = 0
        for shape in range(COMMON_SHAPES):
            _place_station(g, shape)
        if g.station_count == COMMON_SHAPES and g.stations[0].crossings | g.stations[1].crossings == 0:
            return True
    return False


@entry
def open_spare_start(g: Game) -> bool:
    """Open three first stations that depend on the city alone, and return whether it has room for them."""
    own_stream, g.future.map_stream[0] = g.future.map_stream[0], 0
    has_room = _draw_start(g, _SPARE_START_TRIES)
    g.future.map_stream[0] = own_stream
    return has_room


@kernel
def open_first_stations(g: Game) -> bool:
    """Open the first three stations, and return whether there was room.

    A seed that finds no room takes the city's spare start, so a city that has one starts on every seed.
    """
    return _draw_start(g, _START_TRIES) or open_spare_start(g)


@kernel
def _draw_shape(g: Game) -> int:
    roll, pick = uniform(g.future.map_stream), uniform(g.future.map_stream)
    for shape in range(COMMON_SHAPES):
        roll -= g.rules.shape_odds[shape]
        if roll < 0:
            return shape
    unused = 0
    for shape in range(COMMON_SHAPES, SHAPES):
        unused += 1 - ((g.shapes_present >> shape) & 1)
    skip = int(pick * unused)
    for shape in range(COMMON_SHAPES, SHAPES):
        if g.week > g.rules.rare_after_week and not (g.shapes_present >> shape) & 1:
            if skip == 0:
                return shape
            skip -= 1
    return Shape.CIRCLE.value


@kernel
def open_station(g: Game) -> None:
    """Open the station that is due, if it finds a site, and schedule the next."""
    if _place_station(g, _draw_shape(g)):
        g.signals |= Signal.STATION.value
        g.last_station_ms = g.time_ms
    schedule_station(g, g.time_ms)


@kernel
def appeal(g: Game, origin_shape: int, wanted: int) -> float:
    """Return the weight with which a passenger at a station of one shape wants another."""
    if wanted == origin_shape or not (g.shapes_present >> wanted) & 1:
        return 0.0
    return 1.0 if wanted < COMMON_SHAPES else g.rules.rare_weight


@kernel
def spawn_passenger(g: Game) -> None:
    """Add a passenger at a random station, and schedule the next."""
    station = g.stations[below(g.future.passenger_stream, g.station_count)]
    weights = 0.0
    for wanted in range(SHAPES):
        weights += appeal(g, station.shape, wanted)
    roll = uniform(g.future.passenger_stream) * weights
    for wanted in range(SHAPES):
        roll -= appeal(g, station.shape, wanted)
        if roll < 0:
            g.spawned += 1
            join_queue(g, station, wanted)
            break
    schedule_passenger(g)


@kernel
def _is_usable(g: Game, upgrade: int) -> bool:
    if upgrade == Upgrade.LINE:
        return g.line_count < g.city.max_lines
    if upgrade == Upgrade.TUNNELS:
        return g.city.waters > 0
    if upgrade == Upgrade.INTERCHANGE:
        return g.owned.interchanges < g.station_count
    return True


@kernel
def end_week(g: Game) -> None:
    """Begin the next week: raise the demand, hand out a train, and deal the offers."""
    g.week += 1
    g.demand *= g.rules.demand_growth
    schedule_passenger(g)  # exact, as a Poisson process has no memory
    g.stock.trains += 1
    g.owned.trains += 1
    g.signals |= Signal.WEEK.value

    deck: _Deck = local(_DECK)
    for card in range(_UPGRADES):
        deck.cards[card] = card + 1
        other = below(g.future.offer_stream, card + 1)
        deck.cards[card], deck.cards[other] = deck.cards[other], deck.cards[card]
    shown = 0
    if g.stock.tunnels == 0 and _is_usable(g, Upgrade.TUNNELS):
        g.offers[0] = Upgrade.TUNNELS.value
        shown = 1
    for card in range(_UPGRADES):
        upgrade = deck.cards[card]
        if shown < OFFERS and upgrade != g.offers[0] and _is_usable(g, upgrade):
            g.offers[shown] = upgrade
            shown += 1


@kernel
def offer_pending(g: Game) -> bool:
    """Return whether the week's offers still wait for a choice."""
    return g.offers[0] != Upgrade.NOTHING


@kernel
def take_offer(g: Game, offer: int) -> None:
    """Give the player the chosen upgrade, and withdraw the offers."""
    upgrade = g.offers[offer]
    g.offers[:] = Upgrade.NOTHING.value
    if upgrade == Upgrade.LINE:
        g.line_count += 1
    elif upgrade == Upgrade.CARRIAGE:
        g.stock.carriages += 1
        g.owned.carriages += 1
    elif upgrade == Upgrade.TUNNELS:
        g.stock.tunnels += g.rules.tunnels_per_upgrade
        g.owned.tunnels += g.rules.tunnels_per_upgrade
    else:
        g.stock.interchanges += 1
        g.owned.interchanges += 1
