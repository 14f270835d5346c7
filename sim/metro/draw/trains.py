"""Where trains are between events, which only a picture needs to know."""

from typing import NamedTuple, cast

import numpy as np

from ..engine.classic_trains import distance_left
from ..engine.names import FORWARD, Phase
from ..engine.state import Game
from . import theme
from .camera import is_classic
from .network import Network, Route
from .shapes import distances

_OVERRUN = 100.0
_PLATFORM = 25.0
"""A train stands this far short of a station, which would otherwise hide it and its riders."""


class TrainView(NamedTuple):
    """All that it takes to draw one train."""

    line: int
    centres: np.ndarray
    """Of each car, the leading one first."""
    headings: np.ndarray
    riders: np.ndarray
    """The shape that each rider wants."""
    withdrawn: bool
    link: tuple[int, int] | None
    """The stations between which it is running."""


def share_travelled(elapsed: float, duration: float, ramp: float) -> float:
    """Return how much of a link is behind a train that takes `ramp` to reach full speed, and to stop."""
    ramp = min(ramp, duration / 2)
    elapsed = min(max(elapsed, 0), duration)
    speeding_up, slowing = min(elapsed, ramp), max(0, elapsed - duration + ramp)
    return (elapsed - speeding_up + (speeding_up**2 - slowing**2) / (2 * ramp)) / (duration - ramp)


def _beyond(route: Route, came: int, station: int) -> int | None:
    """The stop after `station` for a train that comes from `came`."""
    neighbours = [b if a == station else a for a, b in route.pairs() if station in (a, b)]
    return next((stop for stop in neighbours if stop != came), None) if came in neighbours else None


def _rails(network: Network, line: int, a: int, b: int) -> tuple[np.ndarray, int, int]:
    """A link with the track on either side, for cars that overhang it, and the indices of its ends."""
    link, route = network.path(line, a, b), network.routes[line]
    sides = []
    for came, station, path in ((b, a, link[::-1]), (a, b, link)):
        stop = _beyond(route, came, station)
        heading = path[-1] - path[-2]
        straight_on = path[-1:] + _OVERRUN * heading / max(abs(heading), 1e-9)
        sides.append(straight_on if stop is None else network.path(line, station, stop))
    return np.concatenate([sides[0][::-1], link, sides[1]]), len(sides[0]), len(sides[0]) + len(link) - 1


def _next_stop(network: Network, line: int, station: int, direction: int) -> int:
    stops, loop = network.routes[line]
    if station not in stops:
        return (station + 1) % len(network.stations)
    step = 1 if direction == FORWARD else -1
    index = stops.index(station) + step
    return stops[index % len(stops) if loop or 0 <= index < len(stops) else index - 2 * step]


def trains_of(state: np.void, network: Network) -> list[TrainView]:
    """Return where each train that is in service stands on the drawn track."""
    now, ramp_ms = int(state["time_ms"]), 1000 * state["rules"]["speed"] / state["rules"]["acceleration"]
    views = []
    for t, train in enumerate(state["trains"][: state["train_slots"]]):
        phase, line, a, b = (int(train[name]) for name in ("phase", "line", "origin", "stop"))
        if phase not in (Phase.RUNNING, Phase.STANDING):
            continue
        share = 1.0
        if phase == Phase.RUNNING and is_classic(state):
            length = max(1.0, abs(network.stations[b] - network.stations[a]))
            share = max(0.0, 1 - distance_left(cast(Game, state), t) / length)
        elif phase == Phase.RUNNING:
            departed = int(train["departed_ms"])
            share = share_travelled(now - departed, int(train["due_ms"]) - departed, ramp_ms)
        elif a == b:
            b, share = _next_stop(network, line, a, train["direction"]), 0.0

        rails, first, last = _rails(network, line, a, b)
        along, carriages = distances(rails), int(train["carriages"])
        cars = (carriages / 2 - np.arange(carriages + 1)) * (theme.CAR_LENGTH + theme.CAR_GAP)
        short = min(_PLATFORM, (along[last] - along[first]) / 3)
        turned_round = _beyond(network.routes[line], b, a) is None
        start, end = along[first] + (short if turned_round else -short), along[last] - short
        cars += start + share * (end - start)
        front, back = (np.interp(cars + side * theme.CAR_LENGTH / 3, along, rails) for side in (1, -1))
        views.append(
            TrainView(
                line,
                centres=(front + back) / 2,
                headings=np.exp(1j * np.angle(front - back)),
                riders=np.repeat(np.arange(len(train["riders"])), train["riders"]),
                withdrawn=bool(train["withdrawn"]),
                link=(a, b) if phase == Phase.RUNNING else None,
            )
        )
    return views
