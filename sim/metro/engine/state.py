"""The whole of one game, as a fixed-size record. A snapshot is a copy of it."""

from typing import Annotated

from ...compiled.records import F64, I8, I16, I32, I64, U8, U64, Array, Flag, dtype_of
from .names import (
    CLASSIC_LINES,
    CLASSIC_QUEUE,
    CLASSIC_SEATS,
    CLASSIC_STATIONS,
    COMMON_SHAPES,
    MAX_LINES,
    MAX_QUEUE,
    MAX_STATIONS,
    MAX_TRAINS,
    MAX_WATER_POINTS,
    MAX_WATERS,
    OFFERS,
    SHAPES,
)

Stops = Annotated[Array[U8], MAX_STATIONS]


class ClassicRules:
    """The numbers that only `classic` has. Like every record named `classic`, it is zero under `city`."""

    on: Flag
    scale: I32  # pixels, in which stations are placed, to a map unit, in which lengths and speeds are
    margin_x: I32
    margin_y: I32
    candidates: I32  # places, for each new station
    first_stations: I32
    most_stations: I32
    opening_step: I32  # the kth further station opens at this many deliveries times k squared
    rare_after: I32  # stations
    rare_odds: F64
    shortest_period_ms: I32
    longest_period_ms: I32
    overdue_passengers: I32  # this many at once end the game
    blink_ms: I32
    frame_ms: I32  # trains run in steps of this long
    prices: Annotated[Array[I32], CLASSIC_LINES]  # by slot


class Rules:
    """Every number in the rule book. `sim/metro/rules.py` gives the values."""

    width: I32
    height: I32
    margin: I32  # stations keep this far from the map's edge
    shore: I32  # and this far from water
    spacing: I32  # and this far from each other
    placement_tries: I32
    station_gap_ms: I32
    station_jitter_ms: I32
    start_radius: F64  # of the area where stations open
    radius_per_second: F64
    shape_odds: Annotated[Array[F64], COMMON_SHAPES]
    rare_after_week: I32
    rare_weight: F64  # how much a rare shape is wanted
    demand: F64  # passengers a second in week 1
    demand_growth: F64
    difficulty: F64
    patience_ms: I32  # a station's timer ends the game here
    speed: F64
    acceleration: F64
    boarding_ms: I32
    interchange_boarding_ms: I32
    interchange_factor: I32
    change_ms: I32
    entry_ms: I32
    return_ms: I32
    trains_per_line: I32
    carriages_per_train: I32
    week_ms: I32
    tunnels_per_upgrade: I32
    start_lines: I32
    start_trains: I32
    tick_ms: I32
    edits_per_pause: I32
    limit_ms: I32  # truncation; NEVER for none
    classic: ClassicRules


class City:
    """The settings of a city, with its water as polygons."""

    tunnels: I32
    max_lines: I32
    station_capacity: I32
    seats: I32
    centre_x: I32
    centre_y: I32
    spread: F64
    waters: I32
    water_ends: Annotated[Array[I16], MAX_WATERS]  # one past each polygon's last point
    water_x: Annotated[Array[I16], MAX_WATER_POINTS]
    water_y: Annotated[Array[I16], MAX_WATER_POINTS]


class ClassicFuture:
    """The time between passengers at each `classic` station, which a player must not see."""

    period_ms: Annotated[Array[I32], CLASSIC_STATIONS]


class Future:
    """All that a player must not see. Only the clock, and what it calls, reads it."""

    map_stream: Annotated[Array[U64], 1]
    passenger_stream: Annotated[Array[U64], 1]
    offer_stream: Annotated[Array[U64], 1]
    station_ms: I32
    passenger_ms: I32
    classic: ClassicFuture


class Station:
    """A station, with its queue and its overcrowding timer."""

    crossings: I64  # a bit for each station to which a link would cross water
    x: I16
    y: I16
    dry_run: Annotated[Array[I16], 9]  # the steps to water along each `geometry.bearing`
    shape: I8
    interchange: Flag
    crowded: Flag
    waiting: I8
    queue: Annotated[Array[I8], MAX_QUEUE]  # wanted shapes, first come first
    timer_ms: I32  # as it stood at `timer_set_ms`; `platforms.timer_ms` gives it now
    timer_set_ms: I32


