"""Least expected travel time to every shape, aware of direction.

A line is one or two circuits of calls, which its trains repeat for ever:

    shuttle A-B-C:  A B C B        loop A-B-C:  A B C, and with a second train A C B

With a lane for each wanted shape, the times obey

    ride[call]    = run[call] + min(ride[next call], alight[next station])
    wait[station] = min over its calls of (headway / 2 + ride[call])
    alight        = 0 at the wanted shape, else the cost of a change + wait

and sweeping backwards round each circuit until nothing improves solves them. `classic` routes by fewest hops,
then fewest legs, which is the same problem with no waiting, loops that run both ways, and long equal links.
"""

from typing import Annotated

from ...compiled.jit import kernel
from ...compiled.lanes import WIDTH, Row, bits_below, every, least, load, store
from ...compiled.records import F32, I8, I16, U8, Array, Flag, dtype_of, local, unsigned
from .geometry import link_ms
from .names import BACKWARD, FORWARD, MAX_LINES, MAX_STATIONS
from .state import Game, Line

MAX_CALLS = 2 * MAX_STATIONS
NO_ROUTE = 1e6
"""Seconds. Any time this long means that there is no route."""
_ALL_LANES = (1 << WIDTH) - 1


class Circuit:
    """The calls that a line's trains repeat in one direction."""

    calls: I8  # 0 when no train runs it
    trains: I8
    shuttle: Flag  # it calls at some stations twice
    lap: F32  # seconds of running, without the time at platforms
    station: Annotated[Array[U8], MAX_CALLS]
    run: Annotated[Array[F32], MAX_CALLS]  # seconds to the next call
    ride: Annotated[Array[Row], MAX_CALLS]


class Routes:
    """The travel times from each station and each call to every shape."""

    wait: Annotated[Array[Row], MAX_STATIONS]
    alight: Annotated[Array[Row], MAX_STATIONS]
    calling: Annotated[Array[I16], MAX_STATIONS]  # a bit for each circuit that calls at a station
    circuits: Annotated[Array[Circuit], 2 * MAX_LINES]  # line k has 2k + FORWARD and 2k + BACKWARD


class OtherRoutes:
    """The travel times without one line, which that line can only shorten."""

    wait: Annotated[Array[Row], MAX_STATIONS]
    alight: Annotated[Array[Row], MAX_STATIONS]
    first_ride: Annotated[Array[Row], 2 * MAX_LINES]  # of each circuit
    calling: Annotated[Array[I16], MAX_STATIONS]


ROUTES = dtype_of(Routes)


@kernel
def lay_line(g: Game, routes: Routes, k: int, line: Line) -> None:
    """Set the circuits of slot `k` from `line`, which may be one that a planner only imagines."""
    out, back = routes.circuits[2 * k + FORWARD], routes.circuits[2 * k + BACKWARD]
    n = line.length
    out.shuttle = back.shuttle = not line.loop
    back.trains = line.trains // 2 if line.loop else 0
    out.trains = line.trains - back.trains
    out.calls = 0 if out.trains == 0 else n if line.loop else 2 * n - 2
    back.calls = n if back.trains > 0 else 0
    if out.calls == 0:
        return
    lap = 0.0
    for i in range(n if line.loop else n - 1):
        here, there = line.stops[i], line.stops[i + 1 if i + 1 < n else 0]
        seconds = link_ms(g, here, there) * 0.001
        lap += seconds
        out.station[i], out.run[i] = here, seconds
        if line.loop:
            back.station[n - 1 - i], back.run[n - 1 - i] = there, seconds
        else:
            out.station[2 * n - 3 - i], out.run[2 * n - 3 - i] = there, seconds
    out.lap = back.lap = lap if line.loop else 2 * lap


@kernel
def lay_network(g: Game, routes: Routes) -> None:
    """Set the circuits of every line as it is drawn."""
    for k in range(g.line_count):
        lay_line(g, routes, k, g.lines[k])


