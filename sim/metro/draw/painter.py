"""Painting the map, from the water up. The canvas looks through the map's camera."""

import functools
from collections.abc import Callable

import numpy as np

from . import theme
from .camera import Box, is_classic
from .canvas import Canvas
from .corridors import Link
from .network import Network, queue_places
from .shapes import arc, outlines, rounded_box
from .trains import TrainView, trains_of

_FINE, _COARSE = 48, 12
"""Points in the outline of a station and of a passenger."""
_BLINK_MS = 250


def station_timers(state: np.void) -> np.ndarray:
    """Return how near each station is to ending the game, from 0 to 1. See `engine.platforms.timer_ms`.

    Under `classic` somebody waits nearly everywhere, so only the time for which they have blinked counts.
    """
    stations = state["stations"][: state["station_count"]]
    elapsed = state["time_ms"] - stations["timer_set_ms"]
    timers = stations["timer_ms"] + np.where(stations["crowded"], elapsed, -elapsed)
    patience_ms = state["rules"]["patience_ms"]
    shown_ms = state["rules"]["classic"]["blink_ms"] if is_classic(state) else patience_ms
    return np.asarray(np.clip(1 - (patience_ms - timers) / shown_ms, 0, 1))


def paint_map(
    canvas: Canvas, state: np.void, network: Network, marks: Callable[[], None] | None = None
) -> None:
    """Paint the whole map. `marks` draws whatever belongs over the track and under the trains."""
    canvas.surface.fill(theme.GROUND)
    canvas.stroke([np.append(shore, shore[0]) for shore in network.water.outlines], theme.SHALLOWS, 7)
    for shore in network.water.outlines:
        canvas.fill(shore, theme.WATER)

    timers = station_timers(state)
    for s in np.flatnonzero(timers):
        glow = theme.RING_RADIUS + network.swell[s] + 26 * timers[s]
        canvas.disc(network.stations[s], glow, theme.ALARM, opacity=0.06 + 0.12 * timers[s])

    trains = trains_of(state, network)
    for train in trains:
        if train.link and Link.between(train.line, *train.link) not in network.links:
            path = network.path(train.line, *train.link)
            canvas.stroke(path, theme.LINES[train.line], theme.TRACK_WIDTH, opacity=0.25)
    for colour, strokes in zip(theme.LINES, network.strokes, strict=False):
        canvas.stroke(strokes, colour, theme.TRACK_WIDTH, round_ends=False)
    if marks:
        marks()
    for train in trains:
        _paint_train(canvas, train, int(state["city"]["seats"]))

    for s in np.flatnonzero(timers):
        centre, radius = network.stations[s], theme.RING_RADIUS + network.swell[s]
        ring = arc(centre, radius - 1, timers[s])
        canvas.stroke(ring, theme.PAPER, 7.4, round_ends=False)
        canvas.stroke(ring, theme.ALARM, 5, round_ends=False)
    _paint_stations(canvas, state, network)
    _paint_queues(canvas, state, network)


def _paint_stations(canvas: Canvas, state: np.void, network: Network) -> None:
    stations, points = state["stations"][: state["station_count"]], np.array(network.stations)[:, None]
    halls = points[stations["interchange"]] + arc(0, theme.INTERCHANGE_RADIUS)
    canvas.fill(halls, theme.PAPER, theme.INK, theme.STATION_OUTLINE * 0.8)
    shapes = points + theme.STATION_RADIUS * outlines(_FINE)[stations["shape"]]
    canvas.fill(shapes, theme.PAPER, theme.INK, theme.STATION_OUTLINE)


def _paint_queues(canvas: Canvas, state: np.void, network: Network) -> None:
    """Those who do not fit in their station are in the alarm's colour. Under `classic` the late blink."""
    stations = state["stations"][: state["station_count"]]
    waiting = stations["waiting"]
    queues = [
        queue_places(start, way, count)
        for start, way, count in zip(network.queue_starts, network.queue_ways, waiting.tolist(), strict=True)
    ]
    places = np.concatenate([places for places, _ in queues])[:, None]
    radii = 0.385 * np.repeat([pitch for _, pitch in queues], waiting)[:, None]
    station, position = np.nonzero(np.arange(stations["queue"].shape[1]) < waiting[:, None])
    shapes = radii * outlines(_COARSE)[stations["queue"][station, position]]
    rules, alarm = state["rules"], theme.ALARM
    if is_classic(state):
        waited_ms = state["time_ms"] - state["classic"]["platforms"]["since_ms"][station, position]
        calm = waited_ms < rules["patience_ms"] - rules["classic"]["blink_ms"]
        dark = state["time_ms"] // _BLINK_MS % 2 and not state["ending"]
        alarm = theme.mixed(alarm, theme.GROUND, 0.75 if dark else 0)
    else:
        factor = np.where(stations["interchange"], rules["interchange_factor"], 1)
        calm = position < (state["city"]["station_capacity"] * factor)[station]
    canvas.fill(places + 1.3 * shapes, theme.GROUND)
    canvas.fill((places + shapes)[calm], theme.INK)
    canvas.fill((places + shapes)[~calm], alarm)


@functools.cache
def _car(seats: int) -> tuple[np.ndarray, np.ndarray, float]:
    """A car's outline, its seats from the front, and the radius of a rider."""
    rows = 1 if seats < 3 else 2 if seats <= 10 else 3
    columns = -(-seats // rows)
    step_x, step_y = (theme.CAR_LENGTH - 4) / columns, (theme.CAR_WIDTH - 2.6) / rows
    column, row = np.divmod(np.arange(seats), rows)
    places = ((columns - 1) / 2 - column) * step_x + 1j * (row - (rows - 1) / 2) * step_y
    body = rounded_box(Box.around(0, complex(theme.CAR_LENGTH, theme.CAR_WIDTH)), 3.5)
    return body, places, 0.36 * min(step_x, step_y)


def _paint_train(canvas: Canvas, train: TrainView, seats: int) -> None:
    body, places, radius = _car(seats)
    centres, headings = train.centres[:, None], train.headings[:, None]
    colour = theme.mixed(theme.LINES[train.line], theme.GROUND, 0.45 * train.withdrawn)
    canvas.fill(centres + headings * body, colour, theme.GROUND, 1.2)
    taken = (centres + headings * places).reshape(-1, 1)[: len(train.riders)]
    canvas.fill(taken + radius * outlines(_COARSE)[train.riders[: len(taken)]], theme.PAPER)
