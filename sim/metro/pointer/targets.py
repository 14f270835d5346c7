"""What lies under the pointer."""

from typing import NamedTuple

import numpy as np

from ..draw import theme
from ..draw.camera import is_classic, station_points
from ..draw.corridors import Link
from ..draw.layout import BUTTON_RADIUS, Layout
from ..draw.network import End, network_of
from ..draw.shapes import distance_to
from ..draw.trains import trains_of

STATION_REACH = 21.0
_CLASSIC_STATION_REACH = 15.0  # 30 of its pixels
_END_REACH, _TRACK_REACH = 14.0, 10.0


class Station(NamedTuple):
    """A station on the map."""

    number: int


class Car(NamedTuple):
    """One car of a train on a line."""

    line: int
    stock: str
    """What it counts as: "trains" for the leading car, else "carriages"."""


class StockButton(NamedTuple):
    """The button from which spare stock of one kind is dragged."""

    stock: str


class LineButton(NamedTuple):
    """The button that removes or buys a line."""

    line: int


class OfferButton(NamedTuple):
    """One of the week's upgrades."""

    offer: int


Target = Station | End | Car | Link | StockButton | LineButton | OfferButton | None


def nearest_station(state: np.void, point: complex, reach: float | None = None) -> int | None:
    """Return the station that is nearest to a point of the map, or None if none is within reach."""
    reach = reach or (_CLASSIC_STATION_REACH if is_classic(state) else STATION_REACH)
    gaps = np.abs(station_points(state) - point)
    return int(gaps.argmin()) if gaps.min() <= reach else None


def nearest_link(state: np.void, point: complex, reach: float = _TRACK_REACH) -> Link | None:
    """Return the link that is nearest to a point of the map, or None if none is within reach."""
    gaps = {link: distance_to(path, point) for link, path in network_of(state).links.items()}
    return min((link for link in gaps if gaps[link] <= reach), key=gaps.__getitem__, default=None)


def _control_at(state: np.void, layout: Layout, point: complex) -> Target:
    for name, centre in layout.stock.items():
        if abs(point - centre - 10) <= BUTTON_RADIUS + 12:
            return StockButton(name)
    for k, centre in enumerate(layout.lines if is_classic(state) else layout.lines[: state["line_count"]]):
        if abs(point - centre) <= layout.line_reach:
            return LineButton(k)
    return None


def _piece_at(state: np.void, point: complex) -> Target:
    network, station = network_of(state), nearest_station(state, point)
    end = min(network.ends, key=lambda end: abs(end.tip - point), default=None)
    to_end = abs(end.tip - point) if end else np.inf
    if station is not None and abs(network.stations[station] - point) - network.swell[station] < to_end + 6:
        return Station(station)
    if to_end <= _END_REACH:
        return end
    for train in trains_of(state, network):
        inside = (point - train.centres) / train.headings
        hit = (abs(inside.real) <= theme.CAR_LENGTH / 2) & (abs(inside.imag) <= theme.CAR_WIDTH / 2)
        if hit.any() and not train.withdrawn:
            return Car(train.line, "carriages" if hit.argmax() else "trains")
    return nearest_link(state, point)


def target_at(state: np.void, layout: Layout, pixel: complex) -> Target:
    """Return what lies under a pixel. Under `classic`, only stations and line buttons answer."""
    point = layout.controls.to_map(pixel)
    if is_classic(state):
        station = nearest_station(state, layout.map.to_map(pixel))
        return _control_at(state, layout, point) if station is None else Station(station)
    if layout.offers:
        return next((OfferButton(i) for i, box in enumerate(layout.offers) if box.holds(point)), None)
    if layout.tray.holds(point):
        return _control_at(state, layout, point)
    return _piece_at(state, layout.map.to_map(pixel))