@kernel
def _count_hops(g: Game, routes: Routes) -> None:
    """Make every link of the network that is laid outweigh all the changes that a route could have."""
    for c in range(2 * g.line_count):
        circuit, line = routes.circuits[c], g.lines[c // 2]
        circuit.trains, circuit.lap = 1, 0
        circuit.calls = line.length if line.loop else circuit.calls
        circuit.run[:] = MAX_STATIONS * g.rules.change_ms / 1000
        g.signs[c // 2].board[c % 2][:] = g.signs[c // 2].stay[c % 2][:] = 0


@kernel
def _begin_circuit(routes: Routes, c: int) -> None:
    store(routes.circuits[c].ride[0], every(NO_ROUTE))
    for call in range(routes.circuits[c].calls):
        routes.calling[routes.circuits[c].station[call]] |= 1 << c


@kernel
def _settle(g: Game, routes: Routes) -> None:
    """It reaches the same times, to the last bit, from any that are no shorter."""
    change = every(g.rules.change_ms / 1000)
    stale = (1 << 2 * g.line_count) - 1  # a bit for each circuit on which another sweep may improve a time
    while stale:
        for c in range(2 * g.line_count):
            circuit, due = routes.circuits[c], (stale >> c) & 1
            stale &= ~(1 << c)
            if circuit.calls == 0 or not due:
                continue
            half_headway = every(circuit.lap / (2 * circuit.trains))
            onward = began = least(load(circuit.ride[0]), load(routes.alight[circuit.station[0]]))
            for place in range(circuit.calls - 1, -1, -1):
                call = unsigned(place)
                s = circuit.station[call]
                ride = onward + every(circuit.run[call])
                store(circuit.ride[call], ride)
                wait = ride + half_headway
                alight = load(routes.alight[s])
                store(routes.wait[s], least(wait, load(routes.wait[s])))
                store(routes.alight[s], least(wait + change, alight))
                # 1 if any lane improved. A comparison would become a branch, which is often guessed wrong.
                improved = (bits_below(wait + change, alight) + _ALL_LANES) >> WIDTH
                stale |= routes.calling[s] * improved
                onward = least(ride, alight)
            stale &= ~((not circuit.shuttle) << c)  # nobody gains by changing to the train that they left
            stale |= 1 << c if bits_below(onward, began) else 0


@kernel
def find_routes(g: Game, routes: Routes) -> None:
    """Fill `ride`, `wait` and `alight` for the circuits that are laid."""
    for s in range(g.station_count):
        store(routes.wait[s], every(NO_ROUTE))
        store(routes.alight[s], every(NO_ROUTE))
        routes.alight[s][g.stations[s].shape] = routes.calling[s] = 0
    for c in range(2 * g.line_count):
        _begin_circuit(routes, c)
    _settle(g, routes)


@kernel
def find_others(g: Game, routes: Routes, k: int, others: OtherRoutes) -> None:
    """Take up the line in slot `k`, and fill `others` from the rest."""
    routes.circuits[2 * k].calls = routes.circuits[2 * k + 1].calls = 0
    find_routes(g, routes)
    for s in range(g.station_count):
        store(others.wait[s], load(routes.wait[s]))
        store(others.alight[s], load(routes.alight[s]))
        others.calling[s] = routes.calling[s]
    for c in range(2 * g.line_count):
        store(others.first_ride[c], load(routes.circuits[c].ride[0]))


@kernel
def find_routes_again(g: Game, routes: Routes, k: int, others: OtherRoutes) -> None:
    """Do what `find_routes` does, in fewer sweeps, if only slot `k` has been laid since `find_others`."""
    for s in range(g.station_count):
        store(routes.wait[s], load(others.wait[s]))
        store(routes.alight[s], load(others.alight[s]))
        routes.calling[s] = others.calling[s]
    for c in range(2 * g.line_count):
        store(routes.circuits[c].ride[0], load(others.first_ride[c]))
    for c in range(2 * k, 2 * k + 2):
        _begin_circuit(routes, c)
    _settle(g, routes)


@kernel
def stop_of_call(line: Line, c: int, call: int) -> tuple[int, int]:
    """Return the direction and the index in `stops` of a call in circuit `c`."""
    if c % 2 == BACKWARD:
        return BACKWARD, line.length - call if call > 0 else 0
    if line.loop or call < line.length - 1:
        return FORWARD, call
    return BACKWARD, 2 * line.length - 2 - call


@kernel
def refresh_signs(g: Game) -> None:
    """Work out who boards and who stays aboard at every call."""
    routes: Routes = local(ROUTES)
    lay_network(g, routes)
    if g.rules.classic.on:
        _count_hops(g, routes)
    find_routes(g, routes)
    for c in range(2 * g.line_count):
        circuit, signs = routes.circuits[c], g.signs[c // 2]
        for call in range(circuit.calls):
            s, ride = circuit.station[call], load(circuit.ride[call])
            direction, index = stop_of_call(g.lines[c // 2], c, call)
            helps = bits_below(ride, every(NO_ROUTE))
            signs.board[direction][index] = helps & ~bits_below(load(routes.wait[s]), ride)
            signs.stay[direction][index] = helps & ~bits_below(load(routes.alight[s]), ride)
    g.signs_fresh = True
