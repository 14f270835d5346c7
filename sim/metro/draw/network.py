"""Where the track, its ends and the queues lie on the map. The painter and the pointer both ask here."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import theme
from .camera import is_classic, station_points
from .corridors import BEARINGS, Link, bearing_of, corners, courses, smoothed, straight_courses
from .shapes import distances
from .water import Water, water_of

_QUEUE_SIZE = complex(theme.QUEUE_COLUMNS, theme.QUEUE_ROWS) * theme.SEAT_PITCH
# Each site is a queue's first place and the way in which its columns and rows run, likeliest first.
_QUEUE_SITES = np.array(
    [
        [(complex(x * right, y * down), complex(right, down)) for down in (-1, 1) for right in (1, -1)]
        for x, y in ((26, 12), (30, -4), (12, 26), (-8, 30))
    ]
).reshape(-1, 2)


class Route(NamedTuple):
    """A line's stops. It has none if the line is not drawn."""

    stops: tuple[int, ...]
    loop: bool

    def pairs(self) -> list[tuple[int, int]]:
        """Return the two stations of each link in order, with a loop's closing link last."""
        return list(itertools.pairwise(self.stops + self.stops[: self.loop]))


class End(NamedTuple):
    """The T at one end of an open line."""

    line: int
    station: int
    tip: complex
    heading: complex


def routes_of(state: np.void) -> tuple[Route, ...]:
    """Return the route in each of a game's line slots."""
    lines = state["lines"]
    columns = (lines[name].tolist() for name in ("stops", "length", "loop"))
    return tuple(Route(tuple(stops[:length]), loop) for stops, length, loop in zip(*columns, strict=True))


@functools.lru_cache(maxsize=1024)
def _laid(course: tuple[complex, ...]) -> tuple[np.ndarray, np.ndarray]:
    """A link's path, and evenly spaced points on it."""
    path = smoothed(course)
    along = distances(path)
    return path, np.interp(np.arange(0, along[-1] + 1, 8.0), along, path)


@functools.lru_cache(maxsize=1024)
def _pieces(course: tuple[complex, ...], water: Water, passed: tuple[complex, ...]) -> list[np.ndarray]:
    return water.dashed(_laid(course)[0], passed)


