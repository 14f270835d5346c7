"""Small games for the tests of what is shown."""

import functools
from typing import Any

from headway.sim.metro.scenario.drivers import played_by
from headway.sim.metro.scenario.format import Move, Scenario
from headway.sim.metro.scenario.match import Match
from headway.sim.metro.settings import GameSettings
from headway.teacher.metro.players import load_teacher

#   0 ------- 1 ------- 2        5
#        3         4
#  ~~~~~~~~~~~~ river ~~~~~~~~~~~~~~
#        6         7
SITES = [
    (400, 250, "circle"),
    (550, 250, "triangle"),
    (700, 250, "square"),
    (470, 380, "circle"),
    (640, 380, "triangle"),
    (850, 250, "circle"),
    (470, 560, "square"),
    (640, 560, "circle"),
]
TOWN = {"name": "Town", "tunnels": 1, "rivers": [{"width": 40, "course": [[-600, 470], [1800, 470]]}]}


def town(**changes: Any) -> Scenario:
    stations = [{"x": x, "y": y, "shape": shape} for x, y, shape in SITES]
    return Scenario.parse({"city": TOWN, "seed": 1, "stations": stations, "operations": []} | changes, "town")


def town_with(*lines: tuple[int, ...], loop: bool = False) -> Match:
    match = Match(town())
    for k, stops in enumerate(lines):
        assert not match.play(Move(type="set_line", line=k, stops=stops, loop=loop))
    return match


@functools.cache
def whole_game(teacher: str = "greedy", city: str = "london", seed: int = 0) -> Match:
    """Shared between tests, so leave it as it is."""
    return played_by(load_teacher(teacher), Scenario.fresh(GameSettings.parse({"city": city}, ""), seed))
