"""The features, by name. Each is a float32, scaled to be near 1 and held within `LIMIT` of 0.

A checkpoint lists the features that it reads, so add new ones freely but never change one's meaning.
"Squeeze" is the flow model's load over capacity. Lengths are in units of 200.

`classic` has the same features. A station is crowded while anyone waits, and its timer is the longest wait;
`worst_timer` is the wait that would end the game; `station_due` counts deliveries; a line has no train until
its draft is drawn; a pair's next train is the one that a redraw would bring; a cross is rare. All can be
worked out from what `MiniMetroEnv` shows.

The groups whose names end in `_ahead` come from `timetable.py`, and are zero under `classic`. A cost or a
relief there is a change in the city's crowding, in 150ths of it.
"""

from ...compiled.records import F32, dtype_of

LIMIT = 8.0


class GameFeatures:
    """The features of a game as a whole."""

    time: F32
    week_phase: F32
    demand: F32  # its logarithm
    station_due: F32  # the time since a station opened
    stations: F32
    lines_drawn: F32
    lines_to_come: F32
    station_capacity: F32
    seats: F32
    spare_lines: F32
    spare_trains: F32
    spare_carriages: F32
    spare_tunnels: F32
    no_tunnels: F32
    spare_interchanges: F32
    owned_trains: F32
    owned_carriages: F32
    edits: F32
    has_edited: F32
    paused_for_station: F32
    paused_for_week: F32
    paused_for_stock: F32
    paused_for_crowding: F32
    first_offer_line: F32
    first_offer_carriage: F32
    first_offer_tunnels: F32
    first_offer_interchange: F32
    second_offer_line: F32
    second_offer_carriage: F32
    second_offer_tunnels: F32
    second_offer_interchange: F32
    waiting: F32
    worst_timer: F32
    unserved_stations: F32
    stranded: F32  # the demand with no route, in stations' worth
    mean_trip: F32
    worst_squeeze: F32
    worst_expected_queue: F32
    typical_pressure: F32  # the root mean square over stations
    worst_peril: F32
    crowded_stations: F32


class StationFeatures:
    """The features of one station."""

    circle: F32
    triangle: F32
    square: F32
    rare: F32
    x: F32  # from the city's centre
    y: F32
    newest: F32
    interchange: F32
    queue: F32  # over what the station holds
    crowded: F32
    timer: F32
    lines: F32
    unserved: F32
    stranded: F32
    trip: F32
    trip_over_mean: F32
    time_to_circle: F32
    time_to_triangle: F32
    time_to_square: F32
    departures: F32
    expected_queue: F32
    queue_over_worst: F32
    squeeze: F32
    pressure: F32  # the expected queue, swollen by full trains
    next_train: F32  # the time until it comes
    next_room: F32  # its free seats
    excess: F32  # over what it holds, when that train comes
    peril: F32  # the timer when that train comes, if the station is crowded
    least_detour: F32  # to join any line that it is not on


class LineFeatures:
    """The features of one line."""

    stops: F32
    two_stops: F32
    loop: F32
    trains: F32
    no_train: F32
    carriages: F32
    length: F32
    headway: F32
    squeeze: F32
    squeeze_over_worst: F32
    boarding: F32  # its share of the demand
    riders: F32  # over its seats
    circles: F32
    triangles: F32
    squares: F32
    rares: F32
    tunnels: F32
    closing_length: F32  # from its last stop to its first
    closing_share: F32  # that, over the rest of its length
    untangling: F32
    longest_wait: F32  # for the next train, at any stop
    worst_peril: F32
    emptiest_load: F32
    backlog: F32  # those who wait for it, over its seats
    pressure_share: F32  # of all stations' squared pressure, by how much of their boarding it has
    timer_share: F32  # likewise, of their timers


class LinkFeatures:
    """The features of the link from a stop to the next in its line's list."""

    length: F32
    tunnel: F32
    squeeze: F32


class PairFeatures:
    """The features of a line with a station, which is where it is or where `add_stop` would put it."""

    on_line: F32
    at_end: F32
    barred: F32
    detour: F32  # to add the station, or to move it
    detour_share: F32  # of the line's length
    detour_over_least: F32
    head_detour: F32
    tail_detour: F32
    saving: F32  # by dropping it
    tunnels: F32  # that its place takes
    like_neighbours: F32  # at its place
    like_stops: F32  # the share of the line's other stops with its shape
    new_shape: F32
    boarding_share: F32  # of its departures, on this line
    squeeze: F32  # on this line at its place
    expected_queue: F32  # for this line
    next_train: F32  # the time until this line's next train reaches its place
    next_room: F32
    sooner: F32  # than the station's next train
    takers: F32  # of those who wait there, how many would board this line, over what it holds
    shorter_trips: F32  # for those who start there, if they could ride this line from its place
    riders_for_it: F32  # on this line, wanting its shape
    flow_for_it: F32  # the share of passengers through its place who want its shape
    time_to_its_shape: F32  # for them, from the nearer stop beside it
    neighbours_pressure: F32  # the greater, of the stops on either side of its place
    neighbours_queue: F32


class GameAhead:
    """The timetable of a game as a whole."""

    crowding: F32  # its logarithm


class StationAhead:
    """The timetable of one station. Queues are over what it holds."""

    want_circle: F32  # of those who wait now
    want_triangle: F32
    want_square: F32
    want_rare: F32
    queue_midway: F32
    queue: F32  # at the end
    timer: F32
    crowding_share: F32


class LineAhead:
    """The timetable of one line."""

    left_behind: F32  # by its full trains
    delay_cost: F32
    seat_worth: F32


class PairAhead:
    """The timetable of a line with a station. Passengers and seats are in cars."""

    # The first train to pass the station's cheapest place on the line, and what it would find there.
    leaves_soon: F32  # the stop before, after which an edit would miss it
    pass_soon: F32
    pass_room: F32
    pass_boarders: F32
    pass_relief: F32  # on the platform
    pass_load_cost: F32  # of the seats that it would fill, less those that it would free
    pass_delay_cost: F32
    later_gain: F32  # relief less costs, for the trains after it
    head_gain: F32  # and for the first to reach the line's head
    tail_gain: F32
    # The line's calls at a station that it is on.
    train_due: F32  # 1 and its load, if a train stands there or runs to it
    call_soon: F32  # the first
    call_boarders: F32
    calls_relief: F32  # of them all
    calls_load_cost: F32
    calls_delay_cost: F32


ROWS = {
    "game": dtype_of(GameFeatures),
    "stations": dtype_of(StationFeatures),
    "lines": dtype_of(LineFeatures),
    "links": dtype_of(LinkFeatures),
    "pairs": dtype_of(PairFeatures),
    "game_ahead": dtype_of(GameAhead),
    "stations_ahead": dtype_of(StationAhead),
    "lines_ahead": dtype_of(LineAhead),
    "pairs_ahead": dtype_of(PairAhead),
}
FEATURES: dict[str, tuple[str, ...]] = {group: row.names or () for group, row in ROWS.items()}
AHEAD = {group: f"{group}_ahead" for group in ("game", "stations", "lines", "pairs")}
"""The timetable's group for each of the others that has one."""
WITHOUT_TIMETABLE = {group: names for group, names in FEATURES.items() if group not in AHEAD.values()}
