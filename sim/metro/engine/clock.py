"""Starting a game, and jumping from each event to the next."""

from ...compiled.jit import entry, kernel
from .chance import mix
from .classic_growth import open_classic_station, open_first_classic_stations, platform_events, station_is_due
from .classic_lines import redraw_lines
from .classic_trains import move_classic_train
from .classic_waits import check_waits
from .growth import (
    end_week,
    offer_pending,
    open_first_stations,
    open_station,
    schedule_passenger,
    schedule_station,
    seed_streams,
    spawn_passenger,
    take_offer,
)
from .names import MAX_LINES, MAX_TRAINS, NEVER, NONE, PAUSES, Ending, Signal
from .routing import refresh_signs
from .state import Game
from .trains import move_train


@entry
def begin(g: Game, seed: int, with_stations: bool) -> bool:
    """Start a game in a state that is zero but for `rules` and `city`, and return whether it had room.

    Without stations, none ever opens by chance, and the caller adds its own.
    """
    seed_streams(g, seed)
    g.dice = mix(seed, 3)
    g.week, g.demand = 1, g.rules.demand / g.rules.difficulty
    g.collapse_ms = g.future.station_ms = NEVER
    g.pause_signals = Signal.STATION.value
    g.line_count = min(g.rules.start_lines, g.city.max_lines)
    g.stock.trains = g.owned.trains = g.rules.start_trains
    g.stock.tunnels = g.owned.tunnels = g.city.tunnels
    for k in range(MAX_LINES):
        g.lines[k].place[:] = NONE
    for t in range(MAX_TRAINS):
        g.trains[t].due_ms = NEVER
    if g.rules.classic.on:
        g.stock.trains = g.owned.trains = g.line_count
        if with_stations:
            open_first_classic_stations(g)
        else:
            g.rules.classic.most_stations = 0
        return True
    schedule_passenger(g)
    if not with_stations:
        return True
    has_room = open_first_stations(g)
    schedule_station(g, 0)
    return has_room


@kernel
def _next_event(g: Game) -> tuple[int, int]:
    """When it is, and which train's (NONE for the city's). The city goes first in a tie."""
    due = min(g.collapse_ms, g.week * g.rules.week_ms, g.future.station_ms, g.future.passenger_ms)
    first = NONE
    for t in range(g.train_slots):
        earlier = g.trains[t].due_ms < due
        first = t if earlier else first
        due = g.trains[t].due_ms if earlier else due
    return due, first


@kernel
def _city_event(g: Game) -> None:
    if g.time_ms == g.collapse_ms:
        g.ending = Ending.OVERCROWDED
    elif g.time_ms == g.week * g.rules.week_ms:
        end_week(g)
    elif g.time_ms == g.future.station_ms:
        open_station(g)
    else:
        spawn_passenger(g)


@kernel
def _classic_event(g: Game) -> None:
    """Here trains go first in a tie."""
    for k in range(g.train_slots):
        if g.trains[k].due_ms == g.time_ms:
            move_classic_train(g, k)
            return
    g.classic.changes += 1
    if g.time_ms == g.collapse_ms:
        g.ending = Ending.OVERCROWDED
    elif g.time_ms == g.future.station_ms:
        open_classic_station(g)
        g.signals |= Signal.STATION.value
        # Another is due at once only if a program has raised the count of deliveries.
        g.last_station_ms, g.future.station_ms = g.time_ms, g.time_ms if station_is_due(g) else NEVER
    else:
        platform_events(g)
        check_waits(g)


@entry
def run_until(g: Game, until_ms: int, stop_at: int) -> int:
    """Play up to and including `until_ms`, or to the end of a millisecond with a `stop_at` signal.

    Gives the signals that stopped it, or 0. Time that passes an unanswered offer takes the first one,
    and time that passes a `classic` draft redraws its line.
    The outcome does not depend on how a stretch of time is cut into calls.
    """
    due, train = _next_event(g)
    while g.time_ms < until_ms and g.ending == Ending.PLAYING:
        if offer_pending(g):
            take_offer(g, 0)
        if not g.signs_fresh:
            if g.rules.classic.on:
                redraw_lines(g)
                due, train = _next_event(g)
            refresh_signs(g)
        tick_ms = g.pause_ms + g.rules.tick_ms
        g.time_ms = min(due, tick_ms, until_ms)
        g.signals = Signal.TICK.value if g.time_ms == tick_ms else 0
        while due == g.time_ms and g.ending == Ending.PLAYING:
            g.events += 1
            if g.rules.classic.on:
                _classic_event(g)
            elif train == NONE:
                _city_event(g)
            else:
                move_train(g, train)
            due, train = _next_event(g)
        if g.signals & PAUSES:
            g.pause_ms, g.pause_signals, g.edits = g.time_ms, g.signals & PAUSES, 0
        if g.signals & stop_at:
            return g.signals & stop_at
    return 0
