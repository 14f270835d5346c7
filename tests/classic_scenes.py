"""Small `classic` games to picture."""

from headway.sim import GameSettings
from headway.sim.metro.engine.names import Refusal, Shape
from headway.sim.metro.scenario.format import Command, Scenario
from headway.sim.metro.scenario.match import Match

CLASSIC = GameSettings(rules="classic")
ONCE = 3_000_000
"""The period of a station that has a passenger as it opens, and no other."""


def create(*stations, loop=False):
    return {"type": "create_path", "stations": list(stations), "loop": loop}


def row(*shapes, period_ms=ONCE, **changes):
    """A scenario's keys for stations from west to east, 300 pixels apart: 2 s at full speed."""
    stations = [
        {"x": 200 + 300 * i, "y": 500, "shape": shape, "period_ms": period_ms}
        for i, shape in enumerate(shapes)
    ]
    return {"rules": "classic", "seed": 0, "stations": stations, "operations": []} | changes


def match_of(keys, *actions):
    match = Match(Scenario.parse(keys, "scene"))
    for action in actions:
        assert match.play(Command(action)) == Refusal.ALLOWED
    return match


def staged(shapes, wanting, *actions):
    """A `row` at 1 ms with all four lines owned, where only `wanting[s]` wait at each station s."""
    match = match_of(row(*shapes, line_slots=4))
    match.advance(1)
    state = match.state
    for s in range(len(shapes)):
        queue = [Shape[name.upper()].value for name in wanting.get(s, ())]
        state["stations"][s]["waiting"], state["stations"][s]["queue"][: len(queue)] = len(queue), queue
    state["spawned"] = state["stations"]["waiting"].sum()
    match.state["rules"]["classic"]["overdue_passengers"] = 99
    for action in actions:
        assert match.play(Command(action)) == Refusal.ALLOWED
    return match


def waiting(match):
    return match.state["stations"]["waiting"][: match.state["station_count"]].tolist()
