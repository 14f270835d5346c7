"""Drawing a frame at its own small size, in whole pixels.

A passenger is a dot of a few pixels, which cannot show a shape. So each shape also has a colour.
"""

import functools
from typing import Any, cast

import numpy as np

from ...compiled.jit import entry, kernel
from ..draw.agg import Path
from ..draw.shapes import outlines
from ..engine.classic_trains import distance_left
from ..engine.names import NONE, Phase
from ..engine.state import Game
from .hand import SCREEN, Desk, Hand
from .mouse import PAUSE, SPEED_BUTTONS, SPEED_HEIGHT, SPEED_LEFT, SPEED_PITCH, SPEED_TOP, SPEED_WIDTH

# Paul Tol's muted colours. They are dark, and lines are light, so that a queue shows over track.
SHAPE_COLOURS = (
    (45, 42, 48),
    (170, 68, 153),
    (17, 119, 51),
    (51, 34, 136),
    (153, 153, 51),
    (136, 34, 85),
    (68, 170, 153),
)
_LINE_COLOURS = ((223, 139, 71), (74, 153, 196), (239, 192, 78), (74, 184, 152))
_OTHER_COLOURS = ((247, 244, 237), (218, 213, 204), (255, 40, 40), (0, 0, 0), (0, 60, 255))
PALETTE = np.array([*SHAPE_COLOURS, *_LINE_COLOURS, *_OTHER_COLOURS], np.uint8)
"""Trained networks depend on it, so it does not follow the window's theme."""
LINE = len(SHAPE_COLOURS)
INK, GROUND, FAINT, ALARM, CURSOR, PRESSED = 0, *range(LINE + len(_LINE_COLOURS), len(PALETTE))

_DIGITS = (0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717)
"""Five rows of three bits."""
_QUEUE_ROWS = 3
_BUTTON_X, _BUTTON_Y, _BUTTON_PITCH, _RADIUS = 840, 1030, 80, 30  # on the screen
_WIDTH, _HEIGHT = SCREEN


@functools.cache
def glyphs(width: int) -> np.ndarray:
    """Return a (shapes, side, side) mask of each station's shape, for frames of this width."""
    radius = 0.96 * _RADIUS * width / _WIDTH  # at this size, any two shapes differ by four pixels or more
    span = np.arange(-int(1.3 * radius), int(1.3 * radius) + 1)
    points = np.stack(np.meshgrid(span, span), -1).reshape(-1, 2) / radius
    inside = [
        Path(np.c_[shape.real, shape.imag]).contains_points(points, radius=0.1) for shape in outlines(48)
    ]
    return np.reshape(inside, (-1, len(span), len(span))).astype(np.uint8)


@kernel
def _box(frame: Any, left: int, top: int, width: int, height: int, colour: int) -> None:
    for channel in range(3):
        value = PALETTE[colour, channel]
        for y in range(max(0, top), min(frame.shape[1], top + height)):
            for x in range(max(0, left), min(frame.shape[2], left + width)):
                frame[channel, y, x] = value


@kernel
def _disc(frame: Any, x: int, y: int, radius: int, colour: int) -> None:
    for row in range(-radius, radius + 1):
        half = int((radius * radius + radius - row * row) ** 0.5)
        _box(frame, x - half, y + row, 2 * half + 1, 1, colour)


@kernel
def _stroke(frame: Any, x0: int, y0: int, x1: int, y1: int, pen: int, colour: int) -> None:
    steps = max(1, abs(x1 - x0), abs(y1 - y0))
    for i in range(steps + 1):
        x, y = (
            x0 + (2 * i * (x1 - x0) + steps) // (2 * steps),
            y0 + (2 * i * (y1 - y0) + steps) // (2 * steps),
        )
        _box(frame, x, y, pen, pen, colour)


@kernel
def _on_grid(frame: Any, x: int, y: int) -> tuple[int, int]:
    return round(x * (frame.shape[2] - 1) / (_WIDTH - 1)), round(y * (frame.shape[1] - 1) / (_HEIGHT - 1))


