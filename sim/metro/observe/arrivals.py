"""When the next train comes, as a player can judge from where the trains are."""

from typing import Annotated

from ...compiled.jit import kernel
from ...compiled.records import F32, Array
from ..engine.classic_lines import is_draft
from ..engine.classic_trains import distance_left
from ..engine.flow import Flow
from ..engine.names import BACKWARD, MAX_STATIONS, NONE
from ..engine.state import Game, Line
from ..engine.trains import serves

NOT_COMING = 120.0


class Arrivals:
    """When one line's next train reaches each station. Only the line's stops are filled in."""

    seconds: Annotated[Array[F32], MAX_STATIONS]
    room: Annotated[Array[F32], MAX_STATIONS]  # the seats now free on that train, in cars


@kernel
def _run_round(flow: Flow, c: int, call: int, seconds: float, room: float, arrivals: Arrivals) -> None:
    """Follow a train once round circuit `c`, from the call that it reaches in `seconds`."""
    circuit = flow.routes.circuits[c]
    pace = flow.traffic[c].headway * circuit.trains / circuit.lap
    for _ in range(circuit.calls):
        s = circuit.station[call]
        if seconds < arrivals.seconds[s]:
            arrivals.seconds[s], arrivals.room[s] = seconds, room
        seconds += circuit.run[call] * pace
        call = call + 1 if call + 1 < circuit.calls else 0


@kernel
def _expect_nothing(line: Line, arrivals: Arrivals) -> None:
    for i in range(line.length):
        arrivals.seconds[line.stops[i]], arrivals.room[line.stops[i]] = NOT_COMING, 0


@kernel
def foresee_redraw(g: Game, flow: Flow, k: int, arrivals: Arrivals) -> None:
    """Fill `arrivals` for the empty train that leaves a `classic` line's first stop as it is drawn."""
    _expect_nothing(g.lines[k], arrivals)
    _run_round(flow, 2 * k, 1, flow.routes.circuits[2 * k].run[0], 1.0, arrivals)


@kernel
def foresee_arrivals(g: Game, flow: Flow, k: int, arrivals: Arrivals) -> None:
    """Run each train once round its circuit, at the pace that the flow model expects."""
    line = g.lines[k]
    if g.rules.classic.on and is_draft(g, k):
        foresee_redraw(g, flow, k, arrivals)
        return
    _expect_nothing(line, arrivals)
    for t in range(g.train_slots):
        train = g.trains[t]
        if not serves(train, k) or line.place[train.stop] == NONE:
            continue
        backward = train.direction == BACKWARD
        c = 2 * k + (backward and line.loop)
        circuit = flow.routes.circuits[c]
        call = (
            (circuit.calls - line.place[train.stop]) % circuit.calls if backward else line.place[train.stop]
        )
        # A `classic` train's speed is not shown, only its place.
        classic = g.rules.classic.on
        seconds = distance_left(g, t) / g.rules.speed if classic else (train.due_ms - g.time_ms) / 1000
        _run_round(flow, c, call, seconds, 1 + train.carriages - train.load / g.city.seats, arrivals)
