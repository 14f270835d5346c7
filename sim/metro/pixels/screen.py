"""What the window would show of a desk."""

import functools

import numpy as np

from ..draw import theme
from ..draw.camera import station_points
from ..draw.canvas import Canvas
from ..draw.hud import draw_header, draw_tray
from ..draw.layout import Layout
from ..draw.painter import paint_map
from ..pointer.feedback import drafted_network, mark_map
from .game import Touch
from .hand import SCREEN, Desk

_ARROW = 2.2 * np.array([0, 17j, 4 + 13j, 7 + 19j, 10 + 18j, 7 + 12j, 12 + 12j])


def _draw_arrow(canvas: Canvas, pixel: complex, down: bool) -> None:
    scale = min(np.divide(canvas.size, SCREEN)) ** 0.5
    canvas.fill(pixel + scale * _ARROW, theme.INK if down else theme.PAPER, theme.INK, 2.5 * scale)


def draw_touch(canvas: Canvas, state: np.void, layout: Layout, touch: Touch) -> None:
    """Over a picture of the game: the cursor, and the line that it is drawing."""
    if touch.stops:
        with canvas.through(layout.map):
            path = np.append(station_points(state)[list(touch.stops)], touch.point)
            canvas.stroke(path, theme.LINES[touch.line], theme.TRACK_WIDTH, 0.5)
    _draw_arrow(canvas, layout.map.to_screen(touch.point), touch.down)


def draw_screen(desk: Desk) -> np.ndarray:
    canvas, state, layout, pointer = Canvas(SCREEN), desk.match.state, desk.layout, desk.pointer
    network = drafted_network(pointer)
    with canvas.through(layout.map):
        paint_map(canvas, state, network, functools.partial(mark_map, canvas, pointer, layout, network, None))
    with canvas.through(layout.controls):
        draw_header(canvas, state, layout, "Paused" if desk.hand["paused"] else "", "")
        draw_tray(canvas, state, layout)
    _draw_arrow(canvas, pointer.pixel, bool(desk.hand["down"]))
    return canvas.rgb()