@kernel
def _link(frame: Any, g: Game, k: int, a: int, b: int, pen: int) -> None:
    """Each line keeps to its own side of the straight way, so lines that share a link all show."""
    x0, y0 = _on_grid(frame, g.stations[a].x, g.stations[a].y)
    x1, y1 = _on_grid(frame, g.stations[b].x, g.stations[b].y)
    aside = (k + 1) // 2 * (1 if k % 2 else -1) * pen
    dx, dy = (0, aside) if abs(x1 - x0) > abs(y1 - y0) else (aside, 0)
    _stroke(frame, x0 + dx, y0 + dy, x1 + dx, y1 + dy, pen, LINE + k)


@kernel
def _route(frame: Any, g: Game, k: int, stops: Any, length: int, loop: bool, pen: int) -> None:
    for i in range(length - 1 + loop):
        _link(frame, g, k, stops[i], stops[(i + 1) % length], pen)


@kernel
def _train(frame: Any, g: Game, k: int, pen: int) -> None:
    train = g.trains[k]
    a, b = g.stations[train.origin], g.stations[train.stop]
    dx, dy = float(a.x - b.x), float(a.y - b.y)
    behind = min(1.0, distance_left(g, k) * g.rules.classic.scale / max(1.0, (dx * dx + dy * dy) ** 0.5))
    x, y = _on_grid(frame, round(b.x + dx * behind), round(b.y + dy * behind))
    left, top = x - (3 * pen + 2) // 2, y - pen - 1
    _box(frame, left, top, 3 * pen + 2, 2 * pen + 2, LINE + k)
    for seat in range(train.load):
        wanted = g.classic.services[k].wanted[seat]
        _box(frame, left + 1 + seat // 2 * pen, top + 1 + seat % 2 * pen, pen, pen, wanted)


@kernel
def _queue(frame: Any, g: Game, s: int, reach: int, pen: int) -> None:
    """Those who are late stand on the alarm's colour."""
    station, dot = g.stations[s], pen + 1
    x, y = _on_grid(frame, station.x, station.y)
    late_ms = g.time_ms - g.rules.patience_ms + g.rules.classic.blink_ms
    for place in range(station.waiting):
        left = x + reach + 2 + place // _QUEUE_ROWS * (dot + 1)
        top = y - reach - 1 + place % _QUEUE_ROWS * (dot + 1)
        if g.classic.platforms[s].since_ms[place] <= late_ms:
            _box(frame, left, top, dot + 1, dot + 1, ALARM)
        _box(frame, left, top, dot, dot, station.queue[place])


@kernel
def _station(frame: Any, g: Game, s: int, shapes: Any) -> None:
    station, reach = g.stations[s], shapes.shape[1] // 2
    x, y = _on_grid(frame, station.x, station.y)
    for row in range(shapes.shape[1]):
        for column in range(shapes.shape[2]):
            if shapes[station.shape, row, column]:
                _box(frame, x - reach + column, y - reach + row, 1, 1, station.shape)


@kernel
def _number(frame: Any, value: int, right: int, top: int, pen: int) -> None:
    while True:
        right -= 4 * pen
        for bit in range(15):
            if _DIGITS[value % 10] >> (14 - bit) & 1:
                _box(frame, right + bit % 3 * pen, top + bit // 3 * pen, pen, pen, INK)
        value //= 10
        if not value:
            return


@kernel
def _controls(frame: Any, g: Game, hand: Hand, pen: int) -> None:
    """A line's button is full when it is drawn, hollow when it is free, and faint until it is bought."""
    radius = _RADIUS * frame.shape[2] // _WIDTH
    for k in range(g.city.max_lines):
        x, y = _on_grid(frame, _BUTTON_X + hand.buttons[k] * _BUTTON_PITCH, _BUTTON_Y)
        _disc(frame, x, y, radius, LINE + k if k < g.line_count else FAINT)
        if k < g.line_count and not g.lines[k].length:
            _disc(frame, x, y, radius - pen, GROUND)
        if k == g.line_count and g.classic.credits >= g.rules.classic.prices[k]:
            _box(frame, x - radius + 1, y, 2 * radius - 1, 1, INK)
            _box(frame, x, y - radius + 1, 1, 2 * radius - 1, INK)
    _number(frame, g.delivered, frame.shape[2] - pen, 2 * pen, pen)
    _number(frame, g.classic.credits, frame.shape[2] - pen, frame.shape[1] - 7 * pen, pen)
    for bar in range(2 if hand.paused else hand.speed):  # tall for a pause, and else one short for each speed
        _box(frame, (2 + 3 * bar) * pen, 2 * pen, 2 * pen, (6 if hand.paused else 2) * pen, INK)


@kernel
def _speed_buttons(frame: Any, hand: Hand, pen: int) -> None:
    """The one in force is dark. The pause has two tall bars, and a speed has a dot for each multiple."""
    width, height = SPEED_WIDTH * frame.shape[2] // _WIDTH, SPEED_HEIGHT * frame.shape[1] // _HEIGHT
    for i in range(len(SPEED_BUTTONS)):
        speed = SPEED_BUTTONS[i]
        left, top = _on_grid(frame, SPEED_LEFT + i * SPEED_PITCH, SPEED_TOP)
        in_force = speed == (PAUSE if hand.paused else hand.speed)
        _box(frame, left, top, width, height, INK if in_force else FAINT)
        marks, tall = (2, height - 2) if speed == PAUSE else (speed, pen)
        for mark in range(marks):
            x = left + width // 2 + (2 * mark - marks + 1) * (width // 7 + 1) // 2
            _box(frame, x, top + (height - tall) // 2, 1, tall, GROUND if in_force else INK)


@entry
def paint(frame: Any, g: Game, hand: Hand, shapes: Any) -> None:
    """Draw the game and the hand into `frame`, (3, height, width) bytes. `shapes` is `glyphs(width)`."""
    pen = (frame.shape[2] + 100) // 200
    for channel in range(3):
        frame[channel] = PALETTE[GROUND, channel]
    for k in range(g.line_count):
        _route(frame, g, k, g.lines[k].stops, g.lines[k].length, g.lines[k].loop, pen)
    if hand.line != NONE:
        _route(frame, g, hand.line, hand.stops, hand.length, hand.closing, pen)
        last = g.stations[hand.stops[hand.length - 1]]
        x, y = _on_grid(frame, last.x, last.y)
        _stroke(frame, x, y, hand.x, hand.y, pen, LINE + hand.line)
        for i in range(hand.length):
            x, y = _on_grid(frame, g.stations[hand.stops[i]].x, g.stations[hand.stops[i]].y)
            _disc(frame, x, y, shapes.shape[1] // 2 + 1, LINE + hand.line)
    for s in range(g.station_count):
        _queue(frame, g, s, shapes.shape[1] // 2, pen)
    for s in range(g.station_count):
        _station(frame, g, s, shapes)
    for k in range(g.line_count):
        if g.trains[k].phase == Phase.RUNNING or g.trains[k].phase == Phase.STANDING:
            _train(frame, g, k, pen)
    _controls(frame, g, hand, pen)
    if hand.controls > 1:
        _speed_buttons(frame, hand, pen)
    # An arrow's corner, whose tip is the cursor's place. Its light edge shows it over a dark station.
    _box(frame, hand.x + pen, hand.y + pen, 3 * pen, pen, GROUND)
    _box(frame, hand.x + pen, hand.y + pen, pen, 3 * pen, GROUND)
    _box(frame, hand.x, hand.y, 5 * pen, pen, PRESSED if hand.down else CURSOR)
    _box(frame, hand.x, hand.y, pen, 5 * pen, PRESSED if hand.down else CURSOR)


def frame_of(desk: Desk) -> np.ndarray:
    """Draw a new frame of the desk's game."""
    width, height = desk.grid
    frame = np.empty((3, height, width), np.uint8)
    paint(frame, cast(Game, desk.match.state), cast(Hand, desk.hand), glyphs(width))
    return frame