class Network:
    """The geometry of a map's track, line ends and queues. `network_of` makes and caches it."""

    def __init__(
        self,
        stations: tuple[complex, ...],
        large: tuple[bool, ...],
        routes: tuple[Route, ...],
        water: Water,
        straight: bool,
    ) -> None:
        self.stations, self.routes, self.water, self._straight = stations, routes, water, straight
        self.swell = np.where(large, theme.INTERCHANGE_RADIUS - theme.STATION_RADIUS - 2, 0)
        """How much further out things stand at each station, for being an interchange."""
        links = [Link.between(k, a, b) for k, route in enumerate(routes) for a, b in route.pairs()]
        self._courses = (straight_courses if straight else courses)(stations, links)
        self.links = {link: _laid(course)[0] for link, course in self._courses.items()}
        self.ends = self._place_ends()
        self.queue_starts, self.queue_ways = self._place_queues()
        self.strokes = [self._strokes(k) for k in range(len(routes))]
        """For each line, the paths to paint."""

    def track(self, start: complex, end: complex) -> np.ndarray:
        """Return the path that track between two points would take with no other beside it."""
        return smoothed((start, end) if self._straight else corners(start, end))

    def path(self, line: int, a: int, b: int) -> np.ndarray:
        """Return the track from station `a` to `b`, whether or not the line has that link."""
        link = Link.between(line, a, b)
        path = self.links.get(link)
        if path is None:
            path = self.track(self.stations[link.older], self.stations[link.newer])
        return path if a < b else path[::-1]

    def _strokes(self, k: int) -> list[np.ndarray]:
        route, strokes = self.routes[k], list[np.ndarray]()
        unserved = np.delete(np.array(self.stations), list(route.stops))
        for a, b in route.pairs():
            course = self._courses[Link.between(k, a, b)]
            touched = np.abs(_laid(course)[1][:, None] - unserved).min(axis=0) < theme.STATION_RADIUS + 5
            pieces = _pieces(course, self.water, tuple(unserved[touched]))
            pieces = pieces if a < b else [piece[::-1] for piece in reversed(pieces)]
            strokes[-1:] = [np.concatenate([*strokes[-1:], pieces[0]]), *pieces[1:]]
        if route.loop:
            strokes[-1] = np.append(strokes[-1], strokes[0][:2])
        for end in self.ends:
            if end.line == k:
                bar = end.heading * 0.5j * theme.END_WIDTH
                strokes += [np.array([self.stations[end.station], end.tip]), end.tip + np.array([-bar, bar])]
        return strokes

    def _leaving(self, line: int, a: int, b: int) -> int:
        """The bearing on which a link is seen to leave `a`: a short first leg is hidden under it."""
        path = self.path(line, a, b)
        return bearing_of(complex(np.interp(theme.END_LENGTH, distances(path), path) - path[0]))

    def _place_ends(self) -> list[End]:
        """Each end carries straight on if it can, or else takes the nearest free bearing."""
        wanted = [
            (k, stops[0], stops[1])
            for k, route in enumerate(self.routes)
            if route.stops and not route.loop
            for stops in (route.stops, route.stops[::-1])
        ]
        crowding = {station: [0.0] * 8 for _, station, _ in wanted}
        for line, older, newer in self.links:
            for a, b in ((older, newer), (newer, older)):
                if a in crowding:
                    crowding[a][self._leaving(line, a, b)] += 10
        ends = []
        for k, station, neighbour in wanted:
            taken, ahead = crowding[station], self._leaving(k, station, neighbour) + 4
            best = min(range(8), key=lambda way: taken[way] + 0.5 * abs((way - ahead + 4) % 8 - 4))
            length = theme.END_LENGTH + self.swell[station] + (12 if taken[best] >= 10 else 0)
            heading, onward = BEARINGS[best], self.stations[station] - self.stations[neighbour]
            if self._straight and best == ahead % 8 and onward:
                heading = onward / abs(onward)
            ends.append(End(k, station, self.stations[station] + heading * length, heading))
            taken[best] += 10
            taken[best - 1] += 2
            taken[(best + 1) % 8] += 2
        return ends

    def _place_queues(self) -> tuple[np.ndarray, np.ndarray]:
        """Give each queue the site beside its station that is clearest of track, stations and queues."""
        stations = np.array(self.stations)
        rims = stations[:, None] + np.array(BEARINGS * 3) * theme.STATION_RADIUS
        tips = [end.tip + end.heading * np.array([-8, 0, 0, 8j, -8j]) for end in self.ends]
        clutter = np.concatenate(
            [rims.ravel(), *tips, *(_laid(course)[1] for course in self._courses.values())]
        )
        starts, ways = np.empty((2, len(stations)), complex)
        for s, station in enumerate(stations):
            sites, site_ways = _QUEUE_SITES.T
            sites = station + sites * (1 + self.swell[s] / np.abs(sites))
            near = clutter[np.abs(clutter - station) < 80] - sites[:, None]
            x, y = near.real * site_ways.real[:, None], near.imag * site_ways.imag[:, None]
            inside = (x > -8) & (x < _QUEUE_SIZE.real) & (y > -8) & (y < _QUEUE_SIZE.imag)
            # Most queues are short, so their first row matters most.
            cost = (inside * (1 + 2 * (y < 8))).sum(axis=1) + 0.1 * np.arange(len(sites))
            starts[s], ways[s] = sites[cost.argmin()], site_ways[cost.argmin()]
            clutter = np.append(clutter, queue_places(starts[s], ways[s], 8)[0])
        return starts, ways


@functools.cache
def _grid(count: int) -> tuple[np.ndarray, float]:
    columns = theme.QUEUE_COLUMNS
    while count > columns * (columns * theme.QUEUE_ROWS // theme.QUEUE_COLUMNS):
        columns += 1
    pitch = theme.SEAT_PITCH * (theme.QUEUE_COLUMNS / columns) ** 0.6
    rows, places = np.divmod(np.arange(count), columns)
    return pitch * (places + 1j * rows), pitch


def queue_places(start: complex, way: complex, count: int) -> tuple[np.ndarray, float]:
    """Return where `count` passengers stand, and how far apart. A long queue huddles near its station."""
    grid, pitch = _grid(count)
    return start + grid.real * way.real + 1j * grid.imag * way.imag, pitch


_network = functools.lru_cache(maxsize=16)(Network)


def network_of(state: np.void, routes: Sequence[Route] | None = None) -> Network:
    """Return the network as it stands, or as it would with other `routes`."""
    large = state["stations"]["interchange"][: state["station_count"]]
    lines = routes_of(state) if routes is None else tuple(routes)
    stations = tuple(station_points(state).tolist())
    return _network(stations, tuple(large.tolist()), lines, water_of(state), is_classic(state))
