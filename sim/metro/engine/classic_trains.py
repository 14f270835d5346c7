"""A `classic` train. Line k has train k, which stops only where somebody wants it.

    sets off ──> near enough to brake ──> arrives ──> moves a passenger, a turn at a time ──> sets off
                                             └──────> or runs straight through

It runs in whole frames, counted from when its line was drawn, so it brakes up to a frame late and docks with
a little speed left. That is worth a tenth of a second a stop, which decides who just catches a train.
"""

from ...compiled.jit import entry, kernel
from .classic_growth import station_is_due
from .classic_waits import check_waits, has_room, start_waiting, stop_waiting
from .geometry import UNIT, link_length
from .names import BACKWARD, FORWARD, NONE, Phase, Signal
from .state import Game


@kernel
def _near_enough_to_brake(g: Game, speed: float, left: float) -> bool:
    return 2 * g.rules.acceleration * left <= speed * speed


@kernel
def _run_a_frame(g: Game, speed: float, left: float, braking: bool) -> tuple[float, float]:
    """The speed, and the distance left, one frame on."""
    seconds = g.rules.classic.frame_ms * 0.001
    change = g.rules.acceleration * seconds
    slows = braking and _near_enough_to_brake(g, speed, left)
    reached = max(0.0, speed - change) if slows else min(g.rules.speed, speed + change)
    return reached, left - (speed + reached) / 2 * seconds


@kernel
def _progress(g: Game, k: int) -> tuple[float, float]:
    """A running train's speed and the distance to its stop, after its latest whole frame."""
    service = g.classic.services[k]
    speed, left = service.speed, service.left
    for _ in range((g.time_ms - g.trains[k].departed_ms) // g.rules.classic.frame_ms):
        speed, left = _run_a_frame(g, speed, left, service.braking)
    return speed, left


@entry
def distance_left(g: Game, k: int) -> float:
    """Return the distance from train `k` to its stop, in map units."""
    return max(0.0, _progress(g, k)[1]) if g.trains[k].phase == Phase.RUNNING else 0.0


@kernel
def _run(g: Game, k: int, start_ms: int, speed: float, left: float, braking: bool) -> None:
    """The train is next due as it arrives, or at each frame in which it could still start to brake."""
    train, service = g.trains[k], g.classic.services[k]
    service.speed, service.left, service.braking = speed, left, braking
    train.departed_ms = train.due_ms = start_ms
    while True:
        speed, left = _run_a_frame(g, speed, left, braking)
        train.due_ms += g.rules.classic.frame_ms
        if left <= 0 or (not braking and _near_enough_to_brake(g, speed, left)):
            return


@kernel
def set_off(g: Game, k: int, start_ms: int, speed: float) -> None:
    """Send train `k` to its next stop. Unless it starts or reverses, turning takes it a frame."""
    train, line = g.trains[k], g.lines[k]
    index = line.place[train.stop]
    if not line.loop and (index == 0 or index == line.length - 1):
        train.direction = FORWARD if index == 0 else BACKWARD
    elif train.phase != Phase.UNUSED:
        start_ms, speed = start_ms + g.rules.classic.frame_ms, _run_a_frame(g, speed, 0.0, False)[0]
    onward = line.stops[(index + (1 if train.direction == FORWARD else -1)) % line.length]
    train.phase, train.origin, train.stop = Phase.RUNNING, train.stop, onward
    _run(g, k, start_ms, speed, link_length(g, train.origin, train.stop) / UNIT, False)


@kernel
def _next_off(g: Game, k: int) -> int:
    """The seat of the first rider to deliver, else of the first to change here, or NONE."""
    train, service = g.trains[k], g.classic.services[k]
    changing = NONE
    for seat in range(train.load):
        if service.wanted[seat] == g.stations[train.stop].shape:
            return seat
        if changing == NONE and service.leg_end[seat] == train.stop and has_room(g, train.stop):
            changing = seat
    return changing


@kernel
def _next_on(g: Game, k: int) -> int:
    """The place in the queue of the first who wants this line, whichever way it is going, or NONE."""
    station, index = g.stations[g.trains[k].stop], g.lines[k].place[g.trains[k].stop]
    shapes = g.signs[k].board[FORWARD][index] | g.signs[k].board[BACKWARD][index]
    for place in range(station.waiting):
        if (shapes >> station.queue[place]) & 1:
            return place
    return NONE


@kernel
def _leg_end(g: Game, k: int, s: int, wanted: int) -> int:
    """Where the shortest route from `s` leaves line `k`."""
    line, signs = g.lines[k], g.signs[k]
    index = line.place[s]
    direction = FORWARD if (signs.board[FORWARD][index] >> wanted) & 1 else BACKWARD
    while True:
        index = (index + (1 if direction == FORWARD else -1)) % line.length
        if not (signs.stay[direction][index] >> wanted) & 1:
            return line.stops[index]


@kernel
def _deliver(g: Game) -> None:
    g.delivered += 1
    g.classic.credits += 1
    g.signals |= Signal.DELIVERY.value
    if g.line_count < g.city.max_lines and g.classic.credits == g.rules.classic.prices[g.line_count]:
        g.signals |= Signal.STOCK.value
    if station_is_due(g):
        g.future.station_ms = g.time_ms


@kernel
def _move_passenger(g: Game, k: int) -> bool:
    train, service = g.trains[k], g.classic.services[k]
    s, seat, place = train.stop, _next_off(g, k), _next_on(g, k)
    if seat != NONE:
        wanted = service.wanted[seat]
        if wanted == g.stations[s].shape:
            _deliver(g)
        else:
            start_waiting(g, s, service.passengers[seat], wanted)
        train.riders[wanted] -= 1
        train.load -= 1
        for i in range(seat, train.load):
            service.passengers[i], service.wanted[i] = service.passengers[i + 1], service.wanted[i + 1]
            service.leg_end[i] = service.leg_end[i + 1]
    elif place != NONE and train.load < g.city.seats:
        seat, wanted = train.load, g.stations[s].queue[place]
        service.passengers[seat], service.wanted[seat] = g.classic.platforms[s].passengers[place], wanted
        service.leg_end[seat] = _leg_end(g, k, s, wanted)
        stop_waiting(g, s, place)
        train.riders[wanted] += 1
        train.load += 1
    else:
        return False
    check_waits(g)
    return True


@kernel
def _is_wanted(g: Game, k: int) -> bool:
    return _next_off(g, k) != NONE or _next_on(g, k) != NONE


@kernel
def move_classic_train(g: Game, k: int) -> None:
    """Train `k` is due: do the next thing, and set when it is due again.

    A full train does not brake for those who wait, but it halts for one turn in which nobody moves.
    """
    train, frame_ms = g.trains[k], g.rules.classic.frame_ms
    standing = train.phase == Phase.STANDING
    speed, left = (0.0, 0.0) if standing else _progress(g, k)
    if left > 0:
        has_seat = train.load < g.city.seats
        _run(g, k, g.time_ms, speed, left, _next_off(g, k) != NONE or (has_seat and _next_on(g, k) != NONE))
        return
    g.classic.changes += 1
    if standing and _move_passenger(g, k) and _is_wanted(g, k):
        train.due_ms += g.rules.boarding_ms
    elif standing:
        set_off(g, k, g.time_ms + (train.departed_ms - g.time_ms) % frame_ms, 0.0)
    elif _is_wanted(g, k):  # the first turn began with the frame that has just ended
        train.phase, train.due_ms = Phase.STANDING, g.time_ms - frame_ms + g.rules.boarding_ms
    else:
        set_off(g, k, g.time_ms, 0.0 if g.classic.services[k].braking else speed)
