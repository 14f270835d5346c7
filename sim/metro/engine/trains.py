"""A train's life: it enters, runs, moves passengers one at a time, and returns to the stock."""

from typing import Annotated

from ...compiled.jit import kernel
from ...compiled.records import I32, Array, dtype_of, local
from .geometry import link_ms
from .names import BACKWARD, FORWARD, MAX_STATIONS, NEVER, NONE, SHAPES, Phase, Signal
from .platforms import join_queue, leave_queue
from .state import Game, Line, Train


class _Timetable:
    ms: Annotated[Array[I32], MAX_STATIONS + 1]  # from the line's first stop to each of its stops


_TIMETABLE = dtype_of(_Timetable)


@kernel
def serves(train: Train, k: int) -> bool:
    """Return whether a train is in service on line `k`."""
    return train.line == k and train.phase != Phase.UNUSED and not train.withdrawn


@kernel
def has_link(line: Line, a: int, b: int) -> bool:
    """Return whether two stations are neighbours on a line."""
    i, j = line.place[a], line.place[b]
    return min(i, j) != NONE and (abs(i - j) == 1 or (line.loop and abs(i - j) == line.length - 1))


@kernel
def release_tunnels(g: Game, k: int) -> None:
    """Return the tunnels that a line holds beyond its need, unless a train is on a removed link."""
    line = g.lines[k]
    if line.tunnels_held == line.tunnels_needed:
        return
    for t in range(g.train_slots):
        train = g.trains[t]
        if train.line == k and train.phase == Phase.RUNNING and not has_link(line, train.origin, train.stop):
            return
    g.stock.tunnels += line.tunnels_held - line.tunnels_needed
    line.tunnels_held = line.tunnels_needed
    g.signals |= Signal.STOCK.value


@kernel
def enter_line(g: Game, t: int) -> None:
    """Stand train `t` at the stop furthest in time from the line's other trains."""
    train = g.trains[t]
    line = g.lines[train.line]
    n = line.length
    timetable: _Timetable = local(_TIMETABLE)
    timetable.ms[0] = 0
    for i in range(n):
        timetable.ms[i + 1] = timetable.ms[i] + link_ms(g, line.stops[i], line.stops[(i + 1) % n])
    lap = timetable.ms[n] if line.loop else 2 * timetable.ms[n - 1]
    # On a loop, the gaps that matter are those between trains that go the same way.
    one_way = line.loop and line.trains - train.direction > 2

    widest, best = -1, 0
    for call in range(n if line.loop else 2 * n - 2):
        here = timetable.ms[call] if call < n else lap - timetable.ms[2 * n - 2 - call]
        gap = lap
        for u in range(g.train_slots):
            other = g.trains[u]
            if u == t or not serves(other, train.line) or line.place[other.stop] == NONE:
                continue
            if one_way and other.direction != train.direction:
                continue
            there = timetable.ms[line.place[other.stop]]
            if other.phase == Phase.RUNNING:
                there += (other.due_ms - g.time_ms) * (1 if other.direction == BACKWARD else -1)
            if other.direction == BACKWARD and not line.loop:
                there = lap - there
            apart = (here - there) % lap
            gap = min(gap, apart, lap - apart)
        if gap > widest:
            widest, best = gap, call
    if not line.loop:
        train.direction = FORWARD if best < n - 1 else BACKWARD
    train.origin = train.stop = line.stops[best if best < n else 2 * n - 2 - best]
    train.phase = Phase.STANDING
    train.due_ms = g.time_ms + g.rules.entry_ms


@kernel
def _arrive(g: Game, train: Train) -> None:
    train.phase = Phase.STANDING
    if train.joining or train.leaving:
        if train.leaving:
            g.signals |= Signal.STOCK.value
        train.carriages += train.joining - train.leaving
        g.stock.carriages += train.leaving
        train.joining = train.leaving = 0
    release_tunnels(g, train.line)


@kernel
def _move_passenger(g: Game, train: Train, stay: int, board: int) -> bool:
    """One delivery, else one rider off, else one on. `stay` and `board` have a bit for each shape."""
    station = g.stations[train.stop]
    seats = g.city.seats * (1 + train.carriages)
    if train.riders[station.shape] > 0:
        train.riders[station.shape] -= 1
        train.load -= 1
        g.delivered += 1
        g.signals |= Signal.DELIVERY.value
        return True
    if train.load > 0:
        off = NONE
        for wanted in range(SHAPES):
            if train.riders[wanted] > 0 and not (stay >> wanted) & 1:
                off = wanted
                break
            if train.riders[wanted] > 0 and train.load > seats:
                off = wanted
        if off != NONE:
            train.riders[off] -= 1
            train.load -= 1
            join_queue(g, station, off)
            return True
    if train.load < seats:
        wanted = leave_queue(g, station, board)
        if wanted != NONE:
            train.riders[wanted] += 1
            train.load += 1
            return True
    return False


@kernel
def _return_to_stock(g: Game, train: Train) -> None:
    g.stock.trains += 1
    g.stock.carriages += train.carriages + train.joining
    g.signals |= Signal.STOCK.value
    train.phase, train.due_ms = Phase.UNUSED, NEVER
    train.carriages = train.joining = train.leaving = 0
    for t in range(g.train_slots):
        if g.trains[t].line == train.line and g.trains[t].phase != Phase.UNUSED:
            return
    g.lines[train.line].closing = False


@kernel
def move_train(g: Game, t: int) -> None:
    """Train `t` is due: do the next thing, and set when it is due again."""
    train = g.trains[t]
    if train.phase == Phase.RETURNING:
        _return_to_stock(g, train)
        return
    if train.phase == Phase.RUNNING:
        _arrive(g, train)

    line, signs = g.lines[train.line], g.signs[train.line]
    index = NONE if train.withdrawn else line.place[train.stop]
    stay = board = 0
    if index != NONE:
        if not line.loop and (index == 0 or index == line.length - 1):
            train.direction = FORWARD if index == 0 else BACKWARD
        stay, board = signs.stay[train.direction][index], signs.board[train.direction][index]

    if _move_passenger(g, train, stay, board):
        quick = g.stations[train.stop].interchange
        train.due_ms = g.time_ms + (g.rules.interchange_boarding_ms if quick else g.rules.boarding_ms)
    elif train.withdrawn:
        train.phase = Phase.RETURNING
        train.due_ms = g.time_ms + g.rules.return_ms
    elif index == NONE:
        enter_line(g, t)
    else:
        index += 1 if train.direction == FORWARD else -1
        index = 0 if index == line.length else line.length - 1 if index < 0 else index
        train.origin, train.stop = train.stop, line.stops[index]
        train.phase = Phase.RUNNING
        train.departed_ms = g.time_ms
        train.due_ms = g.time_ms + link_ms(g, train.origin, train.stop)
