"""When the next train comes, as a player can judge from where the trains are."""

from typing import Annotated

from ..compiled.jit import kernel
from ..compiled.records import F32, Array
from ..engine.flow import Flow
from ..engine.names import BACKWARD, MAX_STATIONS, NONE
from ..engine.state import Game
from ..engine.trains import serves

NOT_COMING = 120.0


class Arrivals:
    """Of one line, by station. Only its stops are filled in."""

    seconds: Annotated[Array[F32], MAX_STATIONS]
    room: Annotated[Array[F32], MAX_STATIONS]  # the seats now free on that train, in cars


@kernel
def foresee_arrivals(g: Game, flow: Flow, k: int, arrivals: Arrivals) -> None:
    """Run each train once round its circuit, at the pace that the flow model expects."""
    line = g.lines[k]
    for i in range(line.length):
        arrivals.seconds[line.stops[i]], arrivals.room[line.stops[i]] = NOT_COMING, 0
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
        pace = flow.traffic[c].headway * circuit.trains / circuit.lap
        seconds, room = (train.due_ms - g.time_ms) / 1000, 1 + train.carriages - train.load / g.city.seats
        for _ in range(circuit.calls):
            s = circuit.station[call]
            if seconds < arrivals.seconds[s]:
                arrivals.seconds[s], arrivals.room[s] = seconds, room
            seconds += circuit.run[call] * pace
            call = call + 1 if call + 1 < circuit.calls else 0