class Line:
    """A line's stops, and the pieces that it holds."""

    length: I8  # its number of stops; 0 for a line that is not drawn
    loop: Flag
    closing: Flag  # removed, with trains not yet back
    trains: I8  # in service, so without withdrawn ones
    carriages: I8  # of those trains, once all couplings are done
    tunnels_needed: I8
    tunnels_held: I8
    stops: Stops
    place: Annotated[Array[I8], MAX_STATIONS]  # each station's index in `stops`, or NONE


class Signs:
    """A line's routing. By direction and stop, a bit for each wanted shape."""

    board: Annotated[Array[Stops], 2]
    stay: Annotated[Array[Stops], 2]


class Train:
    """A train, with its place and its riders."""

    phase: I8
    line: I8
    origin: I8  # the station that it last left
    stop: I8  # the station where it stands, or to which it runs
    direction: I8
    withdrawn: Flag
    carriages: I8
    joining: I8  # carriages that join at the next stop
    leaving: I8
    load: I8
    riders: Annotated[Array[I8], SHAPES]  # by wanted shape
    departed_ms: I32
    due_ms: I32  # its next event


class Stock:
    """Counts of pieces. A line is a slot in `Game.lines`, so only `Game.owned` counts lines."""

    trains: I16
    carriages: I16
    tunnels: I16
    interchanges: I16


class Platform:
    """The rest of a `classic` station. The arrays follow its queue."""

    passengers: Annotated[Array[I32], CLASSIC_QUEUE]  # numbered as they spawn
    since_ms: Annotated[Array[I32], CLASSIC_QUEUE]
    spawned_ms: I32  # its latest spawn, or NONE
    period_ms: I32  # 0 until two spawns have shown it


class Service:
    """A `classic` line as its train runs it, and the rest of that train."""

    speed: F64  # at the train's `departed_ms`
    left: F64  # the distance to its stop, then
    number: I32  # lines are numbered as they are drawn
    passengers: Annotated[Array[I32], CLASSIC_SEATS]  # by seat, first aboard first
    wanted: Annotated[Array[I8], CLASSIC_SEATS]
    leg_end: Annotated[Array[I8], CLASSIC_SEATS]  # the station at which the rider means to get off
    braking: Flag
    length: I8
    loop: Flag
    stops: Annotated[Array[U8], CLASSIC_STATIONS]


class Classic:
    """The part of a game that only the `classic` rules use."""

    credits: I32
    lost_riders: I32
    lines_drawn: I32
    changes: I32  # goes up with all that shows, apart from the clock and trains running along
    platforms: Annotated[Array[Platform], CLASSIC_STATIONS]
    services: Annotated[Array[Service], CLASSIC_LINES]


class Game:
    """The whole state of one game."""

    rules: Rules
    city: City
    future: Future
    dice: U64  # with `decisions`, the source of a player's own random choices
    demand: F64  # passengers a second this week
    time_ms: I32
    week: I32  # from 1
    ending: I8
    offers: Annotated[Array[I8], OFFERS]  # the first is Upgrade.NOTHING unless a choice is pending
    last_station_ms: I32  # when a station last opened
    collapse_ms: I32  # when the first timer runs out if no queue shrinks
    spawned: I32
    delivered: I32
    events: I32

    signals: I8  # raised in the present millisecond
    pause_ms: I32  # the latest pause
    pause_signals: I8
    edits: I8  # made by a program since then
    decisions: I32
    illegal_actions: I32

    stock: Stock
    owned: Stock
    line_count: I8  # lines owned
    station_count: I8
    train_slots: I8  # one past the last slot ever used
    shapes_present: I8  # a bit for each shape on the map
    stations: Annotated[Array[Station], MAX_STATIONS]
    lines: Annotated[Array[Line], MAX_LINES]
    trains: Annotated[Array[Train], MAX_TRAINS]

    signs_fresh: Flag  # `signs` is a cache, rebuilt after the network changes
    signs: Annotated[Array[Signs], MAX_LINES]

    classic: Classic


GAME = dtype_of(Game)
